"""An agent as an item. The modules that give it actions import `kind` from here."""

from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items.kinds import Kind
from miadi_tui.items.terminals import agent_preview, agent_row

kind = Kind(
    Terminal,
    "terminals",
    row=agent_row.row,
    preview=agent_preview.preview_of,
    words=lambda terminal: f"{terminal.address} {terminal.episode} {terminal.cwd} {terminal.session_id}",
    copy=agent_preview.copy_of,
    live=True,
)
