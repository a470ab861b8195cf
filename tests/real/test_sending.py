"""Text typed to the real Claude Code becomes its prompt, or the sender learns that it did not."""

import pytest

from miadi_tui.backends.terminals import prompting
from miadi_tui.backends.terminals.prompting import NotTyped, Unconfirmed
from miadi_tui.demo.sandbox import wait_for
from tests.support import terminals as lab
from tests.support.model import says

pytestmark = pytest.mark.real


@pytest.fixture
def seat(sandbox, claude, garden):
    sandbox.env["CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION"] = "1"
    claude.model.on("SUGGESTION MODE", says("run the tests"))
    (seat := claude.open(garden)).wait_for("for shortcuts")
    return seat


@pytest.fixture
def send(claude, seat):
    def send(text, **options):
        # After ←, the session that the pane follows gives its status a moment later than the one it left.
        agent = wait_for(lambda: (found := lab.terminals()["seat:0.0"]).state == "idle" and found, "idle", 60)
        prompting.send(agent, text, **options)

    return send


@pytest.mark.parametrize(
    ("keys", "shown", "refusal"),
    [
        (["!"], "shell mode", "already typed"),
        (["delete the", "C-a"], "delete the", "already typed"),
        (["C-o"], "detailed transcript", "does not show the agent's input"),
        (["C-r"], "ilter history", "does not show the agent's input"),
        (["Left"], "a task for a new session", "background|does not show the agent's input"),
    ],
)
def test_nothing_is_typed_unless_the_empty_input_shows(claude, seat, send, keys, shown, refusal):
    send("good morning")
    seat.wait_for("Noted.")
    claude.wait_until("idle")
    for key in keys:
        seat.press(key)
        seat.wait_for(shown)
    with pytest.raises(NotTyped, match=refusal):
        send("touch ran")
    assert "touch ran" not in seat.screen()


def test_each_kind_of_text_is_confirmed(claude, seat, send):
    def deliver(text, heard):
        send(text)
        wait_for(lambda: claude.model.heard(heard), heard)

    deliver("a\ttab, é 漢字 👩‍🌾\nand a second line", "and a second line")
    deliver("a wrapped line " * 40 + "ends here", "ends here")
    deliver("a long one\n" * 9000 + "at last", "at last")
    seat.wait_for("run the tests")
    deliver("over a suggestion, in C:\\", "over a suggestion, in C:\\\\")
    deliver("/tmp/beds is full", "/tmp/beds is full")


def test_commands_are_confirmed_and_none_is_guessed(claude, garden, seat, send):
    send("!touch ran", shell_allowed=True)
    wait_for((garden / "ran").exists)
    with pytest.raises(Unconfirmed, match="Unknown command: /clea"):
        send("/clea")
    send("/rename beds")
    before = lab.terminals()["seat:0.0"].session_id
    send("/clear")
    assert lab.terminals()["seat:0.0"].session_id != before
    send("/model")
    claude.wait_until("waiting")
