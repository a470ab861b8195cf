"""How much has changed in each agent's folder. git is slow, so it is asked on a thread of its own."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from miadi_tui.backends.platform import files, git, git_changes
from miadi_tui.backends.platform.git_changes import Diffstat
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.terminals.terminal_records import Terminal

REST_SECONDS = 2  # between rounds, however busy the agents are
MID_TURN_RATIO = 200  # of rest to work, for the folders of agents that are still at it
MANY_FOLDERS = 8


@lru_cache(maxsize=1024)
def _repo(folder: str) -> git.Repo | None:
    with suppress(Problem, OSError):
        return git.discover(folder)
    return None


def _counted_together(folders: Iterable[str]) -> dict[str, Diffstat]:
    """git reads a whole index for each folder, so many in one repository are counted at once."""
    by_repo: dict[git.Repo | None, list[str]] = {}
    for folder in folders:
        by_repo.setdefault(_repo(folder), []).append(folder)
    found: dict[str, Diffstat] = {}
    for repo, inside in by_repo.items():
        if repo and len(inside) >= MANY_FOLDERS:
            with suppress(Problem, OSError):
                found |= git_changes.diffstats(repo, inside)
    return found


def _basis(folder: str, agents: Sequence[Terminal]) -> tuple[object, object]:
    """What calls for a count at once, and what can wait."""
    stopped = [(each.state, each.turn.at) for each in agents if each.state != "busy"]
    committed = files.stamp(f"{repo.git_dir}/index") if (repo := _repo(folder)) else None
    return (stopped, committed), [(each.turn.at, each.turn.tool) for each in agents]


class FolderChanges:
    """A folder is counted again once an agent in it has moved on, or its index has changed."""

    def __init__(self, changed: Callable[[], object], closed: threading.Event) -> None:
        self._changed, self._closed = changed, closed
        self._wanted: dict[str, list[Terminal]] = {}
        self._found: dict[str, tuple[tuple[int, int], str]] = {}
        self._due = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def close(self) -> None:
        self._due.set()

    def told(self, terminals: Sequence[Terminal]) -> list[Terminal]:
        """With the latest counts. New ones are made meanwhile."""
        wanted: dict[str, list[Terminal]] = {}
        for each in terminals:
            if each.live and each.cwd:
                wanted.setdefault(each.cwd, []).append(each)
        self._wanted = wanted
        self._due.set()
        return [
            each._replace(changed=found[0], branch=found[1])
            if each.live and (found := self._found.get(each.cwd))
            else each
            for each in terminals
        ]

    def _count(self, folder: str, known: Diffstat | None) -> None:
        before, found = self._found.get(folder), None
        with suppress(Problem, OSError):  # the agent's own changes page says why
            if stat := known or git_changes.diffstat(folder):
                lines = sum(each.added for each in stat.files), sum(each.removed for each in stat.files)
                found = self._found[folder] = lines, stat.branch
        if found is None:
            self._found.pop(folder, None)
        if found != before:
            self._changed()

    def _count_all(self, folders: set[str]) -> None:
        known = _counted_together(folders)
        for folder in folders:
            if not self._closed.is_set():
                self._count(folder, known.get(folder))

    def _run(self) -> None:
        counted: dict[str, tuple[object, object]] = {}
        resting_until = 0.0
        # The rest comes first, so that counting never competes with drawing the change that called for it.
        while self._due.wait() and not self._closed.wait(REST_SECONDS / 10):
            self._due.clear()
            bases = {folder: _basis(folder, agents) for folder, agents in self._wanted.items()}
            urgent = {each for each in bases if each not in counted or counted[each][0] != bases[each][0]}
            self._count_all(urgent)
            counted = {each: bases[each] if each in urgent else counted[each] for each in bases}
            if (began := time.monotonic()) > resting_until:
                self._count_all({each for each in bases if counted[each] != bases[each]})
                counted, resting_until = bases, began + MID_TURN_RATIO * (time.monotonic() - began)
            self._closed.wait(REST_SECONDS)
