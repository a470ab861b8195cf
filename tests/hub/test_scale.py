import sqlite3
from contextlib import closing

import pytest

from miadi_tui.backends.hub.hub_rules import Hub
from miadi_tui.backends.hub.settings import Limits, Timers
from miadi_tui.backends.hub.storage import BATCH, SCHEMA, Storage


class Bench:
    """A hub in memory, whose work is counted in steps of SQLite's own machine."""

    def __init__(self, connection):
        connection.executescript(SCHEMA)
        self.connection, self.now, self.keys = connection, 0, 0
        limits = Limits(max_inbox=10_000)
        self.hub = Hub(Storage(connection, None), Timers(), limits, pytest.fail, lambda: self.now)
        for peer in ("heron", "otter"):
            self.hub.register({"project": "room", "session_id": peer, "name": peer, "model": "m"})

    def send(self):
        self.keys += 1
        fields = {"project": "room", "sender_session": "heron", "target": "otter", "prompt": "Ready?"}
        return self.hub.send(fields | {"hops": 0, "idempotency_key": str(self.keys)})["msg_id"]

    def exchange(self):
        self.hub.respond(self.send(), {"responder_session": "otter"})

    def steps(self):
        taken = []
        self.connection.set_progress_handler(lambda: taken.append(1), 1)
        self.exchange()
        self.hub.health()
        self.hub.sweep()
        self.connection.set_progress_handler(None, 1)
        return len(taken)


@pytest.fixture
def bench():
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        yield Bench(connection)


def test_the_work_of_an_exchange_does_not_grow_with_the_store(bench):
    empty = bench.steps()
    for _ in range(5000):
        bench.exchange()
    assert 0 < bench.steps() < empty * 1.2


def test_a_great_many_messages_expire_in_short_steps(bench):
    for _ in range(BATCH * 2 + 1):
        bench.send()
    bench.now = 3600
    assert [bench.hub.sweep() for _ in range(3)] == [True, True, False]
    assert bench.hub.health()["messages"] == 0
