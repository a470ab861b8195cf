"""Terminals against the real Claude Code."""

import re
from pathlib import Path

import pytest

from miadi_tui.backends.agents.claude import permission_mode
from miadi_tui.backends.agents.claude.flag_tables import FLAGS
from miadi_tui.backends.terminals import prompting, source
from miadi_tui.demo.sandbox import wait_for
from tests.support import terminals as lab
from tests.support.model import Model, calls
from tests.support.real_claude import RealClaude

pytestmark = pytest.mark.real


@pytest.mark.parametrize("crash", [lab.power_cut, lab.dead_server])
def test_a_real_agent_takes_a_prompt_and_comes_back_with_its_conversation(sandbox, crash):
    real, cwd = RealClaude(sandbox), lab.folder(sandbox, "project")
    lab.settings(sandbox)
    real.open(cwd, *lab.CAPTURED, "'an opening prompt'").wait_for("Noted.")
    real.wait_until("idle")
    (before,) = lab.terminals().values()
    prompting.send(before, "first line;\nsecond line")
    wait_for(lambda: real.model.heard("first line;\\nsecond line"))
    real.wait_until("idle")
    crash(sandbox)
    lab.prompted(sandbox, "other")
    asked = len(real.model.requests)
    step = lab.restore(sandbox, "--yes")[before.session_id]
    assert (step["outcome"], step["reason"]) == ("relaunched", None)
    after = lab.terminals()[before.address]
    assert (after.session_id, after.cwd, after.live) == (before.session_id, str(cwd), True)
    wait_for(lambda: "an opening prompt" in lab.screen(sandbox, after.pane.pane_id))
    assert real.model.heard("an opening prompt", since=asked) == []


def test_the_flag_tables_agree_with_the_real_help(sandbox):
    RealClaude(sandbox)
    listed = re.findall(
        r"^  (-[\w-]+(?:, -[\w-]+)*)(?: ([<[]\S+))?", sandbox.run("claude", "--help").stdout, re.M
    )
    assert len(listed) > 50
    for flags, value in listed:
        table = "lists" if "..." in value else {"": "switches", "<": "values", "[": "optional"}[value[:1]]
        for flag in flags.split(", "):
            tables = ("switches", "values", "optional", "lists")
            assert (flag, [each for each in tables if flag in getattr(FLAGS, each)]) == (flag, [table])


def brought_back(sandbox, crash):
    (before,) = lab.terminals().values()
    crash(sandbox)
    lab.prompted(sandbox, "other")
    assert lab.restore(sandbox, "--yes")[before.session_id]["outcome"] == "relaunched"
    # It names its session before it gives a status.
    after = wait_for(lambda: (now := lab.terminals()[before.address]).state == "idle" and now, "idle", 60)
    assert (after.session_id, after.cwd) == (before.session_id, before.cwd)
    return after


def wait_for_reply():
    """An agent says that it is idle a moment before its turn is on disk."""

    def written(agent):
        return (
            agent.state == "idle"
            and (path := Path(agent.transcript)).is_file()
            and "Noted." in path.read_text()
        )

    wait_for(lambda: any(map(written, lab.terminals().values())), "its reply to be on disk")


def footer(sandbox, terminal):
    return wait_for(lambda: permission_mode.in_footer(lab.screen(sandbox, terminal.pane.pane_id)))


def watched_then_cut(sandbox):
    source.witness()
    lab.power_cut(sandbox)


@pytest.mark.parametrize("crash", [lab.dead_server, watched_then_cut])
def test_the_mode_and_the_model_are_the_last_that_it_had(sandbox, crash):
    real = RealClaude(sandbox)
    lab.settings(sandbox)
    seat = real.open(
        lab.folder(sandbox, "project"), *lab.CAPTURED, "--permission-mode acceptEdits --model opus hello"
    )
    seat.wait_for("Noted.")
    real.wait_until("idle")
    real.say(seat, "/model haiku")
    seat.wait_for("Switch model")
    seat.press("Enter")
    seat.wait_for("Set model to")
    (agent,) = lab.terminals().values()
    transcript = Path(agent.transcript)
    wait_for(lambda: "Set model to" in transcript.read_text())
    while (before := footer(sandbox, agent)) != "manual":
        seat.press("BTab")
        wait_for(lambda: footer(sandbox, agent) != before)
    after = brought_back(sandbox, crash)
    assert footer(sandbox, after) == "manual"
    assert "Haiku" in lab.screen(sandbox, after.pane.pane_id).partition("hello")[0]


def test_empty_and_relative_flags_a_worktree_and_a_provider_all_come_back(sandbox):
    real, cwd = RealClaude(sandbox), lab.folder(sandbox, "project")
    lab.settings(sandbox)
    sandbox.run("git", "init", "-q", cwd)
    sandbox.run(
        "git",
        "-C",
        cwd,
        *["-c", "user.name=a", "-c", "user.email=a@b.c", "commit", "--allow-empty", "-m", "a"],
    )
    (cwd / "local.json").write_text("{}")
    flags = "hello --permission-mode acceptEdits --settings local.json --worktree feat --tools ''"
    real.open(cwd, *lab.CAPTURED, flags)
    wait_for_reply()
    sandbox.env["ANTHROPIC_BASE_URL"] = Model(sandbox).url
    after = brought_back(sandbox, lab.power_cut)
    assert (footer(sandbox, after), after.cwd.endswith("/feat")) == ("acceptEdits", True)
    prompting.send(after, "once more")
    (*_, request) = wait_for(lambda: real.model.heard("once more"))
    assert (request.get("tools", []), "hello" in str(request["messages"])) == ([], True)


@pytest.mark.parametrize("crash", [lab.power_cut, lab.dead_server])
def test_an_agent_that_was_waiting_comes_back_interrupted(sandbox, crash):
    real = RealClaude(sandbox)
    lab.settings(sandbox)
    real.model.on("sow", calls("Bash", command="touch beans"))
    seat = real.open(lab.folder(sandbox, "project"), *lab.CAPTURED)
    real.say(seat, "sow")
    real.wait_until("waiting")
    (agent,) = lab.terminals().values()
    wait_for(lambda: "touch beans" in Path(agent.transcript).read_text())
    after = brought_back(sandbox, crash)
    assert (after.unseen, "touch beans" in after.turn.last_message) == ("interrupted", True)


@pytest.mark.parametrize("crash", [lab.power_cut, lab.dead_server])
def test_an_inbox_wait_is_offered_again(sandbox, crash):
    real = RealClaude(sandbox)
    lab.settings(sandbox)
    sandbox.program("mpn", "sleep 600")
    real.model.on("be reachable", calls("Bash", command="mpn inbox --wait", run_in_background=True))
    seat = real.open(lab.folder(sandbox, "project"), *lab.CAPTURED, "--allowedTools Bash")
    real.say(seat, "be reachable")
    wait_for_reply()
    after = brought_back(sandbox, crash)
    assert (after.unseen, after.turn.last_message) == (
        "interrupted",
        "Its background wait has ended: `mpn inbox --wait`",
    )
