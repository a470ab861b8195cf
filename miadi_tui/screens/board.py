"""The one Textual screen: tabs, a list, a preview and a footer, filled by the current view."""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen

from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.source import Item
from miadi_tui.items.kinds import VIEWS, SystemView, View, kind_of, row_of
from miadi_tui.items.listing import Lister, Listing
from miadi_tui.items.preview import Preview
from miadi_tui.items.rows import Tone
from miadi_tui.items.viewer import Viewer
from miadi_tui.widgets.bars import KeyBar, MessageBar, TabBar
from miadi_tui.widgets.item_list import ItemList
from miadi_tui.widgets.latest import Latest
from miadi_tui.widgets.panel import Panel
from miadi_tui.widgets.preview_panel import PreviewPanel

if TYPE_CHECKING:
    from miadi_tui.items.residence import Residence

FRAME_SECONDS = 0.03
TICK_SECONDS = 10
RELIST_SECONDS = 60  # order and previews depend on the time too
NOTICE_SECONDS = {"bad": 20.0, "warn": 8.0}
KEPT_MESSAGES = 50


@dataclass
class Place:
    """Where the user is on one screen; it is kept during a visit to another."""

    cursor: str = ""
    query: str = ""
    selected: set[str] = field(default_factory=set)


class Replaced(NamedTuple):
    """What was chosen left the list, and `by` is what a key would now reach."""

    by: str = ""
    time: float = 0.0
    expected: bool = False


