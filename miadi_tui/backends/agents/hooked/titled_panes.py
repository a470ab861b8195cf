"""The panes with their titles, where an agent may say what it is at."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.platform import processes, tmux
from miadi_tui.backends.platform.problem import Problem

_FRESH = 0.04  # seconds: one read of many agents asks tmux once


class Titled(NamedTuple):
    pane: tmux.Pane
    title: str
    group: str


_latest: tuple[float, str, Sequence[Titled]] = (0, "", ())


def ask() -> Sequence[Titled]:
    """A problem if no server answers."""
    return [Titled(pane, *more) for pane, more in tmux.panes_with("pane_title", "session_group")]


def every() -> Sequence[Titled]:
    global _latest
    at, socket, found = _latest
    if time.monotonic() - at > _FRESH or socket != tmux.socket():
        found = ()
        with suppress(Problem):
            found = ask()
        _latest = time.monotonic(), tmux.socket(), found
    return found


def holding(pid: int, panes: Sequence[Titled] | None = None) -> Titled | None:
    """By ancestry: a hook's variables may be another pane's."""
    by_pid = {each.pane.pid: each for each in reversed(every() if panes is None else panes)}
    return next((by_pid[each] for each in processes.lineage(pid) if each in by_pid), None)
