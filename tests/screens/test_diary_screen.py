import re

import pytest

from miadi_tui.demo import diary, world
from miadi_tui.demo.sandbox import wait_for
from tests.support.console import read_then_close, read_then_press
from tests.support.diary import ANSWER, greeting, recorded, transcript


@pytest.fixture
def sample(sandbox):
    diary.build(sandbox, world.SMALL)
    return sandbox.home / "sacredava/diaries"


def test_a_recorded_session_becomes_a_committed_entry_in_an_open_console(ava, console):
    terminal = console("diary")
    terminal.wait_for("No entry yet")
    ava.hold()
    ava.hook("SessionEnd", recorded(), reason="prompt_input_exit")
    terminal.wait_for("writing 1", "garden-talk")
    ava.release()
    terminal.wait_for("not reviewed · committed", "We counted rows.")
    assert ava.subjects()[0] == "[diary] The beans can wait"
    read_then_press(terminal, "We counted rows.", "i")
    terminal.wait_for("Sent to opus", "SAMPLE: Please read the garden notes.")


def test_a_row_says_diary_in_the_queue_and_its_git_state_on_diary(sample, console):
    terminal = console("now")
    assert re.search(r"review +diary +\S+ +Seeds with no labels", terminal.wait_for("Seeds with no labels"))
    terminal.press("3")
    assert re.search(r"review +edited +\S+ +Seeds with no labels", terminal.wait_for("to review 3"))


def test_review_edit_diff_commit_and_push(sandbox, sample, console):
    editor = sandbox.program("append", 'echo "Added by hand." >> "$1"')
    (sample.parent / "staged.txt").write_text("other work")
    sandbox.git(sample.parent, "add", "staged.txt")
    terminal = console("diary", env={"EDITOR": str(editor)})
    terminal.wait_for("no entry 1 · to review 3")
    terminal.type("/sixteen\r")  # in its text alone
    terminal.wait_for("1 matching", "changed since its review")
    terminal.press("m")
    terminal.wait_for("state      reviewed · edited")
    terminal.press("u")
    terminal.wait_for("changed since its review")
    terminal.press("m")
    terminal.wait_for("state      reviewed · edited")
    terminal.press("e")
    terminal.wait_for("Saved.", "Added by hand.", "state      reviewed · edited")
    terminal.press("d")
    terminal.wait_for("+Added by hand.")
    read_then_close(terminal, "Not yet committed in")
    terminal.press("c")
    terminal.wait_for("reviewed · committed")
    assert sandbox.git(sample, "log", "-1", "--format=%s") == "[diary] Seeds with no labels"
    assert "A  staged.txt" in sandbox.git(sample.parent, "status", "--short")
    terminal.press("p")
    terminal.wait_for("Push 2 commits to origin/main?", "[diary] What the river was for")
    read_then_press(terminal, "Push 2 commits", "y")
    terminal.wait_for("reviewed · pushed")


def test_refusals_are_shown_in_their_own_words(sample, console):
    hook = sample.parent / ".git/hooks/commit-msg"
    hook.write_text("#!/bin/sh\necho 'subjects need a [ticket]' >&2; exit 1\n")
    hook.chmod(0o755)
    terminal = console("diary", size=(80, 24))
    terminal.type("/merle\r")
    terminal.wait_for("1 matching", "not reviewed · untracked")
    terminal.press("c")
    terminal.wait_for("subjects need a [ticket]")
    terminal.press("e")
    terminal.wait_for("no editor is set")


def test_walking_a_chain(sample, console):
    terminal = console("diary")
    terminal.type("/merle\r")
    terminal.wait_for("continues  What the river was for")
    terminal.press("[")
    terminal.wait_for("then       The bridge, again", "I keep going back")
    terminal.press("]")
    terminal.wait_for("He came back after supper")


def test_a_missed_session_is_written_on_a_key_and_a_failure_retried(ava, console):
    transcript("cut-short", *greeting())
    ava.answers("API Error: [/overloaded] \x1b[31m", 1)
    terminal = console("diary")
    terminal.wait_for("no entry 1", "Ava spoke in this session")
    terminal.press("i")
    terminal.wait_for("Would be sent to opus", "AVA: 💕")
    read_then_close(terminal, "Would be sent")
    assert ava.calls() == []
    terminal.press("w")
    terminal.wait_for("failed 1", "API Error: [/overloaded] ␛[31m")
    ava.answers(ANSWER)
    terminal.press("R")
    terminal.wait_for("─ to review 1 · 1 entry", "We counted rows.")


def test_a_job_given_up_does_not_return_as_a_missed_session(ava, console):
    ava.answers("", 1)
    ava.write(transcript("s", *greeting()), check=False)
    terminal = console("diary")
    terminal.wait_for("R retry")
    terminal.press("x")
    read_then_press(terminal, "Give up 1 job?", "y")
    terminal.wait_for("No entry yet")
    wait_for(lambda: ava.listed("jobs") == [])
