"""One screen as cards: what has changed since it was last told, and which record each stamp stood for."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count

from miadi_tui.backends.platform.source import Item, Need
from miadi_tui.items import menu
from miadi_tui.items.common_actions import common
from miadi_tui.items.front_end import Ability
from miadi_tui.items.kinds import Offer, View, kind_of
from miadi_tui.items.queue import queue_of
from miadi_tui.items.rows import Heading, Row
from miadi_tui.items.viewer import Viewer
from miadi_tui.items.wire.messages import MOST_CARDS, Awaits, Card, Cards, Listed, Offered, Replaced, Target

KEPT_STAMPS = 16  # for each item, since a key may be on its way while the item changes
CARDS_AT_ONCE = 50


def _without_empty_groups(items: Sequence[Item]) -> list[Item]:
    following = [*items[1:], Heading("")]
    return [
        item
        for item, after in zip(items, following, strict=False)
        if not (isinstance(item, Heading) and isinstance(after, Heading))
    ]


class Deck:
    def __init__(
        self,
        viewer: Viewer,
        view: View,
        abilities: Collection[Ability],
        everywhere: Sequence[Offer],
        carries: Callable[[Item], bool],
    ) -> None:
        self.view, self._abilities, self._everywhere, self._carries = view, abilities, everywhere, carries
        self._viewer = Viewer(viewer.feeds, viewer.options)  # with no undos, which would change the offers
        self._told: dict[str, tuple[Item, Row, Need | None]] = {}
        self._records: dict[str, dict[int, Item]] = {}
        self._order: tuple[str, ...] | None = None
        self._listed: Listed | None = None
        self._stamps = count(1)

    def on_screen(self, targets: Sequence[Target]) -> list[Item] | None:
        """The records as the user saw them. None if one was never told, or is no longer listed."""
        content = self.view.content(self._viewer.feeds.readings, self._viewer.options)
        listed = {item.id for item in content.items}
        found = [self._records.get(name, {}).get(stamp) for name, stamp in targets if name in listed]
        items = [item for item in found if item is not None]
        return items if len({item.id for item in items}) == len(targets) else None

    def entries(
        self, viewer: Viewer, items: Sequence[Item], everywhere: Sequence[Offer]
    ) -> list[menu.MenuEntry]:
        """A common action that is not served here is not served on another host's item either."""
        barred = {each.action for each in common.offers} - {each.action for each in self._everywhere}
        found = menu.entries(viewer, self._abilities, self.view, items, everywhere)
        return [entry for entry in found if entry.action not in barred]

    def _offers(self, items: Sequence[Item]) -> tuple[Offered, ...]:
        everywhere = () if items else self._everywhere
        return tuple(
            Offered(
                entry.action.name,
                entry.label,
                entry.help,
                entry.refusal,
                "everywhere" if entry.everywhere else "item" if entry.steps[0][1] else "screen",
                entry.steps[0][0].many,
                entry.footer,
                entry.steps[0][0].needs,
            )
            for entry in self.entries(self._viewer, items, everywhere)
        )

    def _card(self, item: Item, row: Row, need: Need | None) -> Card:
        if isinstance(item, Heading):
            return Card(item.id, 0, row)
        stamp, kind = next(self._stamps), kind_of(item)
        earlier = list(self._records.get(item.id, {}).items())[1 - KEPT_STAMPS :]
        self._records[item.id] = dict([*earlier, (stamp, item)])
        awaits = need and Awaits(need.kind, need.why, need.since, need.blocks, need.expires, need.occasion)
        return Card(item.id, stamp, row, self._offers([item]), awaits, kind.words(item), kind.live)

    def changes(self) -> Iterator[Cards | Listed]:
        feeds = self._viewer.feeds
        loaded, readings = feeds.loaded, feeds.readings
        content, queue = self.view.content(readings, self._viewer.options), queue_of(readings)
        needs = {need.item.id: need for need in (*queue.waiting, *(need for need, _ in queue.snoozed))}
        carried = [item for item in content.items if isinstance(item, Heading) or self._carries(item)]
        title = content.title + (f" · first {MOST_CARDS:,} rows" if len(carried) > MOST_CARDS else "")
        now = {
            item.id: (
                item,
                Row("", "", "dim", "", None, item.title) if isinstance(item, Heading) else content.row(item),
                needs.get(item.id),
            )
            for item in _without_empty_groups(carried[:MOST_CARDS])
        }
        changed = [self._card(*each) for name, each in now.items() if self._told.get(name) != each]
        self._told, self._records = now, {name: each for name, each in self._records.items() if name in now}
        for at in range(0, len(changed), CARDS_AT_ONCE):
            yield Cards(self.view.name, tuple(changed[at : at + CARDS_AT_ONCE]))
        order, problems = tuple(now), tuple(content.problems)
        replaced = tuple(Replaced(agent, request) for agent, request in queue.replaced if request in now)
        listed = Listed(
            self.view.name, None, title, content.empty, problems, self._offers([]), loaded, replaced
        )
        if changed or order != self._order or listed != self._listed:
            yield listed if order == self._order else listed._replace(order=order)
        self._order, self._listed = order, listed
