"""Keeps a clone's upstream ref fresh from a thread of its own, so a slow remote holds nothing up."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from miadi_tui.backends.chronicle.clone import Clone
from miadi_tui.backends.platform import git, git_fetch
from miadi_tui.backends.platform.problem import Problem, explain

T = TypeVar("T")
PATIENCE_SECONDS = 8


class Fetcher:
    """`changed` is called after a download, and when fetching starts or stops failing.

    New commits need no call: they show in the folders that `Clone.watched` names.
    """

    def __init__(self, clone: Clone, interval: Callable[[], float], changed: Callable[[], object]) -> None:
        self._clone, self._interval, self._changed = clone, interval, changed
        self._nudged = threading.Event()
        self._closed = False
        self._requested: set[str] = set()
        self.tried = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def nudge(self) -> None:
        """The interval may be shorter now, or objects are missing."""
        self._nudged.set()

    def close(self) -> None:
        self._closed = True
        self._nudged.set()

    def download(self) -> bool:
        """True if there is more to read now. Each object is asked for once a fetch."""
        clone = self._clone
        wanted = sorted(clone.missing.copy() - self._requested)
        if not (wanted and clone.repo and clone.tracked):
            return False
        self._requested.update(wanted)
        try:
            git_fetch.download(clone.repo, clone.tracked, wanted)
        except Problem as problem:
            clone.fetched = clone.fetched._replace(error=str(problem))
            return False
        clone.missing.difference_update(wanted)
        return True

    def _fetch(self, fresher_than: float) -> None:
        clone, before = self._clone, self._clone.fetched
        if not (clone.repo and clone.tracked):
            return
        try:
            fetched = git_fetch.fetch(clone.repo, clone.tracked, fresher_than)
        except (Problem, OSError) as error:
            fetched = git_fetch.Fetched(time.time(), before.succeeded, explain(error))
        if fetched.tried != before.tried:
            clone.fetched, self._requested = fetched, set()
        if self.download() or clone.fetched.error != before.error:
            self._changed()

    def _run(self) -> None:
        while not self._closed:
            self._nudged.clear()
            self._fetch(self._interval() if self.tried.is_set() else 0)
            self.tried.set()
            waited = time.time() - self._clone.fetched.tried if self._clone.tracked else 0
            self._nudged.wait(max(self._interval() - max(waited, 0), 0.05))


def read_fetched(clone: Clone, read: Callable[[Callable[[], None]], T]) -> T:
    """For a command: fetch once while `read` runs. It is given the call that waits for the fetch."""
    clone.locate()
    fetcher = Fetcher(clone, lambda: 3600, lambda: None)

    def wait() -> None:
        if not fetcher.tried.wait(PATIENCE_SECONDS):
            clone.fetched = clone.fetched._replace(error=f"git fetch gave no answer in {PATIENCE_SECONDS} s")
            fetcher.tried.set()

    fetcher.start()
    try:
        found = read(wait)
        while not clone.fetched.error and fetcher.download():
            found = read(wait)
        return found
    finally:
        fetcher.close()
        git.end_running()
