"""The panes with their titles, where an agent may say what it is at."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.platform import processes, tmux
from miadi_tui.backends.platform.one_read import once_a_read
from miadi_tui.backends.platform.problem import Problem


class Titled(NamedTuple):
    pane: tmux.Pane
    title: str
    group: str


def ask() -> Sequence[Titled]:
    """A problem if no server answers."""
    return [Titled(pane, *more) for pane, more in tmux.panes_with("pane_title", "session_group")]


@once_a_read
def every() -> Sequence[Titled]:
    with suppress(Problem):
        return ask()
    return ()


def holding(pid: int, panes: Sequence[Titled] | None = None) -> Titled | None:
    """By ancestry: a hook's variables may be another pane's."""
    by_pid = {each.pane.pid: each for each in reversed(every() if panes is None else panes)}
    return next((by_pid[each] for each in processes.lineage(pid) if each in by_pid), None)
