"""An agent's pane, as any screen may use it."""

from collections.abc import Sequence

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.terminals import prompting
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import row_of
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


def choose(ui: Dialogue, agents: Sequence[Terminal], title: str) -> Terminal:
    """Asks only when there are several."""
    return ui.choose(title, [(row_of(agent), agent) for agent in agents]) if agents[1:] else agents[0]


def send(ui: Dialogue, agent: Terminal, words: str) -> None:
    """Returns once the agent has the words. It asks first if they would run as a shell command."""
    if command := prompting.runs_in_shell(words):
        why = "Text that starts with ! is no prompt: the agent runs it in a shell, and asks no permission."
        ui.confirm(f"Run a shell command in {agent.address}?", [text(why, "warn"), GAP, text(words)], "run")
    ui.working("Sending…")
    prompting.send(agent, words, shell_allowed=command)


def jump(ui: Dialogue, agent: Terminal) -> str | None:
    if agent.pane is None:
        raise Problem("this agent has no pane")
    return ui.front.jump(agent.pane, risky=agent.state == "waiting")
