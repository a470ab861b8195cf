"""Answers a session's searches from this host's index, which it brings up to date meanwhile."""

import threading
import time

from miadi_tui.backends.platform import child
from miadi_tui.backends.search import finding, past_sessions
from miadi_tui.items.wire.messages import Find, Found

CURRENT_SECONDS = 20  # after an update has been seen to end
MOST_OF_EACH = 200


class SessionFinder:
    def __init__(self) -> None:
        self._updater: child.Background | None = None
        self._current_until = 0.0
        self._lock = threading.Lock()

    def find(self, find: Find) -> Found:
        with self._lock:
            if self._updater is None and time.monotonic() >= self._current_until:
                self._updater = past_sessions.start_update()
            elif self._updater and self._updater.wait(0.1) is not None:
                self._updater, self._current_until = None, time.monotonic() + CURRENT_SECONDS
            partial = self._updater is not None
        return Found(find.call, tuple(finding.search(find.query, min(find.most, MOST_OF_EACH))), partial)

    def close(self) -> None:
        if updater := self._updater:
            updater.end()
