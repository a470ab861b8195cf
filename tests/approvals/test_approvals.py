import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from miadi_tui.backends.agents.asking import Asked
from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.approvals import requests
from miadi_tui.backends.approvals.source import ApprovalsSource
from miadi_tui.backends.platform import files
from miadi_tui.demo import permission
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.screens.key_intent import PAUSE_SECONDS, REACTION_SECONDS
from tests.support.approvals import BEDS, TOUCH, decision
from tests.support.capture import PLUGIN
from tests.support.console import attach, cursor, read_then_press, status, wait_for_cursor
from tests.support.plugins import fire


@pytest.fixture
def terminal(sandbox, console, agent):
    terminal = console("now")
    permission.wait_for_console(sandbox)
    return terminal


@pytest.fixture
def ask(sandbox, agent):
    return lambda tool, arguments: permission.ask(
        sandbox, claude_sessions.session(agent.pid), tool, arguments
    )


def test_allow(sandbox, terminal, ask):
    hook = ask("Bash", TOUCH)
    wait_for_cursor(terminal, "◆ permission", "gardener")
    wait_for(lambda: status(sandbox)["agents"] == 1, "the agent and its request to count once")
    read_then_press(terminal, "Mark the beds as watered", "A")
    assert decision(hook) == {"behavior": "allow"}
    terminal.wait_for("Nothing awaits you")


def test_deny_with_a_message(terminal, ask):
    hook = ask("Bash", TOUCH)
    wait_for_cursor(terminal, "◆ permission")
    terminal.type("dNot before the rain.\x13")
    assert decision(hook) == {"behavior": "deny", "message": "Not before the rain."}


def test_questions_take_one_answer_several_or_own_words(terminal, ask):
    questions = [
        BEDS,
        {**BEDS, "question": "Which to water?", "multiSelect": True},
        {**BEDS, "question": "And then?"},
    ]
    hook = ask("AskUserQuestion", {"questions": questions})
    terminal.wait_for("South: Squash")
    terminal.type("rsouth\r" + "north\rsouth\rdone\r" + "else\rRest.\x13")
    answers = {"Which bed first?": "South", "Which to water?": "North, South", "And then?": "Rest."}
    assert decision(hook) == {
        "behavior": "allow",
        "updatedInput": {"questions": questions, "answers": answers},
    }


def test_j_k_and_numbers_choose_and_ticking_keeps_the_cursor(terminal, ask):
    questions = [BEDS, {**BEDS, "question": "Which to water?", "multiSelect": True}]
    hook = ask("AskUserQuestion", {"questions": questions})
    terminal.wait_for("South: Squash")
    terminal.press("r", "2")
    terminal.wait_for("Done")
    terminal.press("j", "j", "k", "Enter")
    terminal.wait_for("▌✓ 2")
    terminal.press("1")
    terminal.wait_for("▌✓ 1", " ✓ 2")
    terminal.press("End", "Enter")
    answers = {"Which bed first?": "South", "Which to water?": "North, South"}
    assert decision(hook)["updatedInput"]["answers"] == answers


def test_the_whole_edit_shows_with_control_characters_visible(terminal, ask):
    ask(
        "Edit", {"file_path": "/srv/a.sh", "old_string": "keep\nold", "new_string": "keep\nnew\x1b[2K\r\n[b]"}
    )
    terminal.wait_for("/srv/a.sh", "-old", "+new␛[2K␍", "+[b]")


def test_a_request_longer_than_the_reader_is_shown_again_before_it_is_allowed(terminal, ask):
    hook = ask("Bash", {"command": "echo harmless" + "\n" * 80 + "rm -r beds"})
    read_then_press(terminal, "more ↓", "A")
    terminal.wait_for("longer than the preview showed")
    terminal.press("G")
    terminal.wait_for("│ rm -r beds")
    assert hook.poll() is None
    terminal.press("y")
    assert decision(hook) == {"behavior": "allow"}


