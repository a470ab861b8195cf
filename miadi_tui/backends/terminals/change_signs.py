"""Signs of what no file watch reports: a killed agent, a pane opened or closed, a server started."""

import os
from collections.abc import Iterable

from miadi_tui.backends.platform import files, procfs, tmux

SECONDS = 1.5


def _gone(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def signs(server: tmux.Server | None, pids: Iterable[int]) -> object:
    """Equal for as long as nothing of the kind happens. It starts no program, so it is nearly free."""
    if server is None:
        return files.stamp(tmux.socket())  # each server makes its socket anew
    return _gone(server.pid), procfs.children(server.pid), list(filter(_gone, pids))
