"""A console keeps the search index current, so a search need not wait, and talk is kept without one."""

import os
import threading
import time
from contextlib import suppress

from miadi_tui.backends.agents import capture_paths, registry
from miadi_tui.backends.chronicle import replies
from miadi_tui.backends.network import message_log
from miadi_tui.backends.platform import child, files
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.watch import Watcher
from miadi_tui.backends.search import past_sessions, search_index
from miadi_tui.items.feeds import Feeds

LEAST_REST = 5.0  # also before the first update, which would slow the launch
REST_RATIO, LONGEST_REST = 40, 300  # however busy the agents, updates take a small part of a core
MID_TURN_RATIO = 150  # in place of that, while all that is new is the work of agents that are still at it
UNWATCHED_SECONDS = 1800
WATCHED_SESSIONS = 100
_WATCHED_CORPORA = ("sessions", "replies")
_SYSTEMS = ("takes", "diary", "terminals")


def _watched() -> set[str]:
    """Where the latest sessions are written, and where new ones appear."""
    folders = {capture_paths.root(), replies.folder()}
    for session in past_sessions.latest(WATCHED_SESSIONS):
        folders.add(os.path.join(capture_paths.root(), session.session_id))
        if folder := os.path.dirname(session.transcript):
            folders |= {folder, os.path.dirname(folder)}
    if not any(folder.startswith(registry.DEFAULT.config()) for folder in folders):
        folders.add(registry.DEFAULT.config())
    return set(filter(os.path.isdir, folders))


class IndexUpkeep:
    def __init__(self, feeds: Feeds) -> None:
        self._feeds, self._closed = feeds, False
        self._due, self._marking = threading.Event(), threading.Lock()
        self._behind = threading.Event()  # due, and a search from the shell would have to wait for it
        self._busy: list[str] = []  # the sessions that are in the middle of a turn
        self._updater: child.Background | None = None
        self._basis: dict[str, object] = {}
        self._changed_corpora: set[str] = set()
        self._being_read: set[str] = set()
        self._complete, self._all_read_at = False, 0.0

    def start(self) -> None:
        self._mark()
        self._feeds.subscribers.append(self._compare)
        threading.Thread(target=self._run, daemon=True).start()

    def close(self) -> None:
        self._closed = True
        if self._updater:
            self._updater.end()

    def _compare(self) -> None:
        readings = self._feeds.readings
        takes, diary, panes = (getattr(readings.get(name), "snapshot", None) for name in _SYSTEMS)
        agents = [each for each in panes.terminals if each.session_id] if panes else []
        self._busy = [each.session_id for each in agents if each.state == "busy"]
        turns = [
            (each.session_id, each.turn.prompted_at, None if each.state == "busy" else each.turn.at)
            for each in agents
        ]
        with suppress(OSError, Problem):
            stamp, before = message_log.stamp(), self._basis
            self._basis = {
                "takes": takes and takes.takes,
                "diary": diary,
                "sessions": turns,
                "messages": stamp,
            }
            self._changed(*(corpus for corpus, now in self._basis.items() if now != before.get(corpus)))

    def _written(self, paths: set[str]) -> None:
        """Some agent is nearly always at work, so no search waits for a turn that is not over."""
        self._due.set()
        if not all(any(session in path for session in self._busy) for path in paths):
            self._changed(*_WATCHED_CORPORA)

    def _changed(self, *corpora: str) -> None:
        with self._marking:
            if self._changed_corpora.issuperset(corpora):
                return
            self._changed_corpora.update(corpora)
            self._behind.set()
            self._due.set()
        self._mark()

    def _mark(self) -> None:
        with self._marking, suppress(OSError, Problem):
            if self._complete:
                behind = " ".join(sorted(self._changed_corpora | self._being_read))
                files.write(search_index.upkeep_mark(), behind or "current", sync=False)
            else:
                files.remove(search_index.upkeep_mark())

    def _update(self, watcher: Watcher) -> None:
        with suppress(Exception):  # a damaged index is about to be made again
            watcher.watch(_watched())
        with self._marking:
            self._behind.clear()
            self._due.clear()
            self._being_read, self._changed_corpora = self._changed_corpora, set()
        only = {*self._being_read, *_WATCHED_CORPORA}
        if not self._complete or time.monotonic() - self._all_read_at > UNWATCHED_SECONDS:
            only, self._all_read_at = set(), time.monotonic()
        self._updater = past_sessions.start_update(only)
        while (code := self._updater.wait(UNWATCHED_SECONDS)) is None:
            pass
        if watcher.watch(_watched()):
            self._changed(*_WATCHED_CORPORA)  # something may have changed before the watch began
        self._complete = code == 0

    def _run(self) -> None:
        watcher = Watcher(self._written)
        time.sleep(LEAST_REST)
        while not self._closed:
            began = time.monotonic()
            try:
                self._update(watcher)
            except Exception:  # a search then updates the index itself, and reports what is wrong
                self._complete = False
            self._updater, self._being_read = None, set()
            self._mark()
            took = time.monotonic() - began
            time.sleep(min(max(LEAST_REST, REST_RATIO * took), LONGEST_REST))
            self._due.wait(UNWATCHED_SECONDS)
            self._behind.wait(began + min(MID_TURN_RATIO * took, LONGEST_REST) - time.monotonic())