def test_a_paste_approves_nothing_bracketed_or_not(sandbox, terminal, ask):
    hook = ask("Bash", TOUCH)
    read_then_press(terminal, "Mark the beds", "g")
    terminal.paste("A")
    time.sleep(0.5)
    terminal.type("Ahh")
    terminal.wait_for("as in a paste")
    assert hook.poll() is None


def test_a_second_press_does_not_reach_the_request_that_comes_next(terminal, ask):
    first = ask("Bash", TOUCH)
    terminal.wait_for("Mark the beds")
    second = ask("Bash", {"command": "rm -r beds"})
    terminal.wait_for("rm -r beds")
    first.send_signal(signal.SIGSTOP)  # so that both keys come while it is on screen, and well apart
    read_then_press(terminal, "Mark the beds", "A")
    time.sleep(REACTION_SECONDS)
    terminal.press("A")
    first.send_signal(signal.SIGCONT)
    assert decision(first) == {"behavior": "allow"}
    terminal.wait_for("That came too soon")
    assert second.poll() is None


def ask_in_turn(terminal, ask, *commands):
    """Their hooks, in the order of the list."""
    hooks = {command: ask("Bash", {"command": command}) for command in commands}
    screen = terminal.wait_for(*(f"Bash: {command}" for command in commands))
    return [hooks[command] for command in sorted(hooks, key=lambda each: screen.index(f"Bash: {each}"))]


def test_allow_takes_the_selection_and_shows_all_of_it_first(terminal, ask):
    first, second, third = ask_in_turn(terminal, ask, "make one", "make two", "rm -r beds")
    terminal.press("g", "Space", "Space")
    terminal.wait_for("2 selected")
    terminal.press("A", "Down", "y")
    terminal.wait_for("Allow 2 requests?", "1 of 2", "2 of 2", "came too soon")
    assert (first.poll(), second.poll()) == (None, None)
    time.sleep(PAUSE_SECONDS)
    read_then_press(terminal, "Allow 2 requests?", "y")
    assert [decision(first), decision(second)] == [{"behavior": "allow"}] * 2
    terminal.wait_for("Allowed 2 requests")
    assert third.poll() is None


def test_a_selection_is_allowed_only_once_its_end_is_in_sight(terminal, ask):
    hook = ask("Bash", {"command": "echo harmless" + "\n" * 40 + "rm -r beds"})
    terminal.wait_for("echo harmless")
    terminal.press("Space", "A")
    read_then_press(terminal, "Allow 1 request?", "y")
    terminal.wait_for("more to read", "│ rm -r beds")
    assert hook.poll() is None
    terminal.press("y")
    assert decision(hook) == {"behavior": "allow"}


def test_deny_takes_the_selection_and_jump_refuses_it(terminal, ask):
    first, second, third = ask_in_turn(terminal, ask, "make one", "make two", "make three")
    terminal.press("g", "Space", "Space", "Enter")
    terminal.wait_for("takes one item, and 2 are selected")
    time.sleep(PAUSE_SECONDS)
    terminal.type("dLater.\x13")
    assert [decision(first), decision(second)] == [{"behavior": "deny", "message": "Later."}] * 2
    assert third.poll() is None


def test_a_question_is_answered_at_once_and_a_spare_enter_does_not_jump(terminal, ask):
    (other,) = ask_in_turn(terminal, ask, "make release")
    hook = ask("AskUserQuestion", {"questions": [BEDS]})
    screen = terminal.wait_for("◆ question")
    onto = "g" if screen.index("◆ question") < screen.index("◆ permission") else "G"
    terminal.press(onto, "r", "Down", "Enter", "Enter", "Enter")
    assert decision(hook)["updatedInput"]["answers"] == {"Which bed first?": "South"}
    terminal.wait_for("has just left", "keys are dropped")
    assert "make release" in cursor(terminal)
    assert other.poll() is None


def test_the_palette_keeps_to_the_request_that_it_was_opened_on(terminal, ask):
    first, second = ask_in_turn(terminal, ask, "make one", "make two")
    terminal.press("g", "C-p")
    terminal.type("deny")
    terminal.wait_for("> deny")
    first.terminate()
    terminal.wait_for("1 needs you")
    terminal.type("\rNo.\x13")
    terminal.wait_for("was not used")
    assert second.poll() is None


