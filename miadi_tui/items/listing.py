"""From the sources' readings to what a front end lists. It is too slow for a UI thread."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import NamedTuple

from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.platform.text import fold
from miadi_tui.items.actions import SCREENS
from miadi_tui.items.feeds import problems
from miadi_tui.items.kinds import Content, View, kind_of, view_of
from miadi_tui.items.queue import queue_of
from miadi_tui.items.rows import Heading, Listed, Row, Tab, listed
from miadi_tui.items.systems import NAMES, SYSTEMS
from miadi_tui.items.viewer import Viewer

HURRIED_SECONDS = 0.005
_BATCH = 200  # items


class Listing(NamedTuple):
    view: View
    row: Callable[[Item], Row]
    listed: Listed
    problems: Sequence[str]
    tabs: Sequence[Tab]
    loaded: bool
    whole: bool  # else a hurried filter has reached only the top of the list


class Lister:
    def __init__(self, viewer: Viewer) -> None:
        self._feeds, self._options = viewer.feeds, viewer.options
        self._folded: dict[str, tuple[Item, str]] = {}
        self._unread: list[Item] | None = None  # the topmost last
        self._whole = True
        self._basis: object = None
        self._content, self._listed = Content((), "", ""), Listed()

    def list(self, name: str, query: str, revision: int, wanted: str = "", hurried: bool = False) -> Listing:
        """`revision` changes when a view's own options may have. `wanted` is an item to bring in sight."""
        view, loaded, readings = view_of(self._feeds, name), self._feeds.loaded, self._feeds.readings
        own = [reading for system, reading in readings.items() if SYSTEMS[system].screen == name]
        basis = (name, query, revision, readings if view.spans_systems else own)
        if basis != self._basis or not self._whole:
            self._relist(view, query, hurried)
            if wanted and wanted not in self._listed.positions:
                view.reveal(wanted, self._options)
                self._relist(view, query, hurried)
            self._basis = basis
        waiting = queue_of(readings).waiting
        kinds, failing = Counter[str](need.kind for need in waiting), problems(readings)
        counts = {each.screen: kinds[each.counts] for each in SYSTEMS.values()} | {"now": len(waiting)}
        tabs = [Tab(screen, SCREENS[screen].key, counts[screen], screen in failing) for screen in NAMES]
        content = self._content
        return Listing(view, content.row, self._listed, content.problems, tabs, loaded, self._whole)

    def _relist(self, view: View, query: str, hurried: bool) -> None:
        content = self._content = view.content(self._feeds.readings, self._options)
        self._unread, self._whole = None, True
        if not query.strip():
            self._folded = {}
            self._listed = listed(content.items, content.title, content.empty, content.stale)
            return
        deadline = time.monotonic() + HURRIED_SECONDS
        while self._whole and self.read_ahead(_BATCH if hurried else len(content.items)):
            self._whole = time.monotonic() < deadline
        found = self._matching(content.items, fold(query).split())
        number = sum(not isinstance(item, Heading) for item in found)
        if self._whole:
            title, empty = f"{number:,} matching “{query}”", "Nothing matches. Escape clears the filter."
        else:
            title, empty = f"{number:,} so far", "Reading…"
        self._listed = listed(found, title, empty, content.stale)

    def _matching(self, items: Sequence[Item], wanted: Sequence[str]) -> Sequence[Item]:
        """Up to the first item whose words are not read yet."""
        found: list[Item] = []
        heading: list[Item] = []
        end = self._unread[-1] if self._unread else None
        for item in items:
            if item is end:
                break
            if isinstance(item, Heading):
                heading = [item]
            elif all(map(self._folded[item.id][1].__contains__, wanted)):
                found += [*heading, item]
                heading = []
        return found

    def read_ahead(self, most: int = _BATCH) -> bool:
        """Read the words of some more items, from the top, for a filter. False once all are read."""
        if self._unread is None:
            self._unread = [
                item
                for item in reversed(self._content.items)
                if not isinstance(item, Heading) and self._folded.get(item.id, (None,))[0] is not item
            ]
        # The order of their ids keeps together those whose words are in one file.
        for item in sorted(self._unread[-most:], key=attrgetter("id")):
            row = self._content.row(item)
            words = f"{row.state} {row.label} {row.text} {kind_of(item).words(item)}"
            self._folded[item.id] = (item, fold(words))
        del self._unread[-most:]
        return bool(self._unread)
