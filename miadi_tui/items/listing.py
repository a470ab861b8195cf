"""From the sources' readings to what a front end lists. It is too slow for a UI thread."""

from collections import Counter
from collections.abc import Callable, Sequence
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


class Listing(NamedTuple):
    view: View
    row: Callable[[Item], Row]
    listed: Listed
    problems: Sequence[str]
    tabs: Sequence[Tab]
    loaded: bool


class Lister:
    def __init__(self, viewer: Viewer) -> None:
        self._feeds, self._options = viewer.feeds, viewer.options
        self._folded: dict[str, tuple[Item, str]] = {}
        self._basis: object = None
        self._content, self._listed = Content((), "", ""), Listed()

    def list(self, name: str, query: str, revision: int, wanted: str = "") -> Listing:
        """`revision` changes when a view's own options may have. `wanted` is an item to bring in sight."""
        view, loaded, readings = view_of(self._feeds, name), self._feeds.loaded, self._feeds.readings
        own = [reading for system, reading in readings.items() if SYSTEMS[system].screen == name]
        basis = (name, query, revision, readings if view.spans_systems else own)
        if basis != self._basis:
            self._relist(view, query)
            if wanted and wanted not in self._listed.positions:
                view.reveal(wanted, self._options)
                self._relist(view, query)
            self._basis = basis
        waiting = queue_of(readings).waiting
        kinds, failing = Counter[str](need.kind for need in waiting), problems(readings)
        counts = {each.screen: kinds[each.counts] for each in SYSTEMS.values()} | {"now": len(waiting)}
        tabs = [Tab(screen, SCREENS[screen].key, counts[screen], screen in failing) for screen in NAMES]
        return Listing(view, self._content.row, self._listed, self._content.problems, tabs, loaded)

    def _relist(self, view: View, query: str) -> None:
        content = self._content = view.content(self._feeds.readings, self._options)
        if not query.strip():
            self._folded = {}
            self._listed = listed(content.items, content.title, content.empty, content.stale)
            return
        found = self._matching(content.items, fold(query).split())
        title = f"{sum(not isinstance(item, Heading) for item in found):,} matching “{query}”"
        self._listed = listed(found, title, "Nothing matches. Escape clears the filter.", content.stale)

    def _matching(self, items: Sequence[Item], wanted: Sequence[str]) -> Sequence[Item]:
        self._fold(items)
        found: list[Item] = []
        heading: list[Item] = []
        for item in items:
            if isinstance(item, Heading):
                heading = [item]
                continue
            _, words = self._folded[item.id]
            if all(word in words for word in wanted):
                found += [*heading, item]
                heading = []
        return found

    def _fold(self, items: Sequence[Item]) -> None:
        """In the order of their ids, which keeps together those whose words are in one file."""
        new = [
            item
            for item in items
            if not isinstance(item, Heading) and self._folded.get(item.id, (None,))[0] is not item
        ]
        for item in sorted(new, key=lambda item: item.id):
            row = self._content.row(item)
            words = f"{row.state} {row.label} {row.text} {kind_of(item).words(item)}"
            self._folded[item.id] = (item, fold(words))
