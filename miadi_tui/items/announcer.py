"""Keeps `status` current, and announces what newly awaits the user, whatever screen is in sight."""

import threading
import time
from collections.abc import Callable

from miadi_tui.backends.platform import console_settings, published_counts, tmux, tmux_status
from miadi_tui.backends.platform.problem import explain
from miadi_tui.items import notices
from miadi_tui.items.feeds import Feeds
from miadi_tui.items.news import SETTLE_SECONDS, News
from miadi_tui.items.queue import queue_of

RETRY_SECONDS = 2


class Announcer:
    def __init__(
        self, feeds: Feeds, opened: float, ring: Callable[[], object], complain: Callable[[str], object]
    ) -> None:
        self._feeds, self._news, self._ring, self._complain = feeds, News(opened), ring, complain
        self._counts: dict[str, int] | None = None
        self._changed = {job: threading.Event() for job in (self._publish, self._announce)}

    def start(self) -> None:
        for job, changed in self._changed.items():
            changed.set()
            self._feeds.subscribers.append(changed.set)
            threading.Thread(target=self._repeat, args=(job, changed), daemon=True).start()

    def _repeat(self, job: Callable[[], float | None], changed: threading.Event) -> None:
        """Run `job` at each change, or after the seconds that it returns."""
        seconds, complaint = None, ""
        while True:
            changed.wait(seconds)
            changed.clear()
            try:
                seconds, complaint = job(), ""
            except Exception as error:
                if complaint != (complaint := explain(error)):
                    self._complain(complaint)
                seconds = RETRY_SECONDS

    def _publish(self) -> None:
        if self._feeds.loaded:
            counts = queue_of(self._feeds.readings).counts
            if counts != self._counts:
                self._counts = None  # until they are written
                published_counts.publish(counts)
                self._counts = counts
                if tmux.inside():
                    tmux_status.refresh()

    def _announce(self) -> float | None:
        if new := self._news.settled(self._feeds.readings, time.time()):
            ours = notices.claim([need.key for need in new])
            if ours and console_settings.BELL():
                self._ring()
            if ours:
                notices.send([notices.of(need) for need in new if need.key in ours])
        return SETTLE_SECONDS if self._news.settling else None
