"""What a screen supplies: a `View` that lists items, and a `Kind` for each type of item.

Rows, previews and actions belong to the kind, so an item behaves the same wherever it is listed.
"""

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from miadi_tui.backends.platform.feed import Reading
from miadi_tui.backends.platform.source import Item, S
from miadi_tui.items.actions import Action
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.feeds import Feeds, Readings
from miadi_tui.items.front_end import Ability
from miadi_tui.items.preview import Preview
from miadi_tui.items.rows import Row
from miadi_tui.items.viewer import Viewer, ViewOptions

T = TypeVar("T", bound=Item)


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
    run: Callable[[Dialogue, list[Any]], str | None]
    unless: Callable[[Any], str] = _never
    many: bool = False
    footer: bool = True
    needs: Ability | None = None
    relayed: bool = False  # another host does it and tells what changed, so nothing here is read again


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
        preview: Callable[[Viewer, T], Preview],
        words: Callable[[T], str] = _never,
        copy: Callable[[T], str] | None = None,
        live: bool = False,
    ) -> None:
        self.screen, self.row, self.preview, self.words, self.live = screen, row, preview, words, live
        self.copy = copy or (lambda item: row(item).text)
        self.offers: list[Offer] = []
        KINDS[record] = self

    def offers_on(self, item: T) -> Sequence[Offer]:
        return self.offers

    def action(
        self,
        action: Action,
        label: str,
        help: str,
        *,
        unless: Callable[[T], str] = _never,
        footer: bool = True,
        needs: Ability | None = None,
    ) -> Callable[[Callable[[Dialogue, T], str | None]], Callable[[Dialogue, T], str | None]]:
        """Decorates what a key does to the item under the cursor. Of several, the first enabled one runs."""

        def offer(run: Callable[[Dialogue, T], str | None]) -> Callable[[Dialogue, T], str | None]:
            self.offers.append(
                Offer(action, label, help, lambda ui, items: run(ui, items[0]), unless, False, footer, needs)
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
        needs: Ability | None = None,
    ) -> Callable[[Callable[[Dialogue, list[T]], str | None]], Callable[[Dialogue, list[T]], str | None]]:
        """Decorates what a key does to all the selected items, or else to the one under the cursor."""

        def offer(
            run: Callable[[Dialogue, list[T]], str | None],
        ) -> Callable[[Dialogue, list[T]], str | None]:
            self.offers.append(Offer(action, label, help, run, unless, True, footer, needs))
            return run

        return offer


KINDS: dict[type, Kind[Any]] = {}


def kind_of(item: Item) -> Kind[Any]:
    return KINDS[type(item)]


def row_of(item: Item) -> Row:
    return kind_of(item).row(item)


class Content(NamedTuple):
    items: Sequence[Item]
    title: str
    empty: str  # the one step that fills the screen
    problems: Sequence[str] = ()
    stale: bool = False
    row: Callable[[Item], Row] = row_of


class Offers:
    """Actions that belong to no kind. Their `unless` gets all the chosen items."""

    def __init__(self) -> None:
        self.offers: list[Offer] = []

    def action(
        self,
        action: Action,
        label: str,
        help: str,
        *,
        unless: Callable[[Sequence[Item]], str] = _never,
        footer: bool = True,
        needs: Ability | None = None,
    ) -> Callable[[Callable[[Dialogue], str | None]], Callable[[Dialogue], str | None]]:
        def offer(run: Callable[[Dialogue], str | None]) -> Callable[[Dialogue], str | None]:
            self.offers.append(
                Offer(action, label, help, lambda ui, _: run(ui), unless, False, footer, needs)
            )
            return run

        return offer


class View(Offers):
    """It keeps no state: what one user has chosen to see is in that user's `ViewOptions`."""

    name = ""
    spans_systems = False  # whether its content depends on more than its own source

    def __init__(self) -> None:
        super().__init__()
        VIEWS[self.name] = self

    def content(self, readings: Readings, options: ViewOptions) -> Content:
        """Runs off the UI thread."""
        raise NotImplementedError

    def row(self, item: Item) -> Row:
        return row_of(item)

    def continues(self, old: Item, new: Item) -> bool:
        """Whether `new` is `old` in another form, so that a key meant for one is meant for the other."""
        return False

    def reveal(self, item_id: str, options: ViewOptions) -> None:
        """The cursor is wanted on an item that is not listed: undo any option that hides it."""


VIEWS: dict[str, View] = {}


def view_of(feeds: Feeds, screen: str) -> View:
    """Imports the screen on first use."""
    feeds.load(screen)
    return VIEWS[screen]


class SystemView(View, Generic[S]):
    """The screen of one system. Loading, not in use and failing are handled here."""

    def items(self, snapshot: S, options: ViewOptions) -> Sequence[Item]:
        """In order, with a `Heading` wherever one helps."""
        raise NotImplementedError

    def title(self, snapshot: S, options: ViewOptions) -> str:
        raise NotImplementedError

    def empty(self, snapshot: S) -> str:
        raise NotImplementedError

    def status(self, snapshot: S) -> str:
        """A few words for the top right corner, such as `hub online`. On the UI thread: no I/O."""
        return ""

    def content(self, readings: Readings, options: ViewOptions) -> Content:
        reading = readings.get(self.name, Reading())
        snapshot, stale = reading.snapshot, bool(reading.failure)
        if snapshot is None:
            waiting = "Nothing to show until that is fixed." if stale else "Reading…"
            return Content((), self.name, reading.unused or waiting, reading.problems)
        title = ("stale · " if stale else "") + self.title(snapshot, options)
        return Content(
            self.items(snapshot, options), title, self.empty(snapshot), reading.problems, stale, self.row
        )
