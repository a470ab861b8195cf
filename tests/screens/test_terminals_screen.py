"""The Terminals screen, by keys, in a real tmux pane."""

import pytest

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.capture import events
from miadi_tui.backends.platform import hook_failures
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo import agents, panes, permission, world
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.demo.terminal import SandboxTerminal
from tests.support import terminals as lab
from tests.support.console import read_then_press


def client_pane(sandbox):
    return sandbox.tmux("list-clients", "-F", "#{pane_id}")


def outside(sandbox, *argv):
    """A terminal that knows nothing of tmux."""
    return SandboxTerminal(sandbox, "env", "-u", "TMUX", "-u", "TMUX_PANE", *argv, session="window")


def test_the_preview_is_live_and_a_prompt_reaches_an_idle_agent(sandbox, console):
    agent = StandIn(sandbox, "--name", "[b]river 漢字", status="waiting")
    screen = console("terminals")
    screen.wait_for("◆ waiting", "[b]river 漢字", "Do you want to proceed?")
    agent.tell("/idle")
    screen.wait_for("○ idle")
    screen.press("r")
    screen.wait_for("To [b]river")
    screen.paste("two\nlines")
    screen.press("C-s")
    screen.wait_for("I am a stand-in")
    assert agent.prompts == ["two\nlines"]


def test_a_shell_command_is_asked_about_and_a_no_keeps_the_draft(sandbox, console):
    agent = StandIn(sandbox, "--name", "river")
    screen = console("terminals")
    screen.wait_for("○ idle")
    screen.type("r!make clean\x13")
    screen.wait_for("Run a shell command in lab:0.0?", "!make clean")
    screen.press("Escape")
    screen.wait_for("Run a shell command", gone=True)
    assert agent.log("keys") == []
    screen.press("r")
    screen.wait_for("To river", "!make clean")
    screen.press("C-s")
    read_then_press(screen, "Run a shell command", "y")
    screen.wait_for("Sent to river")
    assert [line["command"] for line in agent.log("shell")] == ["make clean"]


def test_a_waiting_agent_says_what_for_and_leads_to_its_request(sandbox, console):
    agent = StandIn(sandbox, "--name", "river", status="waiting")
    screen = console("terminals")
    screen.wait_for("permission · lab:0.0")
    permission.wait_for_console(sandbox)
    screen.press("A")
    screen.wait_for("did not reach the console")
    permission.ask(sandbox, claude_sessions.session(agent.pid), "Bash", {"command": "make release"})
    screen.press("1")
    screen.wait_for("make release")
    screen.press("5")
    screen.wait_for("permission · lab:0.0")
    screen.press("A")
    screen.wait_for("river asks", "make release")


def test_enter_lands_on_the_pane(sandbox, console):
    agents.shell(sandbox, "lab")
    agent = StandIn(sandbox, pane=agents.shell(sandbox, "lab", split=True))
    screen = console("terminals")
    outside(sandbox, "tmux", "attach-session", "-t", "console")
    wait_for(lambda: client_pane(sandbox) == screen.pane)
    screen.wait_for("lab:0.1")
    screen.press("Enter")
    wait_for(lambda: client_pane(sandbox) == agent.pane)
    screen.wait_for("? help")


def test_a_console_in_a_popup_closes_after_the_jump(sandbox):
    agent = StandIn(sandbox)
    agents.shell(sandbox, "desk")
    window = outside(sandbox, "tmux", "attach-session", "-t", "desk")
    client = wait_for(lambda: sandbox.tmux("list-clients", "-F", "#{client_name}"))
    popup = sandbox.start(
        "tmux",
        "display-popup",
        "-c",
        client,
        "-E",
        "-w",
        "90%",
        "-h",
        "90%",
        "miadi-console --screen terminals",
    )
    window.wait_for("enter jump")
    window.press("Enter")
    assert (popup.wait(30), client_pane(sandbox)) == (0, agent.pane)


def test_outside_tmux_a_jump_attaches_and_a_detach_returns(sandbox):
    agent = StandIn(sandbox)
    window = outside(sandbox, "miadi-console", "--screen", "terminals")
    window.wait_for("enter jump")
    window.press("Enter")
    wait_for(lambda: client_pane(sandbox) == agent.pane)
    sandbox.tmux("detach-client", "-s", "lab")
    window.wait_for("enter jump")


