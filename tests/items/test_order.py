import math
import time
from typing import NamedTuple

from miadi_tui.backends.approvals.source import Approvals
from miadi_tui.backends.platform.feed import Reading
from miadi_tui.backends.platform.source import Need
from miadi_tui.items.queue import queue_of
from miadi_tui.items.snoozes import Snoozes


class Thing(NamedTuple):
    id: str


def reading(*needs, covered=None):
    return Reading(Approvals(needs, covered or {}))


def asleep(*keys):
    return Reading(Snoozes(dict.fromkeys(keys, math.inf)))


def order(**readings):
    return [need.item.id for need in queue_of(readings).waiting]


def waiting(since):
    return Need(Thing("agent"), "agents", "waiting", since, True, dialog_in="s")


def test_what_expires_comes_first_then_what_blocks_then_what_stopped_then_the_latest_news():
    now = time.time()
    assert order(
        takes=reading(Need(Thing("new"), "takes", "unheard", now), Need(Thing("old"), "takes", "unheard", 1)),
        room=reading(
            Need(Thing("prompt"), "prompts", "prompt", now - 10, True, now + 1700),
            Need(Thing("expiring"), "prompts", "prompt", now, True, now + 60),
        ),
        diary=reading(Need(Thing("entry"), "diary", "review", 0)),
        terminals=reading(waiting(now - 90), Need(Thing("lost"), "agents", "lost", now)),
    ) == ["expiring", "agent", "prompt", "lost", "new", "old", "entry"]


def test_a_waiting_agent_is_queued_as_its_request_and_not_again_once_that_is_answered():
    waits = reading(waiting(100))
    asks = reading(Need(Thing("request"), "agents", "permission", 100, True), covered={"s": math.inf})
    assert order(terminals=waits, approvals=asks) == ["request"]
    assert order(terminals=waits, approvals=reading(covered={"s": 101})) == []
    assert order(terminals=waits, approvals=reading(covered={"s": 99})) == ["agent"]


def test_a_snooze_covers_one_wait_only():
    snoozes = asleep(waiting(100).key)
    assert order(terminals=reading(waiting(100)), snoozes=snoozes) == []
    assert order(terminals=reading(waiting(200)), snoozes=snoozes) == ["agent"]


def test_a_snooze_stored_without_an_occasion_still_holds():
    lost = Need(Thing("pane"), "agents", "lost", 100, occasion="s 100")
    assert order(terminals=reading(lost), snoozes=asleep("pane lost")) == []


def test_equal_waits_keep_one_order():
    room = reading(*(Need(Thing(name), "prompts", "prompt", 100, True) for name in ("b", "c", "a")))
    terminals = reading(waiting(100))
    assert order(room=room, terminals=terminals) == order(terminals=terminals, room=room) == [*"bca", "agent"]
