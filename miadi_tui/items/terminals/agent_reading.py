"""The keys that choose what an agent's preview shows."""

from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items.actions import Action
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.terminals.agent_item import kind

TIMELINE = Action("timeline", "t")


@kind.action(
    TIMELINE,
    "timeline",
    "Switch between the pane and the session's timeline, names and tokens",
    unless=lambda terminal: "" if terminal.session_id else "this pane has held no session",
)
def toggle_timeline(ui: Dialogue, terminal: Terminal) -> None:
    ui.options.timeline = not ui.options.timeline
