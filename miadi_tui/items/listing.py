"""From the sources' readings to what the board lists. All of it runs off the UI thread."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from miadi_tui.backends.platform.feed import Reading
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.platform.text import fold
from miadi_tui.items import queue, systems
from miadi_tui.items.actions import SCREENS
from miadi_tui.items.feeds import Feeds
from miadi_tui.items.kinds import Content, View, kind_of
from miadi_tui.widgets.bars import Tab
from miadi_tui.widgets.item_list import Heading, Listed, listed

_HOMES = {"prompts": "room", "agents": "terminals"}  # where a kind of need has another name than its screen


class Listing(NamedTuple):
    view: View
    listed: Listed
    problems: Sequence[str]
    tabs: Sequence[Tab]
    loaded: bool


class Lister:
    def __init__(self, feeds: Feeds) -> None:
        self._feeds = feeds
        self._folded: dict[str, tuple[Item, str]] = {}
        self._basis: object = None
        self._content, self._listed = Content((), "", ""), Listed()

    def list(self, name: str, query: str, revision: int, wanted: str = "") -> Listing:
        """`revision` changes when a view's own options may have. `wanted` is an item to bring in sight."""
        view, loaded, readings = self._feeds.view(name), self._feeds.loaded, self._feeds.readings
        basis = (name, query, revision, readings if view.spans_systems else readings.get(name))
        if basis != self._basis:
            self._relist(view, query)
            if wanted and wanted not in self._listed.positions:
                view.reveal(wanted)
                self._relist(view, query)
            self._basis = basis
        waiting = queue.queue(readings).waiting
        counts = Counter(_HOMES.get(need.kind, need.kind) for need in waiting) + Counter(now=len(waiting))
        tabs = [
            Tab(screen, SCREENS[screen].key, counts[screen], bool(readings.get(screen, Reading()).problems))
            for screen in systems.NAMES
        ]
        return Listing(view, self._listed, self._content.problems, tabs, loaded)

    def _relist(self, view: View, query: str) -> None:
        content = self._content = view.content(self._feeds.readings)
        if not query.strip():
            self._folded = {}
            self._listed = listed(content.items, content.title, content.empty, content.stale)
            return
        found = self._matching(view, content.items, fold(query).split())
        title = f"{sum(not isinstance(item, Heading) for item in found):,} matching “{query}”"
        self._listed = listed(found, title, "Nothing matches. Escape clears the filter.", content.stale)

    def _matching(self, view: View, items: Sequence[Item], wanted: Sequence[str]) -> Sequence[Item]:
        self._fold(view, items)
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

    def _fold(self, view: View, items: Sequence[Item]) -> None:
        """In the order of their ids, which keeps together those whose words are in one file."""
        new = [
            item
            for item in items
            if not isinstance(item, Heading) and self._folded.get(item.id, (None,))[0] is not item
        ]
        for item in sorted(new, key=lambda item: item.id):
            row = view.row(item)
            words = f"{row.state} {row.label} {row.text} {kind_of(item).words(item)}"
            self._folded[item.id] = (item, fold(words))
