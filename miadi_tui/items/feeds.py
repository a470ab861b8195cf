"""Loads the screens and keeps their sources running, the one in sight first."""

import gc
import threading
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

from miadi_tui.backends.platform import git
from miadi_tui.backends.platform.feed import Feed
from miadi_tui.items import actions, systems
from miadi_tui.items.kinds import Readings, SystemView, View

FIRST_PAINT_SECONDS = 0.3
LOADING_SECONDS = 20


class Feeds:
    def __init__(self, first: str) -> None:
        self.first = first
        self.views: dict[str, View] = {}
        self.running: dict[str, Feed[Any]] = {}
        self.listeners: list[Callable[[], object]] = []
        self.painted = threading.Event()
        self._loading = threading.Lock()

    @property
    def readings(self) -> Readings:
        return {name: feed.reading for name, feed in list(self.running.items())}

    @property
    def loaded(self) -> bool:
        return all(name in self.running and self.running[name].reading.loaded for name in systems.NAMES)

    def _changed(self) -> None:
        for listener in self.listeners:
            listener()

    def view(self, name: str) -> View:
        """Imports the screen on first use, so never call it on the UI thread."""
        with self._loading:
            if name not in self.views:
                view: View = import_module(f"miadi_tui.items.{name}").view
                if isinstance(view, SystemView):
                    self.running[name] = Feed(view.source(), self._changed)
                self.views[name] = view
            return self.views[name]

    def prepare(self) -> None:
        """Before the terminal is taken over: what the first screen needs for its first rows."""
        spans = self.view(self.first).spans_systems
        self.view(name := systems.QUICKEST if spans else self.first)
        feed = self.running[name]

        def stop_waiting() -> None:
            if feed.reading.snapshot is None or (
                spans and not feed.reading.needs and not feed.source.catching_up
            ):
                self.painted.set()  # no row will come of it

        self.listeners.append(stop_waiting)
        feed.recall()
        if feed.reading.snapshot is None:
            feed.start()

    def start(self) -> None:
        """Call it on a thread of its own."""
        # Threads share one interpreter: whatever starts before the first rows are drawn delays them.
        self.painted.wait(FIRST_PAINT_SECONDS)
        for name in systems.NAMES:
            self.view(name)
            if not self.running[name].started:
                self.running[name].recall()
                self.running[name].start()
        actions.check_remapped_names()

    def settle(self) -> None:
        """Once the sources have loaded, prepare for a long day."""
        changed, deadline = threading.Event(), time.monotonic() + LOADING_SECONDS
        self.listeners.append(changed.set)
        while not self.loaded and changed.wait(deadline - time.monotonic()):
            changed.clear()
        from miadi_tui.widgets import composer, typeset  # noqa: F401 - so their first use is quick

        typeset.markdown_parser()
        gc.collect()
        gc.freeze()  # what is left mostly lasts as long as the console: spare the collector from walking it
        gc.enable()
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)  # glibc keeps what a first read of the chronicle has freed

    def close(self) -> None:
        self.listeners.clear()
        try:
            for feed in list(self.running.values()):
                feed.close()
        finally:
            git.end_running()
