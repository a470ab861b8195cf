import os
import shlex

import pytest

from miadi_tui.backends.agents import command_words
from miadi_tui.backends.restore import pane_survey, restore_plan
from miadi_tui.backends.restore.restore_plan import RestoreChoice
from tests.support.terminals import folder, past, settings


def planned(sandbox, session_id="abc", **fields):
    settings(sandbox)
    past(sandbox, session_id, **fields)
    (step,) = restore_plan.plan(RestoreChoice()).steps
    return step


def call(sandbox, **fields):
    return planned(sandbox, **fields).candidate.launch.command.partition(" && ")[2]


@pytest.mark.parametrize(
    ("started", "kept"),
    [
        ("claude 'fix the tests'", ""),
        ("claude hello --model opus", "--model opus"),
        ("claude --model opus 'fix it'", "--model opus"),
        ("claude --dangerously-skip-permissions go", "--dangerously-skip-permissions"),
        ("claude --add-dir a 'b c' -- --verbose please", "--add-dir a 'b c'"),
        ("claude --append-system-prompt '- be brief' hi", "--append-system-prompt '- be brief'"),
        ("claude --model=opus hi", "--model=opus"),
        ("claude --new-switch 'fix the tests'", "--new-switch"),
        ("claude --new-option value", "--new-option value"),
        ("claude -c --fork-session -r old --session-id=new -w tree -n 'old name' --ide", "--ide"),
        ("node /opt/lib/claude-code/cli.js --model opus", "--model opus"),
        ("/home/ana/.local/share/claude/versions/2.1.358 --model opus", "--model opus"),
    ],
)
def test_flags_are_kept_and_the_first_prompt_is_not(sandbox, started, kept):
    assert call(sandbox, argv=shlex.split(started)) == " ".join(
        filter(None, ("claude", kept, "--resume abc"))
    )


def test_an_alias_is_never_inferred(sandbox):
    (sandbox.home / ".bashrc").write_text("alias risky='SECRET=1 claude'\n")
    assert call(sandbox) == "claude --resume abc"


def test_an_alias_is_not_given_its_own_flags_again(sandbox):
    (sandbox.home / ".bashrc").write_text("alias cop='MIADI_LAUNCH_ALIAS=cop claude --model opus'\n")
    argv = ["claude", "--model", "opus", "--verbose"]
    assert call(sandbox, argv=argv, launch_alias="cop") == "cop --verbose --resume abc"


@pytest.mark.parametrize("alias", ["a b", "x;touch y", "$(id)", "-x", "./x", "x\n", "A=b"])
def test_an_alias_must_be_one_bare_word(sandbox, alias):
    assert call(sandbox, launch_alias=alias) == "claude --resume abc"


def test_a_line_cannot_name_another_program(sandbox):
    assert call(sandbox, argv=["touch", "file"]) == "claude --resume abc"


@pytest.mark.parametrize(
    "word", ["a b", "it's", "$(id) `id` !!", "tab\t1 %s \\n", "two\nlines", "\x1b[201~", "é", "=a", "a\\'b\\"]
)
def test_a_shell_reads_a_quoted_word_back(sandbox, word):
    assert command_words.quote(word).isprintable()
    assert sandbox.run("sh", "-c", f"printf %s {command_words.quote(word)}").stdout == word


@pytest.mark.parametrize("secret", ["[redacted]", "abcdef***"])
def test_a_redacted_command_becomes_a_note(sandbox, secret):
    assert planned(sandbox, argv=["claude", "--settings", secret]).action == "note"


def test_a_redacted_first_prompt_costs_nothing(sandbox):
    assert planned(sandbox, argv=["claude", "use the key [redacted]"]).action == "relaunch"


def test_only_a_declared_team_is_passed_on(sandbox):
    assert call(sandbox, team={"id": "T1", "source": "folder"}) == "claude --resume abc"
    assert (
        call(sandbox, team={"id": "T 2", "source": "declared"}, ago=60)
        == "MIADI_TEAM='T 2' claude --resume abc"
    )


def test_the_config_folder_shows_in_a_kit_lines_transcript(sandbox):
    line = call(sandbox, transcript_path=f"{sandbox.home}/work-account/projects/p/abc.jsonl")
    assert line == f"CLAUDE_CONFIG_DIR={sandbox.home}/work-account claude --resume abc"


def test_other_agents_resume_by_their_own_flag(sandbox):
    assert call(sandbox, agent="pi", argv=["pi", "--model", "m", "hi"]) == "pi --model m --session abc"
    assert call(sandbox, agent="hermes", argv=["hermes", "-p", "w"], ago=90) == "hermes -p w --resume abc"
    assert "no known way" in planned(sandbox, agent="wren", ago=60).reason


def test_a_session_without_its_transcript_or_its_folder_is_not_started(sandbox):
    past(sandbox, "no-transcript").unlink()
    past(sandbox, "no-folder", "lab:1.0", cwd=(cwd := folder(sandbox, "gone")))
    cwd.rmdir()
    past(sandbox, "borrowed", "lab:2.0", transcript_path=f"{sandbox.home}/other.jsonl")
    past(sandbox, "--help", "lab:3.0")
    steps = restore_plan.plan(RestoreChoice()).steps
    assert {step.session_id: (step.action, step.reason) for step in steps} == {
        "no-transcript": ("skip", "its transcript is gone"),
        "no-folder": ("skip", f"its folder {cwd} is gone"),
        "borrowed": ("skip", "its transcript is gone"),
        "--help": ("skip", "its session id is not a plain word"),
    }


def test_a_transcript_that_moved_to_another_project_is_found(sandbox):
    settings(sandbox)
    past(sandbox, "abc").rename(folder(sandbox, ".claude/projects/moved") / "abc.jsonl")
    assert [step.action for step in restore_plan.plan(RestoreChoice()).steps] == ["relaunch"]


def test_another_accounts_session_is_not_started(sandbox, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda uid=os.getuid(): uid + 1)  # noqa: B008
    assert planned(sandbox).reason == "it belongs to another account"


@pytest.mark.parametrize(("total", "floor"), [(4, 1), (8, 1), (64, 8), (512, 16)])
def test_the_memory_floor_suits_the_machine_unless_set(sandbox, total, floor):
    assert pane_survey.memory_floor(total * pane_survey.GIB) == floor * pane_survey.GIB
    sandbox.env["MIADI_TIDE_MEMORY_FLOOR_GB"] = "2.5"
    assert pane_survey.memory_floor(total * pane_survey.GIB) == 2.5 * pane_survey.GIB
