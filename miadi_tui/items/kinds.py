"""What a screen supplies: a `View` that lists items, and a `Kind` for each type of item.

Rows, previews and actions belong to the kind, so an item behaves the same wherever it is listed.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from miadi_tui.backends.platform.feed import Reading
from miadi_tui.backends.platform.source import Item, S, Source
from miadi_tui.items.actions import Action
from miadi_tui.items.preview import Preview
from miadi_tui.widgets.item_list import Row

if TYPE_CHECKING:
    from miadi_tui.screens.ui import Ui

T = TypeVar("T", bound=Item)
Readings = Mapping[str, Reading[Any]]


def _never(*_: object) -> str:
    return ""


class Offer(NamedTuple):
    """An action as one kind or view performs it.

    `run` gets a thread of its own, so it may block. It returns a message or None; a `Problem` it
    raises is shown. `unless` says why the key is disabled for an item, with no I/O.
    """

    action: Action
    label: str
    help: str
    run: Callable[[Ui, list[Any]], str | None]
    unless: Callable[[Any], str] = _never
    many: bool = False
    footer: bool = True


KINDS: dict[type, Kind[Any]] = {}


class Kind(Generic[T]):
    """How one type of record is shown and acted on.

    `row` runs on the UI thread: no I/O. `preview`, `copy` and `words` (what the filter searches
    besides the row) run on other threads. A `live` preview is rebuilt while in sight.
    """

    def __init__(
        self,
        record: type[T],
        screen: str,
        *,
        row: Callable[[T], Row],
        preview: Callable[[Ui, T], Preview],
        words: Callable[[T], str] = _never,
        copy: Callable[[T], str] | None = None,
        live: bool = False,
    ) -> None:
        self.screen, self.row, self.preview, self.words, self.live = screen, row, preview, words, live
        self.copy = copy or (lambda item: row(item).text)
        self.offers: list[Offer] = []
        KINDS[record] = self

    def action(
        self,
        action: Action,
        label: str,
        help: str,
        *,
        unless: Callable[[T], str] = _never,
        footer: bool = True,
    ) -> Callable[[Callable[[Ui, T], str | None]], Callable[[Ui, T], str | None]]:
        """Decorates what a key does to the item under the cursor. Of several, the first enabled one runs."""

        def offer(run: Callable[[Ui, T], str | None]) -> Callable[[Ui, T], str | None]:
            self.offers.append(
                Offer(action, label, help, lambda ui, items: run(ui, items[0]), unless, False, footer)
            )
            return run

        return offer

    def batch(
        self,
        action: Action,
        label: str,
        help: str,
        *,
        unless: Callable[[T], str] = _never,
        footer: bool = True,
    ) -> Callable[[Callable[[Ui, list[T]], str | None]], Callable[[Ui, list[T]], str | None]]:
        """Decorates what a key does to all the selected items, or else to the one under the cursor."""

        def offer(run: Callable[[Ui, list[T]], str | None]) -> Callable[[Ui, list[T]], str | None]:
            self.offers.append(Offer(action, label, help, run, unless, True, footer))
            return run

        return offer


def kind_of(item: Item) -> Kind[Any]:
    return KINDS[type(item)]


class Content(NamedTuple):
    items: Sequence[Item]
    title: str
    empty: str  # the one step that fills the screen
    problems: Sequence[str] = ()
    stale: bool = False


class Offers:
    """Actions that need no item."""

    def __init__(self) -> None:
        self.offers: list[Offer] = []

    def action(
        self,
        action: Action,
        label: str,
        help: str,
        *,
        unless: Callable[[Ui], str] = _never,
        footer: bool = True,
    ) -> Callable[[Callable[[Ui], str | None]], Callable[[Ui], str | None]]:
        def offer(run: Callable[[Ui], str | None]) -> Callable[[Ui], str | None]:
            self.offers.append(Offer(action, label, help, lambda ui, _: run(ui), unless, footer=footer))
            return run

        return offer


class View(Offers):
    name: str
    spans_systems = False  # whether its content depends on more than its own source

    def content(self, readings: Readings) -> Content:
        """Runs off the UI thread."""
        raise NotImplementedError

    def row(self, item: Item) -> Row:
        return kind_of(item).row(item)

    def continues(self, old: Item, new: Item) -> bool:
        """Whether `new` is `old` in another form, so that a key meant for one is meant for the other."""
        return False

    def reveal(self, item_id: str) -> None:
        """The cursor is wanted on an item that is not listed: undo any option that hides it."""


class SystemView(View, Generic[S]):
    """The screen of one system. Loading, not in use and failing are handled here."""

    source: type[Source[S]]

    def items(self, snapshot: S) -> Sequence[Item]:
        """In order, with a `Heading` wherever one helps."""
        raise NotImplementedError

    def title(self, snapshot: S) -> str:
        raise NotImplementedError

    def empty(self, snapshot: S) -> str:
        raise NotImplementedError

    def status(self, snapshot: S) -> str:
        """A few words for the top right corner, such as `hub online`. On the UI thread: no I/O."""
        return ""

    def content(self, readings: Readings) -> Content:
        reading = readings.get(self.name, Reading())
        snapshot, stale = reading.snapshot, bool(reading.failure)
        if snapshot is None:
            waiting = "Nothing to show until that is fixed." if stale else "Reading…"
            return Content((), self.name, reading.unused or waiting, reading.problems)
        title = ("stale · " if stale else "") + self.title(snapshot)
        return Content(self.items(snapshot), title, self.empty(snapshot), reading.problems, stale)
