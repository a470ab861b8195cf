"""The real Claude Code in a team, asked by an MCP server, and in turns that are no news."""

import json
import sys

import pytest

from miadi_tui.backends.terminals import prompt_queue, prompting
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo.sandbox import wait_for
from tests.support import eliciting_server
from tests.support import terminals as lab
from tests.support.model import calls, says
from tests.support.user import at_live_sources

pytestmark = pytest.mark.real
PLUGINS = pytest.mark.parametrize("plugin", [lab.CAPTURED, ()], ids=["with the plugin", "without"])
HELD = "until [ -e go ]; do sleep 0.1; done"


def agent(user, name, state, said=""):
    def fits(each):
        return (each.name, each.state) == (name, state) and said in each.turn.last_message

    return user.sees(Terminal, fits, "terminals")


def news(user):
    user.feeds.refresh(["terminals"])
    return [(each.name, each.turn.last_message) for each in user.listed() if type(each) is Terminal]


@PLUGINS
def test_a_lead_and_its_teammate(sandbox, claude, garden, plugin):
    sandbox.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    sandbox.program("dig", HELD)
    settings = {"teammateMode": "tmux", "permissions": {"allow": ["Bash(dig)"]}}
    (claude.config / "settings.json").write_text(json.dumps(settings))
    claude.model.on("form a team", calls("Agent", description="dig", prompt="dig the beds", name="digger"))
    claude.model.on("Spawned successfully", says("The team is at work."))
    claude.model.on("dig the beds", calls("Bash", command="dig"))
    claude.model.on("idle_notification", says("The digger has finished."))
    seat = claude.open(garden, "--name", "lead", *plugin)
    with at_live_sources() as user:
        claude.say(seat, "form a team")
        user.clears("mark", user.sees(Terminal, lambda each: each.unseen == "done" and each.name == "lead"))
        assert agent(user, "digger", "busy").address == "seat:0.1"
        (garden / "go").touch()
        digger = agent(user, "digger", "idle", "Noted.")
        lead = agent(user, "lead", "idle", "has finished")
        assert news(user) == []
        prompting.send(lead, "well done")
        assert user.sees(Terminal, lambda each: each.unseen == "done").name == "lead"
        prompting.send(digger, "have a rest")
        user.sees(Terminal, lambda each: (each.name, each.unseen) == ("digger", "done"))


def test_a_lead_whose_prompt_is_taken_back_gets_its_next(sandbox, claude, garden):
    sandbox.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    sandbox.program("dig", HELD)
    settings = {"teammateMode": "tmux", "permissions": {"allow": ["Bash(dig)"]}}
    (claude.config / "settings.json").write_text(json.dumps(settings))
    claude.model.on("form a team", calls("Agent", description="dig", prompt="dig the beds", name="digger"))
    claude.model.on("Spawned successfully", says("The team is at work."))
    claude.model.on("dig the beds", calls("Bash", command="dig"))
    seat, here = claude.open(garden, "--name", "lead"), {"screen": "terminals"}
    with at_live_sources() as user:
        claude.say(seat, "form a team")
        lead = agent(user, "lead", "idle", "at work")
        claude.model.hold()
        user.does("reply", lead, answers=["a wrong start"], **here)
        assert "as a draft" in user.does("interrupt", agent(user, "lead", "busy"), **here)
        user.does("reply", agent(user, "lead", "idle"), answers=["ponder"], **here)
        assert user.does("reply", agent(user, "lead", "busy"), answers=["sow"], **here).startswith("Queued")
        wait_for(lambda: "no reply yet" in lab.terminals()["seat:0.0"].evidence, "a look at its screen")
        sandbox.tmux("send-keys", "-t", lead.pane.pane_id, "Escape")
        wait_for(lambda: lab.terminals()["seat:0.0"].state == "idle", "its prompt to come back")
        sandbox.tmux("send-keys", "-t", lead.pane.pane_id, "C-c")
        wait_for(lambda: not prompt_queue.read(), "the queue to drain")


@PLUGINS
def test_a_pause_and_a_peers_message_are_no_news(sandbox, claude, garden, plugin):
    sandbox.program("weed", HELD)
    claude.model.on("delegate", calls("Agent", description="weed", prompt="weed it", run_in_background=True))
    claude.model.on("weed it", calls("Bash", command="weed"))
    claude.model.on("task-notification", says("All weeded."))
    claude.model.on("warn them", calls("SendMessage", to="one", message="rain is coming", summary="rain"))
    claude.model.on("cross-session-message", says("I will cover the beds."))
    seat = claude.open(garden, "--name", "one", "--allowedTools", "Bash", *plugin)
    other = claude.open(garden, "--name", "two", "--allowedTools", "SendMessage", session="other")
    with at_live_sources() as user:
        claude.say(seat, "delegate")
        agent(user, "one", "busy", "Noted.")
        assert news(user) == []
        (garden / "go").touch()
        user.clears("mark", user.sees(Terminal, lambda each: each.turn.last_message == "All weeded."))
        agent(user, "two", "idle")
        claude.say(other, "warn them")
        agent(user, "one", "idle", "cover the beds")
        assert "one" not in dict(news(user))


def test_a_printing_run_has_no_row(sandbox, claude, garden):
    sandbox.program("dig", f"touch begun; {HELD}")
    claude.model.on("dig the beds", calls("Bash", command="dig"))
    pane = lab.prompted(sandbox, "lab")
    with at_live_sources() as user:
        line = f"cd {garden}; claude {' '.join(map(str, lab.CAPTURED))} --allowedTools Bash -p 'dig the beds'"
        sandbox.tmux("send-keys", "-t", pane, f"{line}; touch ended", "Enter")
        wait_for((garden / "begun").exists)
        assert not any(each.state for each in TerminalsSource().read().terminals)
        (garden / "go").touch()
        wait_for((garden / "ended").exists)
        assert list(sandbox.home.glob("sessiondata/*/*_Stop.jsonl"))
        assert news(user) == [] and not list(sandbox.home.glob(".local/state/*/turns/*"))


def test_an_elicitation_is_waiting(claude, garden):
    server = {"command": sys.executable, "args": [eliciting_server.__file__]}
    (garden / "mcp.json").write_text(json.dumps({"mcpServers": {"seeds": server}}))
    claude.model.on("order seeds", calls("mcp__seeds__order"))
    seat = claude.open(
        garden, "--mcp-config", "mcp.json", "--allowedTools", "mcp__seeds__order", *lab.CAPTURED
    )
    wait_for((garden / "listed").exists)
    with at_live_sources() as user:
        claude.say(seat, "order seeds")
        seat.wait_for("Which variety?")
        waiting = user.sees(Terminal, lambda each: each.state == "waiting")
        assert waiting.wants == "question" and "Which variety?" in str(user.preview(waiting).blocks)
        seat.press("Escape")
        user.sees(Terminal, lambda each: each.unseen == "done")
