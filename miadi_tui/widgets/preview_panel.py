"""The preview that every screen shares. Previews are built and typeset off the UI thread."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import copy_context
from itertools import islice, repeat
from typing import NamedTuple

from textual.geometry import Size

from miadi_tui.backends.platform.problem import explain
from miadi_tui.items.preview import Preview, text
from miadi_tui.widgets.latest import Latest
from miadi_tui.widgets.panel import Line, Panel
from miadi_tui.widgets.typeset import numbered, upwards

_SLOW = 0.15  # after this long, the last item's text gives way rather than pass for the new one's
_FURTHEST_LEAP = 1000  # lines back through a conversation, which may be hundreds of megabytes
_LIVE_FASTEST, _LIVE_SLOWEST = 0.5, 8.0


class _Page(NamedTuple):
    about: str
    preview: Preview
    size: Size
    lines: list[tuple[int, Line]]  # each after the position of its block. A conversation's go upwards
    rest: Iterator[tuple[int, Line]]
    failed: bool = False  # it tells why the item cannot be shown, and so is no reading of it


class _Builder:
    """A thread, and what only it touches. One that is stuck on an item is left to it, and replaced."""

    def __init__(self) -> None:
        self.worker = Latest()
        self.newest = _Page("", Preview("", ()), Size(), [], iter(()))
        self.built: object = None
        self.busy_with: str | None = None


def _conversation(preview: Preview, size: Size) -> Iterator[Line]:
    """From the foot up. A short last exchange starts at the top, with what came before it out of sight."""
    latest = upwards(reversed(preview.blocks), *size)
    foot = list(islice(latest, size.height))
    yield from repeat([], size.height - len(foot))
    yield from foot
    yield from latest
    yield from upwards(preview.earlier or (), *size)


def _lines(preview: Preview, size: Size) -> Iterator[tuple[int, Line]]:
    if preview.earlier is None:
        return numbered(preview.blocks, *size)
    return zip(repeat(0), _conversation(preview, size))


class PreviewPanel(Panel):
    margin = 1

    def __init__(self, shown: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self._tell_shown = shown
        self._builder = _Builder()
        self._page = self._builder.newest
        self._about = ""
        self._build: Callable[[], Preview] = lambda: Preview("", ())
        self._top = 0  # how many lines have been scrolled past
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
        return not self._page.failed and len(self._page.lines) <= self._top + self.inner.height

    @property
    def blocks_in_view(self) -> list[int]:
        """For each line in sight, the position of its block."""
        return [at for at, _ in self._page.lines[self._top : self._top + self.inner.height]]

    @property
    def _upwards(self) -> bool:
        return self._page.preview.earlier is not None

    def show(self, about: str, build: Callable[[], Preview], *, live: bool = False) -> None:
        """Show what `build` returns. The scroll position is kept while `about` stays the same."""
        if about != self._about:
            self._top, self._live = 0, _LIVE_FASTEST
        self._about, self._build = about, build
        self._live = (self._live or _LIVE_FASTEST) if live else 0
        self._request(rebuild=True)

    def move(self, lines: int) -> None:
        self._top = max(0, self._top + (min(-lines, _FURTHEST_LEAP) if self._upwards else lines))
        self._request(rebuild=False)

    def on_resize(self) -> None:
        self._request(rebuild=True)

    def _later(self, seconds: float, callback: Callable[[], object]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, callback)

    def _request(self, rebuild: bool) -> None:
        about, build, size, loop = self._about, self._build, self.inner, asyncio.get_running_loop()
        wanted, context, builder = self._top + size.height + 1, copy_context(), self._builder
        reading_back = self._upwards and self._top > 0
        if not size.width:
            return

        def prepare() -> None:
            builder.busy_with = about
            try:
                page = builder.newest
                stale = rebuild or page.about != about or build is not builder.built
                preview = build() if stale else page.preview
                builder.built = build
                if reading_back and page.about == about and preview.earlier is not None:
                    preview, builder.built = page.preview, None  # new words would move those being read
                if page[:3] != (about, preview, size):
                    page = _Page(about, preview, size, [], _lines(preview, size))
                page.lines.extend(list(islice(page.rest, max(0, wanted - len(page.lines)))))
            except Exception as error:
                failed = Preview("cannot be shown", [text(explain(error), "bad")])
                page = _Page(about, failed, size, list(_lines(failed, size)), iter(()), True)
            builder.newest, builder.busy_with = page, None
            if builder is not self._builder:
                return
            with suppress(RuntimeError):  # the console has closed
                loop.call_soon_threadsafe(self._arrived, page, wanted, context=context)

        builder.worker.submit(prepare)
        if about != self._page.about:
            self.caught_up.clear()
            self._later(_SLOW, self._clear)

    def _clear(self) -> None:
        self._page = _Page("", Preview("…", ()), self.inner, [], iter(()))
        self.redraw()
        if self._builder.busy_with not in (None, self._about):
            self._builder = _Builder()
            self._request(rebuild=True)

    def _arrived(self, page: _Page, wanted: int) -> None:
        if page.about != self._about or not self.is_attached:
            return
        if page.about != self._page.about or page.failed != self._page.failed:
            self._shown_at = time.monotonic()
        if self._timer:
            self._timer.cancel()
        if self._live:  # a still picture is looked at less and less often
            self._live = min(self._live * 1.5, _LIVE_SLOWEST) if page is self._page else _LIVE_FASTEST
            self._later(self._live, lambda: self._request(rebuild=True))
        if page.about == self._page.about and (page.preview.earlier is not None) != self._upwards:
            self._top = 0
        self._page = page
        if len(page.lines) < wanted:
            self._top = max(0, min(self._top, len(page.lines) - self.inner.height))
        self.redraw()
        self._tell_shown()
        self.caught_up.set()

    def body(self) -> tuple[str, list[Line], str]:
        end = self._top + self.inner.height
        lines = [line for _, line in self._page.lines[self._top : end]]
        above, below = self._top > 0, len(self._page.lines) > end
        if self._upwards:
            lines, above, below = lines[::-1], below, above
        arrows = "↑" * above + "↓" * below
        return self._page.preview.title, lines, f"more {arrows}" if arrows else ""
