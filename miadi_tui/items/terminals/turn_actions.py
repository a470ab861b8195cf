"""What the keys do about a turn that has ended."""

from miadi_tui.backends.platform.text import count
from miadi_tui.backends.restore import interruptions
from miadi_tui.backends.terminals import seen_marks
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items import actions, agent_panes
from miadi_tui.items.actions import Action
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.terminals.agent_item import kind

CONTINUE = Action("continue", "c", abrupt=True)


def _not_stopped(terminal: Terminal) -> str:
    stopped = terminal.turn.outcome in ("error", "interrupted") and terminal.state != "busy"
    return agent_panes.unwritable(terminal) if stopped else "this agent has not stopped short"


@kind.batch(
    CONTINUE, "continue", "Tell this stopped agent to continue, or those selected", unless=_not_stopped
)
def carry_on(ui: Dialogue, terminals: list[Terminal]) -> str:
    told: dict[str, list[Terminal]] = {}
    for terminal in terminals:
        cut_off = terminal.turn.last_message if terminal.turn.outcome == "interrupted" else ""
        told.setdefault(interruptions.continuation(cut_off), []).append(terminal)
    return " ".join(agent_panes.write(ui, agents, words) for words, agents in told.items())


@kind.batch(
    actions.MARK,
    "seen",
    "Mark its turn as seen",
    unless=lambda terminal: "" if terminal.unseen else "it has nothing that you have not seen",
)
def mark_seen(ui: Dialogue, terminals: list[Terminal]) -> str:
    def undo() -> str:
        seen_marks.mark(terminals, seen=False)
        return "Back in the queue."

    seen_marks.mark(terminals)
    ui.undoable("terminals", undo)
    return actions.hinted(
        f"Marked {count(len(terminals), 'turn')} as seen.", f"{actions.UNDO.key} undoes it."
    )
