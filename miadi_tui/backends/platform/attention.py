"""Which tmux panes the user is looking at. Hooks import this: keep its imports light."""

import time

from miadi_tui.backends.platform import child
from miadi_tui.backends.platform.problem import Problem

AWAY_SECONDS = 300  # a client stays attached when its user walks off
POPUPS = "@miadi-popups"  # a tmux option: `<pid>` for each client whose pane is behind the console's popup
_FORMAT = (
    f"#{{pane_id}} #{{client_activity}} #{{?#{{m:*<#{{client_pid}}>*,#{{{POPUPS}}}}},,#{{client_flags}}}}"
)


def panes_among(clients: str, now: float) -> set[str]:
    found = set()
    for line in clients.splitlines():
        pane, active, flags = [*line.split(" "), "", ""][:3]
        if active.isdecimal() and now - int(active) < AWAY_SECONDS and "focused" in flags.split(","):
            found.add(pane)
    return found


def panes(socket: str) -> set[str]:
    """The active pane of each client that has the focus and was used lately. None if tmux does not tell."""
    try:
        ran = child.ask(["tmux", "-N", "-S", socket, "list-clients", "-F", _FORMAT], seconds=1)
    except (OSError, Problem):
        return set()
    return panes_among(ran.output, time.time())
