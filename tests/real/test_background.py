"""The real Claude Code after `←`, with `--bg`, and outside this tmux server."""

import json

import psutil
import pytest

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.approvals.requests import Request
from miadi_tui.backends.launching import starting
from miadi_tui.backends.terminals import prompting
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo.sandbox import wait_for
from tests.support import terminals as lab
from tests.support.model import calls, fails, says
from tests.support.user import YES, at_live_sources

pytestmark = pytest.mark.real
HERE = {"screen": "terminals"}


def agent(user, state="idle", address="seat:0.0", job=True):
    wanted = (state, address, job)
    return user.sees(Terminal, lambda each: (each.state, each.address, bool(each.job)) == wanted, **HERE)


def jumps(user):
    """Gives the user a front end that can jump, and returns the panes that it is sent to."""
    panes = []
    user.abilities, user.jump = {"jump"}, lambda pane, risky: panes.append(pane)
    return panes


def moved(claude, garden, *arguments):
    seat = claude.open(garden, *lab.CAPTURED, *arguments, "'remember the heron'")
    seat.wait_for("Noted.")
    claude.wait_until("idle")
    seat.press("Left")
    seat.wait_for("a task for a new session")
    wait_for(lambda: (now := lab.terminals()["seat:0.0"]).job and now.state == "idle", "its job")
    return seat


def watched():
    return [each for each in claude_sessions.sessions() if each.watched and each.interactive]


def back_to_chat(seat, key="Escape"):
    wait_for(lambda: not watched(), "its file to show the list")  # a new job's takes a moment
    seat.press(key)
    seat.wait_for("← for agents")
    wait_for(watched, "its file to show the chat")


def test_the_row_follows_the_conversation(sandbox, claude, garden):
    claude.model.on("sow it", calls("Bash", command="touch sown"))
    claude.model.on("tool_result", says("It is sown."))
    claude.model.on("spend it all", fails("invented failure"))
    seat = moved(claude, garden, "--model", "sonnet")
    with at_live_sources() as user:
        panes, parked = jumps(user), agent(user)
        assert [each.address for each in user.listed("terminals")] == ["seat:0.0"]  # and no spare
        assert "remember the heron" in str(user.preview(parked).blocks)
        wait_for(lambda: not watched())
        assert "Esc" in user.tries("reply", parked, answers=["sow it"], **HERE).words
        back_to_chat(seat)
        assert user.does("reply", agent(user), answers=["sow it"], **HERE).startswith("Sent")
        agent(user, "waiting")
        user.does("open", request := user.sees(Request))
        assert [pane.address for pane in panes] == ["seat:0.0"]
        user.does("allow", request, answers=[YES])
        done = user.sees(Terminal, lambda each: each.unseen == "done")
        assert (done.address, done.turn.last_message) == ("seat:0.0", "It is sown.")
        wait_for(lambda: "It is sown." in str(user.preview(agent(user)).blocks), "the reply")
        user.does("retry", done, answers=[YES], **HERE)
        after = agent(user, job=False)
        assert after.session_id == done.session_id and not done.process.alive
        user.does("reply", after, answers=["and now"], **HERE)
        call = wait_for(lambda: [each for each in claude.model.heard("and now") if each.get("tools")])[0]
        assert "sow it" in json.dumps(call) and "sonnet" in call["model"]
        seat.wait_for("manual mode on")
        agent(user, job=False)
        seat.press("Left")
        seat.wait_for("a task for a new session")
        agent(user)
        back_to_chat(seat)
        user.does("reply", agent(user), answers=["spend it all"], **HERE)
        assert user.sees(Terminal, lambda each: each.unseen == "error").address == "seat:0.0"


def test_a_restart_before_its_next_prompt_and_a_resume_after_a_stop(claude, garden):
    lab.settings(claude.sandbox)
    back_to_chat(seat := moved(claude, garden))
    with at_live_sources() as user:
        user.does("retry", agent(user), answers=[YES], **HERE)
        agent(user, job=False)
        seat.wait_for("remember the heron")
        seat.press("Left")
        seat.wait_for("a task for a new session")
        agent(user)
        back_to_chat(seat)
        user.does("reply", agent(user), answers=["and the otter"], **HERE)
        user.does("dismiss", done := user.sees(Terminal, lambda each: each.unseen), answers=[YES])
        user.does("retry", agent(user, "exited", job=False), **HERE)
        assert agent(user, job=False).session_id == done.session_id
        seat.wait_for("and the otter")


