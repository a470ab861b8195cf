"""Signs of what no file watch reports: a killed agent, a pane opened, closed or moved, a server started."""

import time
from collections.abc import Callable, Iterable

from miadi_tui.backends.platform import attention, clock, files, procfs, tmux
from miadi_tui.backends.platform.text import decode

SECONDS = 1.5


def signs(server: tmux.Server | None, pids: Iterable[int]) -> object:
    """Equal for as long as nothing of the kind happens. It starts no program, so it is nearly free."""
    gone = [pid for pid in pids if not procfs.exists(pid)]
    if server is None:
        return files.stamp(tmux.socket()), gone  # each server makes its socket anew
    return procfs.exists(server.pid), procfs.children(server.pid), gone


_TITLE = "#{s/[^A-Za-z0-9 ]//:pane_title}"  # an agent's state may be in it; a spinner's turning is no change
_PLACE = "#{pane_id} #{window_index} #{pane_index} #{session_name} #{@miadi-team} " + _TITLE


class ServerWatch:
    """What only tmux can tell. A server that has slept since it was last asked is not asked again."""

    def __init__(self, looked_at: Callable[[set[str]], object]) -> None:
        self._looked_at = looked_at
        self._wakes: int | None = None
        self._layout = b""

    def layout(self, server: tmux.Server) -> bytes:
        """Changes when a pane is moved or retitled, or its session renamed. Reports looks too."""
        if self._wakes is None or procfs.wakes(server.pid) != self._wakes:
            told = tmux.run(
                "list-panes", "-a", "-F", _PLACE, ";", "list-clients", "-F", f"@{attention.FORMAT}"
            )
            self._layout, *clients = told.removesuffix(b"\n").split(b"\n@")
            self._looked_at(attention.panes_among(decode(b"\n".join(clients)), time.time()))
            self._wakes = clock.until(lambda: procfs.wakes(server.pid), 0.01, 0.002)
        return self._layout