def test_keys_typed_while_a_jump_is_under_way_do_not_reach_the_agents_dialog(sandbox, terminal, agent, ask):
    attach(sandbox, "console")
    hook = ask("Bash", TOUCH)
    wait_for_cursor(terminal, "◆ permission")
    terminal.wait_for("Terminals 1")
    terminal.press("Enter", "Down", "Enter", "q")
    wait_for(lambda: sandbox.tmux("list-clients", "-F", "#{pane_id}") == agent.pane, "the jump")
    assert (hook.poll(), agent.log("keys")) == (None, [])
    terminal.press("Escape")
    read_then_press(terminal, "Mark the beds", "A")
    assert decision(hook) == {"behavior": "allow"}


@pytest.mark.parametrize(("pasted", "refusal"), [("rso\r", "A paste does not"), ("r2 beds", "came too soon")])
def test_an_unmarked_paste_answers_no_question(terminal, ask, pasted, refusal):
    hook = ask("AskUserQuestion", {"questions": [BEDS]})
    terminal.wait_for("South: Squash")
    terminal.type(pasted)
    terminal.wait_for(refusal)
    assert hook.poll() is None


def test_an_answer_in_the_pane_withdraws_the_request(sandbox, terminal, agent, ask):
    hook = ask("Bash", TOUCH)
    terminal.wait_for("Mark the beds")
    sandbox.tmux("send-keys", "-t", agent.pane, "1")
    assert decision(hook) is None
    terminal.wait_for("Nothing awaits you")


def test_a_denial_for_a_withdrawn_request_never_reaches_the_next_one(terminal, agent, ask):
    first = ask("Bash", TOUCH)
    wait_for_cursor(terminal, "◆ permission")
    terminal.type("dNo.")
    terminal.wait_for("No.")
    agent.tell("/waiting")
    assert decision(first) is None
    second = ask("Bash", {"command": "make release"})
    terminal.wait_for("make release")
    terminal.press("C-s")
    terminal.wait_for("was not used", "draft is kept")
    assert second.poll() is None


def test_of_two_queued_dialogs_the_one_whose_tool_ran_is_withdrawn(sandbox, terminal, agent, ask):
    first, second = ask("Bash", TOUCH), ask("Bash", {"command": "make release"})
    terminal.wait_for("touch watered", "make release")
    ran = {
        "hook_event_name": "PostToolUse",
        "session_id": agent.session_id,
        "tool_name": "Bash",
        "tool_input": TOUCH,
    }
    fire(sandbox, PLUGIN, ran)
    assert decision(first) is None
    assert second.poll() is None


def test_with_two_consoles_the_first_answer_wins(sandbox, console, terminal, ask):
    other = console("now", session="other")
    hook = ask("Bash", TOUCH)
    other.wait_for("Mark the beds")
    read_then_press(terminal, "Mark the beds", "A")
    assert decision(hook) == {"behavior": "allow"}
    other.wait_for("Mark the beds", gone=True)


def test_a_console_opened_later_answers_what_the_last_one_left(console, terminal, ask):
    hook = ask("Bash", TOUCH)
    terminal.wait_for("Mark the beds")
    terminal.press("q")
    read_then_press(console("now", session="later"), "Mark the beds", "A")
    assert decision(hook) == {"behavior": "allow"}


@pytest.mark.parametrize("told", [b"7\n", b"[" * 100_000 + b"\n", None], ids=["number", "deep", "another's"])
def test_a_socket_that_tells_no_request_of_its_own_is_not_listed(told):
    other = requests.Request(requests.new_id(), 1, 1, "s", "", "", "claude", "", Asked("Bash", "ls", {}))
    files.make_folder(requests.folder())
    with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor() as pool:
        listener.bind(requests.socket_path(requests.new_id()))
        listener.listen()
        reading = pool.submit(ApprovalsSource().read)
        with listener.accept()[0] as line:
            line.sendall(told or requests.encode(other))
            assert not reading.result().needs
            line.settimeout(30)
            assert line.makefile("rb").read() == requests.LOOK
