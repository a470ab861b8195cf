"""Which tmux panes the user is looking at. Hooks import this: keep its imports light."""

import time

from miadi_tui.backends.platform import child
from miadi_tui.backends.platform.problem import Problem

AWAY_SECONDS = 300  # a client stays attached when its user walks off
KEYBOARD_SECONDS = 120  # shorter, since an agent waits for as long as a push is held
POPUPS = "@miadi-popups"  # a tmux option: `<pid>` for each client whose pane is behind the console's popup
FORMAT = (
    f"#{{pane_id}} #{{client_activity}} #{{?#{{m:*<#{{client_pid}}>*,#{{{POPUPS}}}}},,#{{client_flags}}}}"
)


def panes_among(clients: str, now: float, seconds: float = AWAY_SECONDS) -> set[str]:
    found = set()
    for line in clients.splitlines():
        pane, active, flags = [*line.split(" "), "", ""][:3]
        if active.isdecimal() and now - int(active) < seconds and "focused" in flags.split(","):
            found.add(pane)
    return found


def _clients(socket: str, form: str) -> str:
    try:
        return child.ask(["tmux", "-N", "-S", socket, "list-clients", "-F", form], seconds=1).output
    except (OSError, Problem):
        return ""


def panes(socket: str) -> set[str]:
    """The active pane of each client that has the focus and was used lately. None if tmux does not tell."""
    return panes_among(_clients(socket, FORMAT), time.time())


def at_keyboard(socket: str) -> bool:
    """Whether the user is in tmux now, be it in a pane or in a popup."""
    clients = _clients(socket, "#{pane_id} #{client_activity} #{client_flags}")
    return bool(panes_among(clients, time.time(), KEYBOARD_SECONDS))
