"""A turn's end, from the agent's hooks or its transcript to the queue."""

import json
import time

import pytest

from miadi_tui.backends.agents.claude import last_turn
from miadi_tui.backends.network.room_records import Member, Thread
from miadi_tui.backends.platform import attention, clock, jsonl, tmux
from miadi_tui.backends.terminals import change_signs, prompt_queue
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.backends.terminals.turn_tracking import TurnTracker
from miadi_tui.demo import panes
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.demo.terminal import SandboxTerminal
from miadi_tui.items.kinds import row_of
from miadi_tui.items.rows import Heading
from miadi_tui.items.terminals.agent_row import last_sentence
from tests.support import REPOSITORY
from tests.support import terminals as lab
from tests.support.user import at_live_sources


@pytest.fixture(autouse=True)
def quick_pulse(monkeypatch):
    monkeypatch.setattr(change_signs, "SECONDS", 0.05)


def news():
    return [(need.why, need.item.turn.last_message) for need in TerminalsSource().read().needs]


def test_with_the_plugin_a_turn_is_listed_with_no_console_and_leaves_when_answered(sandbox):
    agent = StandIn(sandbox, *lab.CAPTURED, "--name", "api")
    agent.tell("/finish Retries are in. Shall I open a **PR**?")
    (item,) = json.loads(sandbox.run("miadi-console", "now", "--json").stdout)
    assert item.pop("id").startswith("pane:") and item.pop("since").endswith("Z")
    assert item == {"kind": "agents", "why": "done", "who": "api", "text": "Shall I open a PR?", "host": None}
    (listed,) = json.loads(sandbox.run("miadi-console", "terminals", "list", "--json").stdout)
    assert (listed["state"], listed["last_message"]) == ("idle", "Retries are in. Shall I open a **PR**?")
    agent.fire("UserPromptSubmit", prompt="Yes")
    assert news() == []
    agent.tell("/fail Credit balance too low")
    assert news() == [("error", "Credit balance too low")]


def test_a_pause_a_take_and_a_peer_are_quiet_but_the_agents_own_task_is_not(sandbox):
    agent = StandIn(sandbox, *lab.CAPTURED)
    agent.fire("Stop", background_tasks=[{"type": "subagent", "status": "running"}])
    assert news() == []
    for number, command in enumerate(("mia-listen await --episode 349", "mpn inbox --wait", "make test")):
        assert news() == []
        call = {"type": "tool_use", "id": f"call{number}", "name": "Bash", "input": {"command": command}}
        path = panes.transcript(sandbox, agent.session_id, sandbox.home)
        jsonl.append(path, {"type": "assistant", "message": {"content": [call]}})
        agent.fire("UserPromptSubmit", prompt=f"<task-notification><tool-use-id>call{number}</tool-use-id>")
        agent.tell(f"/finish After {command}")
    assert news() == [("done", "After make test")]


def test_a_teammates_turn_stays_quiet_when_the_hook_and_a_console_log_it_at_once(sandbox, monkeypatch):
    agent = StandIn(sandbox, *lab.CAPTURED, env={"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"})
    monkeypatch.setattr(TurnTracker, "_is_watched", lambda *_: not agent.fire("Stop"))
    with at_live_sources() as user:
        path = panes.transcript(sandbox, agent.session_id, sandbox.home)
        jsonl.append(path, {"type": "user", "origin": {"kind": "peer"}, "message": {"content": "Dug."}})
        reply = {"type": "assistant", "message": {"content": "Thanks."}}
        jsonl.append(path, reply | {"timestamp": clock.iso(time.time() + 0.001)})
        user.sees(Terminal, lambda each: each.turn.last_message == "Thanks.", "terminals")
        assert len(agent.log("hook")) > 1 and user.waiting() == []


def test_without_the_plugin_a_console_sees_new_turns_only(sandbox):
    agents = [StandIn(sandbox, "--name", name) for name in ("api", "web", "old")]
    agents[2].tell("/finish From before.")
    with at_live_sources() as user:
        assert user.waiting() == []
        agents[0].tell("/finish Shall I go on?")
        done = user.sees(Terminal)
        assert row_of(done)[1:6:2] == ("done", "api", "Shall I go on?")
        user.clears("mark", done)
        user.does("undo")
        user.sees(Terminal)
        for agent in agents[1:]:
            agent.tell("/fail API Error: 529")
        wait_for(lambda: len(user.waiting()) == 3)
        listed = user.listed()
        assert (listed[0], listed[3], listed[4].id) == (Heading("Stopped"), Heading("New"), done.id)
        assert not any(isinstance(item, Heading) for item in user.listed("terminals"))
        user.does("continue", *listed[1:3])
        assert [agent.prompts for agent in agents] == [[], ["continue"], ["continue"]]
        wait_for(lambda: [getattr(each, "unseen", "") for each in user.listed()] == ["", *["done"] * 3])


