"""An agent's pane, as any screen may use it."""

from collections.abc import Sequence

from miadi_tui.backends.platform import tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.terminals import prompting
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import kind_of
from miadi_tui.items.preview import GAP, text
from miadi_tui.items.viewer import Viewer


def _live(ui: Viewer) -> list[Terminal]:
    snapshot = ui.snapshot(TerminalsSource)
    return [terminal for terminal in snapshot.terminals if terminal.live] if snapshot else []


def in_episode(ui: Viewer, episode: str) -> list[Terminal]:
    """The agents at work in an episode, by its folder's name: idle ones first."""
    found = [terminal for terminal in _live(ui) if terminal.episode == episode]
    return sorted(found, key=lambda terminal: terminal.state != "idle")


def of_process(ui: Viewer, pid: int) -> Terminal | None:
    return next((terminal for terminal in _live(ui) if terminal.pid == pid), None)


def of_session(ui: Viewer, session_id: str) -> Terminal | None:
    return next(
        (terminal for terminal in _live(ui) if session_id and terminal.session_id == session_id), None
    )


def choose(ui: Dialogue, seats: Sequence[Terminal], title: str) -> Terminal:
    """Asks only when there are several."""
    return ui.choose(title, [(kind_of(seat).row(seat), seat) for seat in seats]) if seats[1:] else seats[0]


def send(ui: Dialogue, seat: Terminal, words: str) -> None:
    """Returns once the agent has the words. It asks first if they would run as a shell command."""
    if command := prompting.runs_in_shell(words):
        why = "Text that starts with ! is no prompt: the agent runs it in a shell, and asks no permission."
        ui.confirm(f"Run a shell command in {seat.address}?", [text(why, "warn"), GAP, text(words)], "run")
    ui.working("Sending…")
    prompting.send(seat, words, shell_allowed=command)


def jump(ui: Dialogue, target: Terminal | tmux.Pane) -> str | None:
    pane = target.pane if isinstance(target, Terminal) else target
    if pane is None:
        raise Problem("this agent has no pane")
    return ui.front.jump(pane, risky=isinstance(target, Terminal) and target.state == "waiting")
