"""One kind for whatever another host lists: its row, preview and actions are those that it tells."""

from collections.abc import Sequence
from functools import lru_cache, partial
from queue import Empty
from weakref import WeakKeyDictionary

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line
from miadi_tui.items import actions
from miadi_tui.items.actions import Role
from miadi_tui.items.hosts import relay
from miadi_tui.items.hosts.connection import Call, Connection
from miadi_tui.items.hosts.records import FarItem
from miadi_tui.items.kinds import Kind, Offer
from miadi_tui.items.preview import Preview, fact, text
from miadi_tui.items.rows import Row
from miadi_tui.items.viewer import Viewer
from miadi_tui.items.wire.messages import Ended, Look, Offered, Shown, Target

PREVIEW_SECONDS = 1.0  # the next item's preview waits behind this one
LONGEST_NAME = 12
# A far host may give no other meaning to the keys that work the console itself.
_OURS = (actions.QUIT, actions.PALETTE, actions.FILTER, actions.SEARCH, actions.NEXT, actions.DOCTOR)
_overdue: WeakKeyDictionary[Connection, tuple[str, Call]] = WeakKeyDictionary()


def _row(item: FarItem) -> Row:
    row = item.card.row
    row = row._replace(
        shape=one_line(row.shape, 1),
        label=f"{one_line(row.label, LONGEST_NAME)}@{item.host}" if row.label else item.host,
        when=row.when and item.here(row.when),
    )
    return row._replace(tone="dim", text=f"stale · {row.text}") if item.stale and item.card.stamp else row


def _of_host(item: FarItem) -> Preview:
    blocks = [fact("state", item.card.row.state)]
    if hello := item.link.standing.hello:
        blocks += [fact("version", hello.program), fact("agents", item.card.row.text)][
            : 1 if item.stale else 2
        ]
        if hello.withheld:
            blocks.append(fact("withheld", f"It lists its agents and no more, since {hello.withheld}."))
    if trouble := item.link.standing.trouble:
        blocks += [
            fact("cause", trouble.cause, "bad"),
            fact("fix", f"{trouble.fix} It is tried again by itself."),
        ]
    return Preview(item.host, blocks)


def _look(connection: Connection, item: FarItem) -> Shown:
    """An answer that comes too late serves the next look at the same item."""
    about, call = _overdue.pop(connection, ("", None))
    if call and about != item.id:
        connection.forget(call)
    if call is None or about != item.id:
        call = connection.begin()
        connection.send(Look(call.number, item.screen, Target(item.card.id, item.card.stamp)))
    try:
        reply = call.replies.get(timeout=PREVIEW_SECONDS)
    except Empty:
        _overdue[connection] = item.id, call
        raise Problem(f"{item.host} is slow to answer") from None
    connection.forget(call)
    if not isinstance(reply, Shown):
        raise Problem(reply.words if isinstance(reply, Ended) else f"the link to {item.host} was cut")
    return reply


def _preview(viewer: Viewer, item: FarItem) -> Preview:
    """It raises rather than show something else, which would count as having read the item."""
    if not item.card.stamp:
        return _of_host(item)
    if item.stale:
        raise Problem(f"{item.host} is offline: {item.stale}")
    shown = _look(relay.connection_of(item), item)
    return Preview(f"{item.host} · {shown.title}", shown.blocks or [text("")], shown.earlier)


@lru_cache(maxsize=512)
def _offer(offered: Offered) -> Offer | None:
    """Equal offers are one, so that a selection is sent to its host in one action."""
    action = actions.REGISTRY.get(offered.action)
    if action is None or action in _OURS or action.role not in (Role.ACT, Role.WRITE):
        return None

    def unless(item: FarItem) -> str:
        return f"{item.host} is offline" if item.stale else offered.refusal

    label, run = one_line(offered.label, 20), partial(relay.run, action)
    how = offered.many, offered.footer, offered.needs
    return Offer(action, label, offered.help, run, unless, *how, relayed=True)


class _FarKind(Kind[FarItem]):
    def offers_on(self, item: FarItem) -> Sequence[Offer]:
        return list(filter(None, map(_offer, item.offers)))


kind = _FarKind(
    FarItem,
    "now",
    row=_row,
    preview=_preview,
    words=lambda item: f"{item.card.row.label} {item.card.words}",
    live=True,
)