def test_groups_filter_timeline_and_all_panes(sandbox, console):
    sandbox.env["MIADI_CHRONICLE_ROOT"] = str(sandbox.home / "chronicle")
    panes.build(sandbox)
    screen = console("terminals")
    assert "garden:1.0" not in screen.wait_for("river-cut", "frost-dates")
    screen.press("a")
    screen.wait_for("garden:1.0", " garden ─")
    screen.press("v")
    screen.wait_for(" no team ─")
    screen.press("v")
    screen.wait_for(" no episode ─")
    screen.press("/")
    screen.type(world.episode_name(0))
    screen.press("Enter", "t")
    screen.wait_for("pane ─")
    screen.press("t")
    shown = screen.wait_for(
        "1 matching", "lab-3f → river-cut", "620 out", "prompt: Tighten", "Edit: script/opening.md"
    )
    assert "subagent (Explore)" in shown and "reply: The opening" in shown
    events.write(
        capture_paths.session_folder(panes.session_id(0)),
        {"hook_event_name": "PreToolUse", "tool_name": "Glob"},
    )
    screen.wait_for("Glob")


def test_lost_agents_are_dismissed_undone_and_restored(sandbox, console):
    agents.install(sandbox)
    lab.settings(sandbox)
    lab.past(sandbox, "a", name={"name": "river"})
    screen = console("terminals")
    screen.wait_for("✗ lost", "Terminals 1")
    screen.press("x")
    screen.wait_for("No pane holds an agent")
    screen.press("u")
    screen.wait_for("✗ lost")
    screen.press("b")
    screen.wait_for("Restore these agents?", "Missing from tmux: lab", "claude --resume a")
    assert lab.resumed(sandbox) == []
    read_then_press(screen, "Restore these agents?", "y")
    screen.wait_for("1 relaunched", "○ idle")
    assert lab.resumed(sandbox) == [("a", f"{sandbox.home}/work")]


def test_an_exited_agent_is_resumed_in_its_pane(sandbox, console):
    agent = StandIn(sandbox, *lab.CAPTURED)
    agent.tell("/exit")
    screen = console("terminals")
    screen.wait_for("exited")
    screen.press("R")
    screen.wait_for("is back in lab:0.0")
    assert lab.resumed(sandbox) == [(agent.session_id, str(sandbox.home))]


@pytest.mark.parametrize("size", [(120, 36), (80, 24)])
def test_hook_failures_are_shown_until_dismissed(sandbox, console, size):
    hook_failures.record("capture hook", Problem("no space for [/x] \x1b[31m"))
    screen = console("terminals", size=size)
    screen.wait_for("1 hook failure", "no space for [/x] ␛[31m")
    screen.press("x")
    screen.wait_for("No pane holds an agent")
    assert hook_failures.recent() == []


def test_words_typed_or_pasted_at_an_agent_steer_nothing_and_a_selection_is_taken_whole(sandbox, console):
    busy = [StandIn(sandbox, "--name", name, status="busy") for name in ("api", "web", "other")]
    screen = console("terminals")
    screen.wait_for("busy 3")

    def by_hand(words):
        """tmux keeps the pace, so a loaded machine does not stretch it."""
        steps = [
            ("send-keys", "-t", screen.pane, "-l", key, ";", "run-shell", "-d", "0.05", ";") for key in words
        ]
        sandbox.tmux(*[word for step in steps for word in step][:-1])

    by_hand("is it done")
    screen.wait_for("was not used")
    screen.press("Escape")
    screen.wait_for("was not used", gone=True)
    for key, question in (("R", "Restart api?"), ("x", "Stop api?"), ("F", "Fork api?")):
        screen.press(key)
        screen.wait_for(question)
        by_hand("eady")
        screen.wait_for("too soon", question)
        screen.press("Escape")
        screen.wait_for(question, gone=True)
    screen.type("No\ryes\r\r\r")
    screen.wait_for("Start an agent in")
    screen.press("Escape")
    screen.wait_for("Start an agent in", gone=True)
    assert len(agents.log(sandbox, "start")) == 3 and not agents.log(sandbox, "keys") + agents.log(
        sandbox, "end"
    )

    screen.press("Space", "Space")
    read_then_press(screen, "2 selected", "i")
    screen.wait_for("Interrupted 2 agents", "busy 1")
    assert [bool(agent.log("keys")) for agent in busy] == [True, True, False]
