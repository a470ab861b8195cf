"""The preview that every screen shares. Previews are built and typeset off the UI thread."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import copy_context
from itertools import islice
from typing import NamedTuple

from textual.geometry import Size

from miadi_tui.backends.platform.problem import explain
from miadi_tui.items.preview import Preview, text
from miadi_tui.widgets.latest import Latest
from miadi_tui.widgets.panel import Line, Panel
from miadi_tui.widgets.typeset import typeset

_SLOW = 0.15  # after this long, the last item's text gives way rather than pass for the new one's
_LIVE_FASTEST, _LIVE_SLOWEST = 0.5, 4.0


class _Page(NamedTuple):
    about: str
    preview: Preview
    size: Size
    lines: list[Line]
    rest: Iterator[Line]


class PreviewPanel(Panel):
    margin = 1

    def __init__(self, shown: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self._tell_shown = shown
        self._page = self._newest = _Page("", Preview("", ()), Size(), [], iter(()))
        self._about = ""
        self._build: Callable[[], Preview] = lambda: Preview("", ())
        self._built: object = None
        self._top = 0
        self._worker = Latest()
        self._live = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._shown_at = 0.0
        self.caught_up = asyncio.Event()  # it shows the item last asked for
        self.caught_up.set()

    @property
    def shown(self) -> Preview:
        return self._page.preview

    def shown_since(self, about: str) -> float | None:
        """When `about` reached the screen, on the monotonic clock; None if it is not there."""
        return self._shown_at if self._page.about == about else None

    @property
    def seen_whole(self) -> bool:
        return len(self._page.lines) <= self._top + self.inner.height

    def show(self, about: str, build: Callable[[], Preview], *, live: bool = False) -> None:
        """Show what `build` returns. The scroll position is kept while `about` stays the same."""
        if about != self._about:
            self._top, self._live = 0, _LIVE_FASTEST
        self._about, self._build = about, build
        self._live = (self._live or _LIVE_FASTEST) if live else 0
        self._request(rebuild=True)

    def move(self, lines: int) -> None:
        self._top = max(0, self._top + lines)
        self._request(rebuild=False)

    def on_resize(self) -> None:
        self._request(rebuild=True)

    def _later(self, seconds: float, callback: Callable[[], object]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, callback)

    def _request(self, rebuild: bool) -> None:
        about, build, size, loop = self._about, self._build, self.inner, asyncio.get_running_loop()
        wanted, context = self._top + size.height + 1, copy_context()
        if not size.width:
            return

        def prepare() -> None:
            try:
                page = self._newest
                preview = (
                    build() if rebuild or page.about != about or build is not self._built else page.preview
                )
                self._built = build
                if page[:3] != (about, preview, size):
                    page = _Page(about, preview, size, [], typeset(preview.blocks, *size))
                page.lines.extend(list(islice(page.rest, max(0, wanted - len(page.lines)))))
            except Exception as error:
                failed = Preview("cannot be shown", [text(explain(error), "bad")])
                page = _Page(about, failed, size, list(typeset(failed.blocks, *size)), iter(()))
            self._newest = page
            with suppress(RuntimeError):  # the console has closed
                loop.call_soon_threadsafe(self._arrived, page, wanted, context=context)

        self._worker.submit(prepare)
        if about != self._page.about:
            self.caught_up.clear()
            self._later(_SLOW, self._clear)

    def _clear(self) -> None:
        self._page = _Page("", Preview("…", ()), self.inner, [], iter(()))
        self.redraw()

    def _arrived(self, page: _Page, wanted: int) -> None:
        if page.about != self._about or not self.is_attached:
            return
        if page.about != self._page.about:
            self._shown_at = time.monotonic()
        if self._timer:
            self._timer.cancel()
        if self._live:  # a still picture is looked at less and less often
            self._live = min(self._live * 1.5, _LIVE_SLOWEST) if page is self._page else _LIVE_FASTEST
            self._later(self._live, lambda: self._request(rebuild=True))
        self._page = page
        if len(page.lines) < wanted:
            self._top = max(0, min(self._top, len(page.lines) - self.inner.height))
        self.redraw()
        self._tell_shown()
        self.caught_up.set()

    def body(self) -> tuple[str, list[Line], str]:
        lines, end = self._page.lines, self._top + self.inner.height
        arrows = ("↑" if self._top else "") + ("↓" if len(lines) > end else "")
        return self._page.preview.title, lines[self._top : end], f"more {arrows}" if arrows else ""
