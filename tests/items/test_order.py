import time
from typing import NamedTuple

from miadi_tui.backends.platform.feed import Reading
from miadi_tui.backends.platform.source import Need
from miadi_tui.items import queue
from miadi_tui.items.now.source import NowSnapshot


class Thing(NamedTuple):
    id: str
    session_id: str = ""


def reading(*needs, answered=None, snoozed=None):
    return Reading(NowSnapshot(needs, answered or {}, snoozed or {}, ()))


def ids(**readings):
    return [need.item.id for need in queue.queue(readings).waiting]


def test_what_expires_then_what_blocks_then_the_longest_wait():
    now = time.time()
    assert ids(
        takes=reading(Need(Thing("new"), "takes", "unheard", now), Need(Thing("old"), "takes", "unheard", 1)),
        room=reading(
            Need(Thing("prompt"), "prompts", "prompt", now - 10, True, now + 1700),
            Need(Thing("expiring"), "prompts", "prompt", now, True, now + 60),
        ),
        terminals=reading(Need(Thing("agent", "s"), "agents", "waiting", now - 90, True)),
    ) == ["expiring", "agent", "prompt", "old", "new"]


def test_a_waiting_agent_is_queued_as_its_request_and_again_only_for_a_later_wait():
    waits = reading(Need(Thing("agent", "s"), "agents", "waiting", 100, True))
    asks = reading(Need(Thing("request", "s"), "agents", "permission", 100, True))
    assert ids(now=asks, terminals=waits) == ["request"]
    assert ids(now=reading(answered={"s": 101}), terminals=waits) == []
    assert ids(now=reading(answered={"s": 99}), terminals=waits) == ["agent"]


def test_a_snooze_covers_one_wait_and_not_the_next():
    first, second = (Need(Thing("agent", "s"), "agents", "waiting", since, True) for since in (100, 200))
    asleep = reading(snoozed={queue.key(first): time.time() + 60})
    assert ids(now=asleep, terminals=reading(first)) == []
    assert ids(now=asleep, terminals=reading(second)) == ["agent"]


def test_equal_waits_keep_their_systems_order_whichever_system_was_read_first():
    room = reading(*(Need(Thing(name), "prompts", "prompt", 100, True) for name in ("b", "c", "a")))
    terminals = reading(Need(Thing("agent", "s"), "agents", "waiting", 100, True))
    assert ids(room=room, terminals=terminals) == ["b", "c", "a", "agent"]
    assert ids(terminals=terminals, room=room) == ["b", "c", "a", "agent"]
