"""Keeps every system's source running, or reads them all once."""

import gc
import threading
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any

from miadi_tui.backends.platform import git
from miadi_tui.backends.platform.feed import Feed, Reading, read
from miadi_tui.backends.platform.source import Source
from miadi_tui.items.systems import NAMES, SYSTEMS

Readings = Mapping[str, Reading[Any]]  # by the name of their system


def _source(name: str, alone: bool) -> Source[Any]:
    module, _, kind = SYSTEMS[name].source.partition(":")
    source: Source[Any] = getattr(import_module(f"miadi_tui.{module}"), kind)()
    source.alone = alone
    return source


def read_once(*, alone: bool = False) -> Readings:
    """With nothing left running, and no view loaded."""
    sources = [_source(name, alone) for name in SYSTEMS]
    with ThreadPoolExecutor(len(sources)) as pool:
        return dict(zip(SYSTEMS, pool.map(read, sources), strict=True))


def all_loaded(readings: Readings) -> bool:
    return all(name in readings and readings[name].loaded for name in SYSTEMS)


def problems(readings: Readings) -> dict[str, list[str]]:
    """By screen, for those that have any."""
    found: dict[str, list[str]] = {}
    for name, reading in readings.items():
        for problem in reading.problems:
            found.setdefault(SYSTEMS[name].screen, []).append(problem)
    return found


class Feeds:
    def __init__(self, *, alone: bool = False) -> None:
        """With `alone`, no other host is asked."""
        self._alone = alone
        self.running: dict[str, Feed[Any]] = {}
        self.subscribers: list[Callable[[], object]] = []  # each is called on the thread of a changed source
        self._screens: set[str] = set()
        self._loading = threading.Lock()

    @property
    def readings(self) -> Readings:
        return {name: feed.reading for name, feed in list(self.running.items())}

    @property
    def loaded(self) -> bool:
        return all_loaded(self.readings)

    def _changed(self) -> None:
        for subscriber in list(self.subscribers):
            subscriber()

    def load(self, screen: str) -> None:
        """Import a screen's kinds, then its sources. That is slow the first time."""
        with self._loading:
            if screen not in self._screens:
                import_module(f"miadi_tui.items.{screen}")
                for name in (name for name, system in SYSTEMS.items() if system.screen == screen):
                    self.running[name] = Feed(_source(name, self._alone), self._changed)
                self._screens.add(screen)

    def start(self, first: str = NAMES[0]) -> None:
        gc.set_threshold(700)  # Python's usual. With a short command's, days of garbage would pile up.
        for screen in (first, *NAMES):
            self.load(screen)
            for feed in self._of([screen]):
                if not feed.started:
                    feed.recall()
                    feed.start()

    def read_all(self) -> None:
        """In place of `start`: one reading of each source, which then stays as it is."""
        for screen in NAMES:
            self.load(screen)
        for name, reading in read_once(alone=self._alone).items():
            self.running[name].reading = reading

    def wait_until_loaded(self, seconds: float) -> bool:
        changed, deadline = threading.Event(), time.monotonic() + seconds
        self.subscribers.append(changed.set)
        while not self.loaded and changed.wait(deadline - time.monotonic()):
            changed.clear()
        return self.loaded

    def refresh(self, screens: Collection[str], seconds: float = 10) -> None:
        """Return once their sources have been read anew, or after that long."""
        deadline = time.monotonic() + seconds
        for done in [feed.reread() for feed in self._of(screens)]:
            done.wait(deadline - time.monotonic())

    def _of(self, screens: Collection[str]) -> list[Feed[Any]]:
        return [feed for name, feed in list(self.running.items()) if SYSTEMS[name].screen in screens]

    def close(self) -> None:
        self.subscribers.clear()
        try:
            for feed in list(self.running.values()):
                feed.close()
        finally:
            git.end_running()
