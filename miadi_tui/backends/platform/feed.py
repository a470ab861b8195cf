"""Keeps one source's snapshot current, on a thread of its own."""

import threading
from collections.abc import Callable
from typing import Any, Generic, NamedTuple

from miadi_tui.backends.platform.problem import explain
from miadi_tui.backends.platform.source import Need, NotInUse, S, Source
from miadi_tui.backends.platform.watch import Watcher

RETRY_SECONDS = 5


class Reading(NamedTuple, Generic[S]):
    snapshot: S | None = None  # the last good one
    failure: str = ""  # why the snapshot is stale or absent
    unused: str = ""  # the step that starts a system not in use
    partial: bool = False  # from the index, or from a first read that is not over
    unwatched: str = ""  # why changes show late

    @property
    def loaded(self) -> bool:
        return (self.snapshot is not None and not self.partial) or bool(self.failure or self.unused)

    @property
    def needs(self) -> list[Need]:
        return list(self.snapshot.needs) if self.snapshot else []

    @property
    def problems(self) -> list[str]:
        found = [self.failure] if self.failure else list(self.snapshot.problems) if self.snapshot else []
        return [*found, self.unwatched] if self.unwatched else found


def read(source: Source[S], previous: S | None = None) -> Reading[S]:
    try:
        return Reading(source.read(), partial=source.catching_up)
    except NotInUse as unused:
        return Reading(unused=str(unused))
    except Exception as error:  # one source failing leaves the rest working
        return Reading(previous, explain(error))


class Feed(Generic[S]):
    def __init__(self, source: Source[S], publish: Callable[[], Any]) -> None:
        self.source = source
        self.reading: Reading[S] = Reading()
        self._publish = publish
        self.started = self._closed = False
        self._waiting: list[threading.Event] = []
        self._watcher = Watcher(source.written)

    def recall(self) -> None:
        """Show what the index holds, ahead of `start`."""
        try:
            if self.reading.snapshot is None and (snapshot := self.source.recall()) is not None:
                self._set(Reading(snapshot, partial=True))
        except Exception as error:
            self._set(Reading(failure=explain(error)))

    def start(self) -> None:
        self.started = True
        threading.Thread(target=self._run, daemon=True).start()

    def reread(self) -> threading.Event:
        """Set once a read that began after this call is published."""
        self._waiting.append(done := threading.Event())
        self.source.poke()
        return done

    def refresh(self, wait: float = 10) -> None:
        self.reread().wait(wait)

    def close(self) -> None:
        self._closed = True
        self._watcher.close()
        self.source.poke()
        self.source.close()

    def _set(self, reading: Reading[S]) -> None:
        if reading != self.reading:
            self.reading = reading
            self._publish()

    def _run(self) -> None:
        self.recall()  # what a launch could not wait for may be there by now
        begun = False
        while not self._closed:
            self.source.poked.clear()
            served = self._waiting[:]
            try:
                if not begun:
                    self.source.start()
                    begun = True
                    if self._closed:  # meanwhile, so `close` may have missed what this began
                        self.source.close()
                        return
                self._set(read(self.source, self.reading.snapshot)._replace(unwatched=self._watcher.trouble))
                if not self._closed and self._watcher.watch(self.source.watched()):
                    self.source.poke()  # something may have changed before the watch began
            except NotInUse as unused:
                self._set(Reading(unused=str(unused)))
            except Exception as error:
                self._set(Reading(self.reading.snapshot, explain(error)))
            for done in served:
                self._waiting.remove(done)
                done.set()
            period = self.source.period
            self.source.poked.wait(min(period, RETRY_SECONDS) if self.reading.failure else period)