class Board(Screen[None]):
    HORIZONTAL_BREAKPOINTS = [(0, "-stacked"), (100, "-wide")]  # noqa: RUF012

    def __init__(
        self, viewer: Viewer, first: str, painted: threading.Event, moved: Callable[[], object]
    ) -> None:
        super().__init__()
        self.viewer, self.feeds, self.wanted, self._painted = viewer, viewer.feeds, first, painted
        self._first, self.filtering = first, False
        self.untouched = True  # until the first key, and while sources load, the cursor keeps to the top
        self.residence: Residence | None = None
        self.parked = False  # a resident console that was put away: until a key, the cursor keeps to the top
        self.acted_on: set[str] = set()  # the items of the latest action: it is no surprise if they leave
        self.replaced = Replaced()
        self.listing: Listing | None = None
        self.settled = asyncio.Event()  # the rows answer everything asked so far
        self._in_sight = asyncio.Event()  # those at the top do
        self.messages: list[tuple[float, str, Tone]] = []
        self.standing: list[str] = []  # problems of the console itself, such as its settings
        self.tabs, self.keys = TabBar(self.open), KeyBar()
        self.banner, self.notice = MessageBar(4, id="banner"), MessageBar(8, id="notice")
        self.items = ItemList(lambda item: (self.listing.row if self.listing else row_of)(item), self._moved)
        self.preview = PreviewPanel(moved)
        self.active: Panel = self.items
        self._tell_moved = moved
        self._places: dict[str, Place] = {}
        self._lister, self._worker = Lister(viewer), Latest()
        self._revision = self._asked = 0
        self._listed_query = ""
        self._jump = True  # the next rows put the cursor where `place` says
        self._notice_timer: asyncio.TimerHandle | None = None
        self._event_loop, self._ui_context = asyncio.get_running_loop(), copy_context()

    @property
    def place(self) -> Place:
        return self._places.setdefault(self.wanted, Place())

    @property
    def view(self) -> View:
        return self.listing.view if self.listing else VIEWS[self.wanted]

    def soon(self, callback: Callable[..., object], *arguments: object) -> None:
        """From any thread: run `callback` on the UI thread."""
        with suppress(RuntimeError):  # the console has closed
            self._event_loop.call_soon_threadsafe(
                self._while_open, callback, arguments, context=self._ui_context
            )

    def _while_open(self, callback: Callable[..., object], arguments: tuple[object, ...]) -> None:
        if self.is_running:
            callback(*arguments)

    def compose(self) -> ComposeResult:
        yield self.tabs
        yield self.banner
        yield Container(self.items, self.preview, id="panes")
        yield self.keys
        yield self.notice

    def on_mount(self) -> None:
        self.activate(self.items)
        self.feeds.subscribers.append(lambda: self.soon(self._list))
        self._listed(
            self._asked, (self.wanted, "", self._revision), self._lister.list(self.wanted, "", self._revision)
        )
        self.set_interval(TICK_SECONDS, self._tick)
        self.set_interval(RELIST_SECONDS, self.relist_as_time_passes)

    def activate(self, panel: Panel) -> None:
        self.active = panel
        for each in (self.items, self.preview):
            if each.active != (each is panel):
                each.active = each is panel
                each.redraw()

    @asynccontextmanager
    async def one_frame(self) -> AsyncIterator[None]:
        """Hold the repaint briefly for the rows and the preview: a second one would wait a frame or two."""
        with self.app.batch_update():
            yield
            with suppress(TimeoutError):
                async with asyncio.timeout(FRAME_SECONDS):
                    await self._in_sight.wait()
                    await self.preview.caught_up.wait()
        self.check_idle()

    def switch_pane(self) -> None:
        self.activate(self.preview if self.active is self.items else self.items)

    def select(self) -> None:
        if item := self.items.current:
            self.place.selected.symmetric_difference_update([item.id])
            self.items.move(1)

    def start_filter(self) -> None:
        self.filtering = True
        self.activate(self.items)
        self._list()

    def clear(self) -> None:
        self.say("")
        self.activate(self.items)
        self.place.selected.clear()
        self.filter("")

    def leave(self) -> None:
        if not (residence := self.residence):
            self.app.exit()
            return

        def hide() -> None:
            try:
                residence.hide()
                self.soon(self.park)
            except Problem as problem:
                self.soon(self.say, explain(problem), "bad")

        threading.Thread(target=hide, daemon=True).start()

    def park(self) -> None:
        """Be ready to be shown as a new console would be."""
        self._places.clear()
        self.open(self._first)
        self.parked = True

    def open(self, name: str, at: str | None = None) -> None:
        """Go to a screen, and there to an item."""
        if name != self.wanted:  # these were about the screen that is left
            self.replaced = Replaced()
            if self.notice.tone != "dim":
                self.say("")
        self.parked = False
        self.wanted, self._jump, self.untouched = name, True, False
        if at is not None:
            self.place.cursor, self.place.query = at, ""
        self.activate(self.items)
        self.relist(options_changed=True)

    def filter(self, query: str) -> None:
        """A longer filter starts again from the top; a shorter one keeps the cursor on its item."""
        if len(query) > len(self.place.query):
            self.place.cursor, self._jump = "", True
        self.place.query = query
        self.relist()

    def relist(self, options_changed: bool = False) -> None:
        """At the user's request: the next keys wait for these rows."""
        self._revision += options_changed
        self._asked += 1
        self.settled.clear()
        self._in_sight.clear()
        self._list()

    def relist_as_time_passes(self) -> None:
        self._revision += 1
        self._list()

    def _list(self) -> None:
        asked, place = self._asked, self.place
        request = (self.wanted, place.query, self._revision, place.cursor if self._jump else "")
        hurried = self.filtering and self._jump and not place.cursor  # only the top will be in sight

        def work() -> None:
            try:
                self.soon(self._listed, asked, request[:3], listing := self._lister.list(*request, hurried))
                more = listing.whole and not request[1]
                while more and self.filtering and not self._worker.outdated:  # until the first letter comes
                    more = self._lister.read_ahead()
            except Exception as error:
                self.soon(self.say, explain(error), "bad")
                self.soon(self.settled.set)

        self._worker.submit(work)

    def _listed(self, asked: int, request: tuple[str, str, int], listing: Listing) -> None:
        if request != (self.wanted, self.place.query, self._revision):
            return
        same_rows = self.listing is not None and not self._jump and request[1] == self._listed_query
        chosen = self.items.chosen() if same_rows and not self.untouched else []
        self._listed_query = request[1]
        self.listing, jump, self._jump = listing, self._jump, False
        self.items.selected = self.place.selected
        if listing.whole:
            self.place.selected.intersection_update(listing.listed.positions.keys() & self.place.selected)
        before, at_top = self.items.current, self.untouched or self.parked
        self.items.show(listing.listed, "" if at_top else self.place.cursor if jump else None)
        if self.parked and same_rows and before and (top := self.items.current) and top.id != before.id:
            self.replaced = Replaced(top.id, time.monotonic())  # it may be in sight again
        self._note_replacement(chosen, listing)
        self.untouched = self.untouched and not listing.loaded
        self.preview.display = bool(listing.listed.positions or self.place.query or not listing.loaded)
        self.show_problems()
        self._show_tabs()
        if asked == self._asked:
            self._in_sight.set()
        if not listing.whole:
            self._event_loop.call_later(FRAME_SECONDS, self.soon, self._list)  # once these are drawn
        elif asked == self._asked:
            self.settled.set()
        if listing.listed.positions and not self._painted.is_set():
            self.call_after_refresh(self._painted.set)

    def _note_replacement(self, chosen: list[Item], listing: Listing) -> None:
        ids, current = {item.id for item in chosen}, self.items.current
        if not ids or current is None or any(name in listing.listed.positions for name in ids):
            return
        if not listing.view.continues(chosen[0], current):
            self.replaced = Replaced(current.id, time.monotonic(), ids <= self.acted_on)

    def _moved(self) -> None:
        item = self.items.current
        if item is None:
            self.preview.show("", lambda: Preview("", ()))
        else:
            self.place.cursor = self.place.cursor if self._jump else item.id
            self.preview.show(
                item.id, lambda: kind_of(item).preview(self.viewer, item), live=kind_of(item).live
            )
        self._tell_moved()

    @property
    def problems(self) -> list[str]:
        return [*self.standing, *(self.listing.problems if self.listing else ())]

    def show_problems(self) -> None:
        self.banner.show("\n".join(f"! {problem}" for problem in self.problems), "warn")

    def _show_tabs(self) -> None:
        if self.listing is None:
            return
        status = [
            view.status(reading.snapshot)
            for name, reading in sorted(
                self.feeds.readings.items(), key=lambda pair: (pair[0] != self.wanted, pair[0])
            )
            if isinstance(view := VIEWS.get(name), SystemView) and reading.snapshot and not reading.failure
        ]
        self.tabs.show(self.listing.tabs, self.wanted, status, os.environ.get("MIADI_CONSOLE_LABEL", ""))

    def _tick(self) -> None:
        self._show_tabs()
        self.items.redraw()

    def say(self, words: str, tone: Tone = "good") -> None:
        """Over the foot of the panes, for a while. `!` shows it again."""
        if self._notice_timer:
            self._notice_timer.cancel()
        self.notice.show(words, tone)
        if words and tone != "dim":
            self.messages = [*self.messages[1 - KEPT_MESSAGES :], (time.time(), words, tone)]
            self._notice_timer = self._event_loop.call_later(
                NOTICE_SECONDS.get(tone, 5), self.soon, self.say, ""
            )
