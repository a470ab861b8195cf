"""Another host's cards as items of ours, on our clock."""

from collections.abc import Sequence
from typing import NamedTuple

from miadi_tui.backends.platform.source import Item, Need
from miadi_tui.backends.platform.text import one_line
from miadi_tui.items.hosts.link import HostState, Link
from miadi_tui.items.rows import Heading, Row
from miadi_tui.items.wire import codec
from miadi_tui.items.wire.messages import Card, Offered

# Ids that name one thing wherever they are listed. Their times are not from the listing host's clock.
SEEN_ALIKE = ("take:", "diary:", "prompt:", "thread:")
# Actions that belong to no item, and are about the host of the one under the cursor.
ON_ITS_HOST = ("new_agent", "restore", "restore_earlier", "copy")


class FarItem(NamedTuple):
    """With stamp 0, it stands for the host itself."""

    id: str
    link: Link
    session: str
    screen: str
    card: Card
    offers: tuple[Offered, ...]
    behind: float = 0
    stale: str = ""  # why

    @property
    def host(self) -> str:
        return self.link.host

    def here(self, time: float) -> float:
        """One of its times, by our clock."""
        return time and codec.bounded(time + self.behind)


class Host(NamedTuple):
    name: str
    state: str
    itself: FarItem
    needs: Sequence[Need] = ()
    terminals: Sequence[Item] = ()
    problems: Sequence[str] = ()
    replaced: Sequence[tuple[str, str]] = ()


def far_id(host: str, name: str) -> str:
    return f"host:{host}/{name}"


def _items(link: Link, standing: HostState, screen: str) -> list[FarItem]:
    if not (standing.hello and (found := standing.screens.get(screen))):
        return []
    general = tuple(each for each in found.listed.offers if each.action in ON_ITS_HOST)
    return [
        FarItem(
            *(far_id(link.host, card.id), link, standing.hello.session, screen, card),
            (*(each for each in card.offers if each.of == "item"), *general),
            0 if card.id.startswith(SEEN_ALIKE) else standing.behind,
            str(standing.trouble or ""),
        )
        for card in found.cards
    ]


def _need(item: FarItem) -> Need | None:
    if not (need := item.card.need) or not item.card.stamp:
        return None
    return Need(
        *(item, need.kind, one_line(need.why, 20), item.here(need.since), need.blocks),
        expires=need.expires and item.here(need.expires),
        occasion=need.occasion,
        host=item.host,
        alike=item.card.id if item.card.id.startswith(SEEN_ALIKE) else "",
    )


def _itself(link: Link, standing: HostState, state: str) -> FarItem:
    terminals, trouble = standing.screens.get("terminals"), str(standing.trouble or "")
    words = trouble or (terminals.listed.title if terminals else "")
    row = Row("✗" if trouble else "·", state, "bad" if trouble else "dim", "", None, words)
    offers = terminals.listed.offers if terminals else ()
    return FarItem(
        *(f"host:{link.host}", link, standing.hello.session if standing.hello else "", "terminals"),
        Card("", 0, row),
        tuple(each for each in offers if each.action in ON_ITS_HOST and each.action != "copy"),
        stale=trouble,
    )


def host_of(link: Link, standing: HostState) -> Host:
    name = link.host
    state = "offline" if standing.trouble else "online" if standing.hello else "connecting"
    agents = _items(link, standing, "terminals")
    listed = [each if each.card.stamp else Heading(f"{name} · {each.card.row.text}") for each in agents]
    problems = [f"{name}: {standing.trouble}"] if standing.trouble else []
    now = standing.screens.get("now")
    if now and not problems:
        problems = [f"{name}: {one_line(each)}" for each in now.listed.problems[:3]]
    itself = _itself(link, standing, state)
    return Host(
        *(name, state, itself, list(filter(None, map(_need, _items(link, standing, "now"))))),
        [Heading(f"on {name}"), itself, *listed],
        problems,
        [
            (far_id(name, agent), far_id(name, request))
            for agent, request in (now.listed.replaced if now else ())
        ],
    )
