"""`await`: wait for unheard takes, and hand them to one agent."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.agents.claude import own_agent
from miadi_tui.backends.chronicle import heard_state, listener_presence, listener_records
from miadi_tui.backends.chronicle.episode_reader import EpisodeReader
from miadi_tui.backends.chronicle.listener_records import Listener
from miadi_tui.backends.chronicle.settings import state_dir
from miadi_tui.backends.chronicle.take import WORK_TREE, Take
from miadi_tui.backends.platform import clock, git
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.watch import Watcher
from miadi_tui.backends.takes import heard_marks, kit_listeners
from miadi_tui.backends.takes.fetcher import Fetcher

BRISK_SECONDS, QUIET_SECONDS = 2, 20
CONVERSATION_SECONDS = 5 * 60
FIRST_FETCH_SECONDS = 2
RECHECK_SECONDS = 20
POLL_SECONDS = 0.25  # for what no watch shows: a rival that dies with its claim
WATCHED_TAKES = 100
AGENT_GONE = 143


class ListenOptions(NamedTuple):
    fetch: bool = True
    interval: float | None = None
    timeout: float = 0


def pace(quiet: float, listening: float) -> float:
    """Seconds between fetches. Brisk during a conversation, and for a moment after starting to listen."""
    eased = QUIET_SECONDS * (quiet - CONVERSATION_SECONDS) / CONVERSATION_SECONDS
    return min(max(min(eased, listening / 2), BRISK_SECONDS), QUIET_SECONDS)


class Listening:
    def __init__(self, reader: EpisodeReader, options: ListenOptions, warn: Callable[[str], None]) -> None:
        self._reader, self._options, self._warn = reader, options, warn
        self._episode = reader.episode.name
        self._began, self._last_spoken, self._announced = time.time(), 0.0, 0.0
        self._warned = False
        self._recheck = min(options.interval or RECHECK_SECONDS, RECHECK_SECONDS)
        self._state_dir, self._state_file = state_dir(), heard_state.path(self._episode)
        self._poked = threading.Event()
        self._watcher = Watcher(self._changed)
        self._fetcher = Fetcher(reader.clone, self._interval, self._poked.set)
        self._agent = own_agent.process()

    def _changed(self, paths: set[str]) -> None:
        if any(os.path.dirname(path) != self._state_dir or path == self._state_file for path in paths):
            self._poked.set()

    def _interval(self) -> float:
        now = time.time()
        return self._options.interval or pace(now - self._last_spoken, now - self._began)

    def run(self, deliver: Callable[[list[Take]], None]) -> bool:
        """False at the timeout. The takes count as delivered only once `deliver` has returned."""
        deadline = time.monotonic() + (self._options.timeout or float("inf"))
        kit_listeners.refuse_beside(self._episode)
        me = listener_records.register(self._reader.episode.path, own_agent.session_id())
        try:
            if self._options.fetch:
                self._reader.clone.locate()
                self._fetcher.start()
                self._fetcher.tried.wait(min(FIRST_FETCH_SECONDS, deadline - time.monotonic()))
            if takes := self._wait(me, deadline):
                deliver(takes)
                heard_marks.confirm(self._reader, takes)
                with suppress(OSError):
                    listener_presence.note_wake(self._episode, [take.name for take in takes])
            else:
                listener_records.forget(me)
            return bool(takes)
        finally:
            self._watcher.close()
            self._fetcher.close()
            git.end_running()
            with suppress(OSError, Problem):
                listener_presence.note_leaving(self._episode, me)

    def _wait(self, me: Listener, deadline: float) -> list[Take]:
        while True:
            self._poked.clear()
            claimed, takes = self._look()
            if claimed:
                return claimed
            self._settle(takes)
            if time.monotonic() >= deadline:
                return []
            if self._watcher.watch(self._watched(takes)):
                self._poked.set()  # something may have changed before the watch began
            elif time.time() - self._announced > self._recheck / 2:
                listener_presence.note_listening(self._episode, me)
                self._announced = time.time()
            poll = any(take.state == "unheard" for take in takes)
            self._poked.wait(min(deadline - time.monotonic(), POLL_SECONDS if poll else self._recheck))

    def _look(self) -> tuple[list[Take], list[Take]]:
        reader = self._reader
        if self._agent and not self._agent.alive:
            raise Problem("the session that was listening has ended", exit_code=AGENT_GONE)
        if not reader.episode.is_local:
            raise Problem(f"{reader.episode.path} has been moved or removed", "Listen again.", exit_code=2)
        kit_listeners.refuse_beside(self._episode)  # one may have started since
        reader.clone.refresh()
        reader.scan(reader.index.work_tree())
        return heard_marks.claim(reader, self._agent)

    def _settle(self, takes: Sequence[Take]) -> None:
        """What can wait until no take does."""
        reader = self._reader
        reader.index.save()
        reader.clone.release()
        warnings = [*reader.warnings, *filter(None, [self._watcher.trouble])]
        if warnings and not self._warned:  # once a failure, however git words it each time
            self._warn(" ".join(warnings))
        self._warned = bool(warnings)
        moments = [
            *(take.when for take in takes),
            *(wake.at for wake in reader.heard().wakes.values()),
            *(clock.parse(reply.at) or 0 for reply in reader.replies()[-1:]),
        ]
        self._last_spoken = max((when for when in moments if when < time.time() + 60), default=0)
        self._fetcher.nudge()

    def _watched(self, takes: Sequence[Take]) -> list[str]:
        captures = self._reader.episode.captures
        local = [take for take in takes if take.source == WORK_TREE]
        waiting = [take for take in local if take.state == "waiting"]
        folders = [f"{captures}/{take.name}" for take in (*local[-WATCHED_TAKES:], *waiting[-WATCHED_TAKES:])]
        return [captures, self._state_dir, *folders, *self._reader.clone.watched()]
