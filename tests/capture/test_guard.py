import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from miadi_tui.backends.capture import git_guard, shell_syntax
from tests.support.generated import SEEDED, SHELL_NOISE

REFUSED = [
    *(
        "git add .",
        "git add -A",
        "git add --all",
        "git add ./",
        "git add .;ls",
        "git -C r add -A",
        "git add -vA",
    ),
    *(
        "git add a.py .",
        "git add -- .",
        "git add ..",
        "git add :/",
        "git stage .",
        'git add "."',
        "git add *",
    ),
    *("git commit -a", "git commit -am x", "git commit -sam x", "git commit --all", "git commit -m x -a"),
    *(
        "git -c user.name=x --no-pager commit -a",
        "/usr/bin/git add .",
        "git \\\n  add \\\n  -A",
        "ls\r\ngit add .\r\n",
    ),
    *(
        "cd r && git add .",
        "(git add .)",
        "{ git add .; }",
        "if true; then git add .; fi",
        "git add . >log 2>&1",
    ),
    *("A=1 sudo -u ana env B=2 timeout 5 git add .", "2>/dev/null git add .", "ls | xargs -n 1 git add -A"),
    *(
        'echo "$(git add .)"',
        "echo `git add .`",
        "diff <(git add .) b",
        "bash -lc 'git add .'",
        "eval git add .",
    ),
    *(
        "sh <<EOF\ngit add .\nEOF",
        "echo 'git add .' | sh",
        "cat <<EOF\n$(git add .)\nEOF",
        "f() { git add .; }",
    ),
    *("cat <<-'EOF'\n\tit's\n\tEOF\ngit add .", "echo $((1<<2))\ngit add .", "echo a#b; git add ."),
    "git commit -m \"$(cat <<'EOF'\nIt's (half) done)\nEOF\n)\" -a",
    "case $x in a) git add . ;; esac",
]
ALLOWED = [
    *(
        "git add a.py",
        "git add ./a.py .gitignore ../b",
        "git add -- -A",
        "git add -n .",
        "git -C . add a",
        "git add -u a",
    ),
    *(
        "git commit -m x && ls -a",
        "git commit -m x\nls -a",
        "git commit --amend",
        "git commit --allow-empty -m x",
    ),
    *(
        "git commit -m -a",
        "git commit -ma",
        "git commit -m 'use git add . or -a'",
        "git commit -- -a",
        "git commit -uall",
    ),
    *(
        "git commit --author -a",
        "git log --all --grep commit",
        "git branch -a",
        "git remote add . x",
        "legit add .",
    ),
    *(
        'echo "git add ."',
        "echo git add .",
        "grep -r 'git commit -a' .",
        "ls # git add .",
        "echo '$(git add .)'",
    ),
    *("cat <<'EOF'\ngit add .\n$(git add -A)\nEOF", "cat >notes <<EOF\ngit add .\nEOF", "words=(git add .)"),
    *(
        "command -v git add .",
        "bash script.sh 'git add .'",
        'git add "$(ls)"',
        "git add a > .",
        "echo \\; git add .",
    ),
    'git commit -m "$(cat <<\'EOF\'\nRefuse "git add -A"\n\ngit commit -a too\nEOF\n)"',
]


@pytest.mark.parametrize("script", REFUSED)
def test_staging_everything_is_seen_however_it_is_written(script):
    assert git_guard.offence(script)


@pytest.mark.parametrize("script", ALLOWED)
def test_mentions_and_specific_paths_pass(script):
    assert not git_guard.offence(script)


def test_a_refusal_is_exit_2_with_advice_after_the_ledger_write(session):
    done = session.tool("Bash", command="git add -A")
    assert (done.returncode, done.stdout, "specific paths" in done.stderr) == (2, "", True)
    assert len(session.log("PreToolUse")) == 1
    assert session.tool("Bash", "PostToolUse", {}, command="git add -A").returncode == 0


def test_the_guard_holds_when_capture_fails(session):
    session.root.write_text("not a folder")
    assert session.tool("Bash", command="git add .").returncode == 2


def test_a_very_long_command_is_judged_like_any_other(session):
    long = "git commit -m '" + "word " * 100_000 + "'"
    assert [session.tool("Bash", command=long + end).returncode for end in ("", " -a")] == [0, 2]


def test_a_setting_turns_the_guard_off(session, config):
    assert session.tool("Bash", env={"MIADI_GIT_GUARD": "off"}, command="git add .").returncode == 0
    config("[capture]\ngit_guard = false\n")
    assert session.tool("Bash", command="git add .").returncode == 0
    config("[capture]\ngit_guard = 'perhaps'\n")
    assert session.tool("Bash", command="git add .").returncode == 2


@SEEDED
@given(
    st.lists(st.lists(SHELL_NOISE | st.text(), min_size=1, max_size=4), max_size=4),
    st.sampled_from([";", "\n", " && ", "|"]),
)
def test_quoted_words_come_back_as_they_were(commands, separator):
    script = separator.join(map(shlex.join, commands))
    assert [command.words for command in shell_syntax.parse(script)] == commands


@SEEDED
@given(SHELL_NOISE)
def test_any_text_is_read_to_its_end_and_is_inert_as_a_message(text):
    git_guard.offence(f"git add a; {text}")
    assert not git_guard.offence(f"git commit -m {shlex.quote(text)}")
    assert git_guard.offence(f"git commit -m {shlex.quote(text)}; git add .")
