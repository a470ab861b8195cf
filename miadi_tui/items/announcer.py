"""Keeps `status` current, and announces what newly awaits the person, whatever screen is in sight."""

import threading
import time
from collections.abc import Callable

from miadi_tui.backends.platform import console_settings, published_counts
from miadi_tui.backends.platform.problem import explain
from miadi_tui.backends.platform.source import Need
from miadi_tui.items import notices
from miadi_tui.items.feeds import Feeds
from miadi_tui.items.kinds import kind_of
from miadi_tui.items.queue import queue_of

SETTLE_SECONDS = 0.4  # an agent starts waiting a moment before its request arrives: that is one notice
BACKLOG_SECONDS = 5


class Announcer:
    def __init__(
        self, feeds: Feeds, opened: float, ring: Callable[[], object], complain: Callable[[str], object]
    ) -> None:
        self._feeds, self._opened, self._ring, self._complain = feeds, opened, ring, complain
        self._known: set[str] = set()
        self._loaded: set[str] = set()
        self._counts: dict[str, int] | None = None
        self._changed = {job: threading.Event() for job in (self._publish, self._announce)}

    def start(self) -> None:
        for job, changed in self._changed.items():
            changed.set()
            self._feeds.subscribers.append(changed.set)
            threading.Thread(target=self._repeat, args=(job, changed), daemon=True).start()

    def _repeat(self, job: Callable[[], None], changed: threading.Event) -> None:
        while changed.wait():
            changed.clear()
            try:
                job()
            except Exception as error:
                self._complain(explain(error))

    def _publish(self) -> None:
        if self._feeds.loaded:
            counts = queue_of(self._feeds.readings).counts
            if counts != self._counts:
                published_counts.publish(counts)
                self._counts = counts

    def _announce(self) -> None:
        time.sleep(SETTLE_SECONDS)
        readings = self._feeds.readings
        # What was there before the console opened is in sight already, however slowly it loads.
        loading = time.time() < self._opened + BACKLOG_SECONDS
        backlog = {
            need.key
            for name, reading in readings.items()
            for need in reading.needs
            if (loading or name not in self._loaded) and need.since < self._opened
        }
        self._loaded |= {name for name, reading in readings.items() if reading.loaded}
        waiting = {need.key: need for need in queue_of(readings).waiting}
        new = [key for key in waiting if key not in self._known and key not in backlog]
        self._known = set(waiting)
        if new and (ours := notices.claim(new)):
            if console_settings.BELL():
                self._ring()
            notices.send([_notice(waiting[key]) for key in new if key in ours])


def _notice(need: Need) -> notices.Notice:
    row = kind_of(need.item).row(need.item)
    return notices.Notice(need.kind, f"{need.why} · {row.label}" if row.label else need.why, row.text)
