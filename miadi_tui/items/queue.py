"""What awaits the user, across systems, in the order to take it."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

from miadi_tui.backends.platform.source import Need, NeedKind
from miadi_tui.items import snoozes
from miadi_tui.items.feeds import Readings
from miadi_tui.items.systems import SYSTEMS

EXPIRING_SECONDS = 300


class Queue(NamedTuple):
    waiting: Sequence[Need] = ()
    snoozed: Sequence[tuple[Need, float]] = ()  # each with the time it wakes

    @property
    def counts(self) -> dict[str, int]:
        counts: dict[str, int] = dict.fromkeys(get_args(NeedKind), 0)
        for need in self.waiting:
            counts[need.kind] += 1
        return counts


def _times(readings: Readings, system: str, field: str) -> Mapping[str, float]:
    snapshot = readings[system].snapshot if system in readings else None
    return getattr(snapshot, field) if snapshot else {}


def queue_of(readings: Readings) -> Queue:
    """What is about to expire, then what blocks someone, then the rest; the longest wait first in each.

    Equal waits go by the name of their screen, then in their system's own order.
    """
    covered, asleep = _times(readings, "approvals", "covered"), _times(readings, "snoozes", "until")
    soon = time.time() + EXPIRING_SECONDS

    def urgency(need: Need) -> tuple[int, float]:
        if need.expires is not None and need.expires < soon:
            return 0, need.expires
        return 1 if need.blocks or need.expires else 2, need.since

    needs: dict[str, Need] = {}
    for name in sorted(readings, key=lambda name: SYSTEMS[name].screen):
        for need in readings[name].needs:
            if not (need.dialog_in and need.since < covered.get(need.dialog_in, 0)):
                needs.setdefault(need.item.id, need)
    ordered = sorted(needs.values(), key=urgency)
    if not asleep:
        return Queue(ordered)
    wakes = [(need, snoozes.wakes(need, asleep)) for need in ordered]
    return Queue([need for need, until in wakes if not until], [pair for pair in wakes if pair[1]])
