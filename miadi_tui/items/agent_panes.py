"""An agent's pane, as any screen may use it."""

import os
import subprocess
from collections.abc import Sequence

from miadi_tui.backends.platform import tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.terminals import prompting
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items.kinds import kind_of
from miadi_tui.items.preview import GAP, text
from miadi_tui.screens.ui import Ui


def _live(ui: Ui) -> list[Terminal]:
    snapshot = ui.snapshot(TerminalsSource)
    return [terminal for terminal in snapshot.terminals if terminal.live] if snapshot else []


def in_episode(ui: Ui, episode: str) -> list[Terminal]:
    """The agents at work in an episode, by its folder's name: idle ones first."""
    found = [terminal for terminal in _live(ui) if terminal.episode == episode]
    return sorted(found, key=lambda terminal: terminal.state != "idle")


def of_process(ui: Ui, pid: int) -> Terminal | None:
    return next((terminal for terminal in _live(ui) if terminal.pid == pid), None)


def of_session(ui: Ui, session_id: str) -> Terminal | None:
    return next(
        (terminal for terminal in _live(ui) if session_id and terminal.session_id == session_id), None
    )


def choose(ui: Ui, seats: Sequence[Terminal], title: str) -> Terminal:
    """Asks only when there are several."""
    return ui.choose(title, [(kind_of(seat).row(seat), seat) for seat in seats]) if seats[1:] else seats[0]


def send(ui: Ui, seat: Terminal, words: str) -> None:
    """Returns once the agent has the words. It asks first if they would run as a shell command."""
    if command := prompting.runs_in_shell(words):
        why = "Text that starts with ! is no prompt: the agent runs it in a shell, and asks no permission."
        ui.confirm(f"Run a shell command in {seat.address}?", [text(why, "warn"), GAP, text(words)], "run")
    ui.working("Sending…")
    prompting.send(seat, words, shell_allowed=command)


def jump(ui: Ui, target: Terminal | tmux.Pane) -> str | None:
    """A console in a popup then closes. One outside tmux attaches, and comes back on detach."""
    pane = target.pane if isinstance(target, Terminal) else target
    if pane is None:
        raise Problem("this agent has no pane")
    ui.leave(risky=isinstance(target, Terminal) and target.state == "waiting")
    if not tmux.inside():
        _attach(ui, tmux.fresh(pane))
        return None
    tmux.jump(pane)
    if tmux.in_popup():
        ui.call(ui.board.app.exit)
    return None if pane.pane_id != os.environ.get("TMUX_PANE") else "That is this pane."


def _attach(ui: Ui, pane: tmux.Pane) -> None:
    def attach() -> str:
        with ui.board.app.suspend():
            try:
                return subprocess.run(tmux.attach_command(pane), stderr=subprocess.PIPE, text=True).stderr
            except OSError as error:  # raised inside `suspend`, it would leave the console suspended
                return str(error)

    tmux.select(pane)
    if complaint := ui.call(attach):
        raise Problem(f"tmux: {complaint.strip()}")


def open_agent(folder: str, *arguments: str, name: str = "") -> tmux.Pane:
    """Claude Code with these arguments, in a new window."""
    return prompting.open_agent(folder, arguments, name)