def test_a_pane_before_the_user_makes_no_row_and_looking_clears_one(sandbox):
    near, far = (StandIn(sandbox, *lab.CAPTURED) for _ in range(2))
    SandboxTerminal(sandbox, "env", "-u", "TMUX", "tmux", "attach", "-t", "lab", session="eyes")
    wait_for(lambda: attention.panes(tmux.socket()) == {near.pane})
    near.tell("/finish Seen as it ended.")
    far.tell("/finish Out of sight.")
    with at_live_sources() as user:
        assert user.sees(Terminal).pid == far.pid
        sandbox.tmux("select-window", "-t", far.pane)
        wait_for(lambda: not user.waiting())
        sandbox.tmux("detach-client", "-s", "lab")
    assert news() == []


def test_a_client_that_was_left_or_lost_the_focus_watches_nothing():
    clients = "%1 1000 attached,focused\n%2 10 attached,focused\n%3 1000 attached\n"
    assert attention.panes_among(clients, now=1001) == {"%1"}


def test_a_row_follows_a_renamed_session_and_the_folders_changes(sandbox):
    folder = lab.folder(sandbox, "beds")
    sandbox.run("git", "init", "-q", folder)
    agent = StandIn(sandbox, cwd=folder)
    with at_live_sources() as user:
        user.sees(Terminal, screen="terminals")
        sandbox.tmux("rename-session", "-t", "lab", "shed")
        user.sees(Terminal, lambda each: each.address == "shed:0.0", "terminals")
        (folder / "north.md").write_text("beans\npeas\n")
        agent.tell("/finish Sown.")
        user.sees(Terminal, lambda each: row_of(each).figures == "+2 −0")


def test_a_recorded_session_is_read_rightly_at_every_line(tmp_path):
    path, seen = tmp_path / "session.jsonl", []
    for line in (REPOSITORY / "tests/recordings/transcript.jsonl").read_bytes().splitlines(keepends=True):
        with path.open("ab") as file:
            file.write(line)
        turn = last_turn.read(str(path))
        if (now := turn.tool.partition(" ")[0] or turn.outcome) and [now] != seen[-1:]:
            seen.append(now)
        if b"pendingBackgroundAgentCount" in line:
            assert not turn.outcome
    assert seen == ["Read", "done", "Agent", "done", "Bash", "done"]
    assert turn.title and turn.last_message == "Noted." and not turn.unprompted


@pytest.mark.parametrize(
    ("message", "sentence"),
    [
        ("Done. It is in `v1.2`, e.g. here.", "It is in v1.2, e.g. here."),
        ("Which one?\n\n1. North\n2. South", "Which one?"),
        ("Run this:\n```sh\nmake\n```\n---", "Run this:"),
        ("", ""),
    ],
)
def test_the_last_sentence(message, sentence):
    assert last_sentence(message) == sentence


def test_an_answer_to_the_users_own_mpn_send_joins_the_queue_and_an_agents_does_not(sandbox, room):
    room.enter("heron")
    room.join()
    room.mpn("send", "heron", "From an agent")
    typed = "mpn send heron 'From the user'; cat"
    SandboxTerminal(sandbox, "sh", "-c", typed, env={"CLAUDE_PID": "0"}).wait_for("sent ")
    for prompt in room.prompts("heron"):
        room.hub.respond(prompt.msg_id, "s-heron", f"Heard: {prompt.text}")
    with at_live_sources() as user:
        thread = user.sees(Thread)
        assert (row_of(thread).text, len(thread.unseen)) == ("Heard: From the user", 1)


def test_a_turn_with_a_prompt_queued_behind_it_awaits_nobody(sandbox):
    agent = StandIn(sandbox, *lab.CAPTURED, status="busy")
    prompt_queue.add(TerminalsSource().read().terminals[0], "Then the docs")
    agent.tell("/finish The code is done.")
    assert news() == [("done", "The code is done.")]
    assert json.loads(sandbox.run("miadi-console", "now", "--json").stdout) == []


def test_a_peers_answer_joins_the_queue_until_it_is_marked(room):
    room.enter("heron")
    with at_live_sources() as user:
        user.does("reply", user.sees(Member, screen="room"), answers=["Which ending?"], screen="room")
        assert user.waiting() == []
        (prompt,) = room.prompts("heron")
        room.hub.respond(prompt.msg_id, "s-heron", "The quiet one.")
        thread = user.sees(Thread)
        assert row_of(thread)[1:6:2] == ("answer", "heron", "The quiet one.")
        user.clears("mark", thread)
