"""What awaits the user, across systems, in the order to take it."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args

from miadi_tui.backends.platform.source import Need, NeedKind
from miadi_tui.items import snoozes
from miadi_tui.items.feeds import Readings
from miadi_tui.items.systems import SYSTEMS

EXPIRING_SECONDS = 300
SECTIONS = BLOCKED, STOPPED, NEW, LATER = "Blocked on you", "Stopped", "New", "When you have time"
_SECTION_OF = {
    **dict.fromkeys(("error", "interrupted", "lost", "failed"), STOPPED),
    **dict.fromkeys(("unheard", "unanswered", "done", "answer"), NEW),
}


class Queue(NamedTuple):
    waiting: Sequence[Need] = ()
    snoozed: Sequence[tuple[Need, float]] = ()  # each with the time it wakes
    replaced: Sequence[tuple[str, str]] = ()  # the ids of a waiting agent, and of the request in its place

    @property
    def counts(self) -> dict[str, int]:
        counts: dict[str, int] = dict.fromkeys(get_args(NeedKind), 0)
        for need in self.waiting:
            counts[need.kind] += 1
        return counts


def _told(readings: Readings, system: str, field: str) -> Mapping[str, Any]:
    snapshot = readings[system].snapshot if system in readings else None
    return getattr(snapshot, field) if snapshot else {}


def section(need: Need) -> str:
    if need.blocks or need.expires:
        return BLOCKED
    return _SECTION_OF.get(need.why, LATER)


def queue_of(readings: Readings) -> Queue:
    """By section. What is about to expire leads. In New the latest is first, and elsewhere the longest wait.

    Equal waits go by the name of their screen, then in their system's own order. Of what several hosts
    list alike, ours counts.
    """
    covered, asleep = _told(readings, "approvals", "covered"), _told(readings, "snoozes", "until")
    prompted = _told(readings, "prompts", "next_for")
    soon = time.time() + EXPIRING_SECONDS

    def urgency(need: Need) -> tuple[int, float]:
        if need.expires is not None and need.expires < soon:
            return -1, need.expires
        return SECTIONS.index(title := section(need)), -need.since if title == NEW else need.since

    needs: dict[str, Need] = {}
    replaced = list(_told(readings, "hosts", "replaced").items())
    request_of = _told(readings, "approvals", "request_of")
    for name in sorted(readings, key=lambda name: (name == "hosts", SYSTEMS[name].screen)):
        for need in readings[name].needs:
            has_request = need.dialog_in and need.since < covered.get(need.dialog_in, 0)
            goes_on = need.why == "done" and getattr(need.item, "session_id", "") in prompted
            if not (has_request or goes_on):
                needs.setdefault(need.alike or need.item.id, need)
            elif need.dialog_in in request_of:
                replaced.append((need.item.id, request_of[need.dialog_in]))
    ordered = sorted(needs.values(), key=urgency)
    if not asleep:
        return Queue(ordered, (), replaced)
    wakes = [(need, snoozes.wakes(need, asleep)) for need in ordered]
    return Queue([need for need, until in wakes if not until], [pair for pair in wakes if pair[1]], replaced)
