"""What awaits the person, across systems, in the order he should take it."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from miadi_tui.backends.platform import feed
from miadi_tui.backends.platform.feed import Reading
from miadi_tui.backends.platform.source import Need, Source
from miadi_tui.items.now.source import NowSnapshot, NowSource

KINDS = ("takes", "diary", "prompts", "agents")
EXPIRING_SECONDS = 300


class Queue(NamedTuple):
    waiting: Sequence[Need] = ()
    snoozed: Sequence[tuple[Need, float]] = ()  # each with the time it wakes

    @property
    def counts(self) -> dict[str, int]:
        counts = dict.fromkeys(KINDS, 0)
        for need in self.waiting:
            counts[need.kind] += 1
        return counts


def key(need: Need) -> str:
    """Names this one call for attention: an agent that waits a second time has a new key."""
    return f"{need.item.id} {need.why}" + (f" {need.since:.0f}" if need.blocks else "")


def queue(readings: Mapping[str, Reading[Any]]) -> Queue:
    """What is about to expire, then what blocks someone, then the rest; the longest wait first in each.

    Equal waits go by the name of their system, then in that system's own order.
    """
    own: NowSnapshot = readings.get("now", Reading()).snapshot or NowSnapshot((), {}, {}, ())
    asking = {getattr(need.item, "session_id", None) for need in own.needs}
    soon = time.time() + EXPIRING_SECONDS

    def covered(need: Need) -> bool:
        """A waiting agent is queued as its request, where we have or have just answered one."""
        session = getattr(need.item, "session_id", "")
        return session in asking or need.since < own.answered.get(session, 0)

    def urgency(need: Need) -> tuple[int, float]:
        if need.expires is not None and need.expires < soon:
            return 0, need.expires
        return 1 if need.blocks or need.expires else 2, need.since

    needs: dict[str, Need] = {}
    for name in sorted(readings):
        for need in readings[name].needs:
            if not (name == "terminals" and need.blocks and covered(need)):
                needs.setdefault(need.item.id, need)
    ordered = sorted(needs.values(), key=urgency)
    if not own.snoozed:
        return Queue(ordered)
    return Queue(
        [need for need in ordered if key(need) not in own.snoozed],
        [(need, own.snoozed[key(need)]) for need in ordered if key(need) in own.snoozed],
    )


def read_once() -> dict[str, Reading[Any]]:
    """Every system, for when no console is running."""
    from concurrent.futures import ThreadPoolExecutor

    from miadi_tui.backends.diary.source import DiarySource
    from miadi_tui.backends.network.source import RoomSource
    from miadi_tui.backends.takes.source import TakesSource
    from miadi_tui.backends.terminals.source import TerminalsSource

    sources: dict[str, Source[Any]] = {
        "now": NowSource(),
        "takes": TakesSource(),
        "diary": DiarySource(),
        "room": RoomSource(),
        "terminals": TerminalsSource(),
    }
    with ThreadPoolExecutor(len(sources)) as pool:
        return dict(zip(sources, pool.map(feed.read, sources.values()), strict=True))
