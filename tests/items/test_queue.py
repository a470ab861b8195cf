import json
import time

import pytest

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.demo import chronicle, permission, room, whole_world, world
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.panes import bind, transcript
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.items import snoozes
from tests.support import diary as ava
from tests.support.console import read_then_press, status, wait_for_cursor

NOTHING = {"takes": 0, "diary": 0, "prompts": 0, "agents": 0}
QUESTION = {
    "questions": [{"question": "Which bed first?", "options": [{"label": "North"}, {"label": "South"}]}]
}


def top_row(terminal):
    """Its word, and the end of its text."""
    row = terminal.screen().split("\n")[3].split("││")[0]
    return "".join(row[4:].split()[:1]), row.rstrip("… ")[-14:]


def lose_an_agent(sandbox):
    transcript(sandbox, "lost-1", sandbox.home).parent.mkdir(parents=True, exist_ok=True)
    transcript(sandbox, "lost-1", sandbox.home).write_text("{}\n")
    socket, started = sandbox.tmux("display-message", "-p", "#{socket_path} #{start_time}").split()
    place = {"session": "gone", "window": 0, "pane": 0, "pane_id": "%0", "socket": socket}
    server = {"pid": 2, "started": int(started) - 9000}
    bind(sandbox, "lost-1", sandbox.home, time.time() - 3600, tmux=place, tmux_server=server)


def test_a_queue_with_one_item_of_each_kind_is_cleared_at_three_keys_an_item(sandbox, console):
    chronicle.build(sandbox, world.Size(1, 2, 0, 0, 0))
    chronicle.local_take(sandbox, "Its seat died.")
    sandbox.run("sh", "-c", "export CLAUDE_PID=$$; mia-listen await --episode 349; true")
    chronicle.local_take(sandbox, "Nobody heard this.")
    writer = ava.Ava(sandbox)
    writer.answers("API Error: overloaded", 1)
    writer.write(ava.transcript("failed-1", *ava.greeting()), check=False)
    writer.answers(ava.ANSWER)
    room.build(sandbox, world.Size(0, 0, 0, 1, 0))
    agents = [StandIn(sandbox, "--name", name, status="waiting") for name in ("asker", "doer")]
    lose_an_agent(sandbox)
    terminal = console("now")
    permission.wait_for_console(sandbox)
    question = permission.ask(sandbox, claude_sessions.session(agents[0].pid), "AskUserQuestion", QUESTION)
    request = permission.ask(
        sandbox, claude_sessions.session(agents[1].pid), "Bash", {"command": "make release"}
    )
    terminal.wait_for("Which bed", "make release", "● prompt", "lost", "unanswered", "unheard", "failed")

    # By the word in its row: the key that starts, text to type, and the key that ends.
    keys = {
        "question": ("r", "", "Enter"),
        "permission": ("A", "", ""),
        "prompt": ("r", "Yes.", "C-s"),
        "lost": ("x", "", ""),
        "unanswered": ("r", "I am here now.", "C-s"),
        "unheard": ("m", "", ""),
        "failed": ("R", "", ""),
        "review": ("m", "", ""),
    }
    cleared = []

    def next_row():
        """It is not enough that the last one is out of sight: a dialog hides a row that is still there."""
        return row if (row := top_row(terminal))[0] in keys and row not in cleared else None

    while {state for state, _ in cleared} != set(keys):
        state, words = wait_for(next_row, f"a row after {cleared}")
        cleared.append((state, words))
        terminal.press("g")
        wait_for_cursor(terminal, state, words)
        first, typed, last = keys[state]
        read_then_press(terminal, words, first)
        if typed:
            terminal.type(typed)
        if last:
            terminal.press(last)
    terminal.wait_for("Nothing awaits you.")
    wait_for(lambda: status(sandbox) == NOTHING)
    assert "North" in question.stdout.read()
    assert "allow" in request.stdout.read()
    assert writer.subjects()[0] == "[diary] The beans can wait"


@pytest.fixture
def sample(sandbox):
    whole_world.build(sandbox)
    return {"takes": 2, "diary": 4, "prompts": 2, "agents": 4}


def test_status_is_the_same_with_and_without_a_console(sandbox, console, sample):
    line = "4 agents · 2 prompts · 2 takes · 4 diary"
    assert status(sandbox) == sample
    assert sandbox.run("miadi-console", "status", "--tmux").stdout == line + "\n"
    terminal = console("now")
    terminal.wait_for("12 need you")
    permission.wait_for_console(sandbox, "*.json")
    assert status(sandbox) == sample
    assert sandbox.run("miadi-console", "status", "--tmux").stdout == line + "\n"
    terminal.kill()
    chronicle.local_take(sandbox, "After the console died.")
    assert status(sandbox) == sample | {"takes": 3}


def test_status_on_a_host_with_nothing_set_up(sandbox):
    assert status(sandbox) == NOTHING
    assert sandbox.run("miadi-console", "status", "--tmux").stdout.strip() == ""


def test_status_counts_the_rest_when_a_source_fails(sandbox, sample):
    done = sandbox.run("miadi-console", "status", "--json", env={"MIADI_CHRONICLE_ROOT": "/nowhere"})
    assert json.loads(done.stdout) == sample | {"takes": 0}
    assert "/nowhere" in done.stderr


def test_an_item_dealt_with_elsewhere_leaves_by_itself(sandbox, console, sample):
    take = chronicle.local_take(sandbox, "Heard in another pane.")
    terminal = console("now")
    terminal.wait_for("Heard in another")
    sandbox.run("mia-listen", "heard", take, "--episode", "349")
    terminal.wait_for("Heard in another", gone=True)


def test_n_goes_through_the_queue_from_any_screen(sandbox, console, sample):
    terminal = console("takes")
    terminal.wait_for("Now 12")
    terminal.press("G", "n")
    wait_for_cursor(terminal, "waiting", "release")
    terminal.press("n")
    terminal.wait_for("▌4 Room")
    wait_for_cursor(terminal, "Two takes disagree")


def test_a_snoozed_item_leaves_every_count_and_comes_back(sandbox, console):
    chronicle.build(sandbox, world.SMALL)
    terminal = console("now")
    terminal.wait_for("2 need you")
    terminal.press("g", "z", "Enter")
    assert "The river is rising" not in terminal.wait_for("1 needs you · 1 snoozed", "Takes 1").split("││")[0]
    wait_for(lambda: status(sandbox)["takes"] == 1)
    terminal.press("u")
    terminal.wait_for("2 need you")
    terminal.press("g", "z", "Enter")
    terminal.wait_for("1 snoozed")
    snoozes.change(dict.fromkeys(snoozes.read(), time.time() + 2))
    terminal.wait_for("2 need you")


def test_one_key_marks_a_selection_of_different_kinds(sandbox, console, sample):
    terminal = console("now")
    terminal.wait_for("Now 12")
    terminal.press("G", "k", "k", "k", "k", "Space", "Space", "m")
    terminal.wait_for("Terminals 3", "Diary 3")
    terminal.press("u")
    terminal.wait_for("Terminals 4", "Diary 4")