def test_a_pane_that_opens_another_session_is_that_ones(claude, garden):
    seat = moved(claude, garden)
    first = lab.terminals()["seat:0.0"]
    claude.say(seat, "another task")
    wait_for(lambda: "the background" in lab.terminals() and claude.model.heard("another task"))
    seat.wait_for("enter to open ·")
    back_to_chat(seat, "Enter")
    wait_for(lambda: lab.terminals()["the background"].session_id == first.session_id, "the first to leave")
    with pytest.raises(prompting.NotTyped, match="does not show it"):
        prompting.send(first, "for the first")
    wait_for(lambda: lab.terminals()["seat:0.0"].state == "idle")
    prompting.send(lab.terminals()["seat:0.0"], "for the second")
    assert "heron" not in json.dumps(wait_for(lambda: claude.model.heard("for the second")))


@pytest.mark.parametrize("reboot", [False, True], ids=["tmux dies", "the daemon too"])
def test_a_restore_brings_back_the_turns_since(sandbox, claude, garden, reboot):
    lab.settings(sandbox)
    claude.model.on("and the otter", says("Both are noted."))
    back_to_chat(seat := moved(claude, garden))
    claude.say(seat, "and the otter")
    wait_for(lambda: lab.terminals()["seat:0.0"].turn.last_message == "Both are noted.")
    before = lab.terminals()["seat:0.0"]
    if reboot:
        daemon = claude.daemon()
        lab.power_cut(sandbox)
        psutil.wait_procs(daemon, 30)  # Claude Code takes a zombie for a session that runs
    else:
        sandbox.tmux("kill-server")
        wait_for(lambda: not before.viewer.alive)
    lab.prompted(sandbox, "other")
    ((name, step),) = lab.restore(sandbox, "--yes").items()
    assert (name, step["outcome"], step["reason"]) == (before.session_id, "relaunched", None)
    after = lab.terminals()["seat:0.0"]
    assert (after.session_id, after.pid == before.pid) == (before.session_id, not reboot)
    wait_for(lambda: "Both are noted." in lab.screen(sandbox, after.pane.pane_id))


def test_a_pane_that_attached_comes_back_after_each_crash(sandbox, claude, garden):
    lab.settings(sandbox)
    claude.trust(garden)
    lab.prompted(sandbox, "lab", garden)
    sandbox.run("claude", "--bg", "--permission-mode", "plan", "remember the heron", cwd=garden)
    before = wait_for(lambda: (job := lab.terminals().get("the background")) and job.turn.outcome and job)
    address = starting.attach(before).address
    for reboot in (False, True):
        viewer, daemon = lab.terminals()[address].viewer, claude.daemon()
        lab.kill_server(sandbox, viewer.pid)
        if reboot:
            claude.kill_daemon()
            psutil.wait_procs(daemon, 30)
        lab.prompted(sandbox, "other")
        ((name, step),) = lab.restore(sandbox, "--yes").items()
        assert (name, step["outcome"], step["reason"]) == (before.session_id, "relaunched", None)
        after = lab.terminals()[address]
        assert (after.session_id, after.pid == before.pid) == (before.session_id, not reboot)
    wait_for(lambda: all(each in lab.screen(sandbox, after.pane.pane_id) for each in ("heron", "plan mode")))


def test_one_with_no_pane_is_queued_opened_and_stopped(sandbox, claude, garden):
    claude.model.on("sow it", calls("Bash", command="touch sown"))
    claude.open(garden)
    with at_live_sources() as user:
        panes = jumps(user)
        sandbox.run("claude", "--bg", "--permission-mode", "manual", "sow it", cwd=garden)
        waiting = user.sees(Terminal, lambda each: each.state == "waiting")
        assert (waiting.pane, waiting.wants) == (None, "permission")
        assert "no pane" in user.tries("reply", waiting).words
        user.does("open", waiting)
        assert [pane.address for pane in panes] == ["seat:1.0"]
        assert agent(user, "waiting", "seat:1.0").session_id == waiting.session_id
        wait_for(lambda: "touch sown" in lab.screen(sandbox, panes[0].pane_id))
        sandbox.tmux("send-keys", "-t", panes[0].pane_id, "Enter")
        done = user.sees(Terminal, lambda each: each.unseen == "done")
        assert user.does("reply", done, answers=["thank you"]).startswith("Sent")
        user.does("dismiss", agent(user, address="seat:1.0"), answers=[YES], **HERE)
        agent(user, "exited", "seat:1.0", job=False)
        assert "the background" not in lab.terminals()
