"""Each route of the hub beside its own /health, with an empty store and with 50,000 messages."""

import json
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import psutil

from benchmarks.measure import Result, huge, milliseconds, scaled, side_by_side
from miadi_tui.backends.hub import settings, storage
from miadi_tui.backends.hub.hub_rules import Hub
from miadi_tui.backends.platform import store
from miadi_tui.demo import sample_hub
from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.world import Size

STORED = 50_000
PEERS = 50
ROUNDS = 300
ROOM = "miadi"
PROMPT = "Could you check whether the plan still holds, and say what you would change? " * 3


def card(peer: int) -> dict[str, Any]:
    return {"project": ROOM, "session_id": f"s-{peer}", "name": f"peer-{peer}", "model": "sample"}


def prompt(number: int, peers: int) -> dict[str, Any]:
    return {
        "project": ROOM,
        "sender_session": f"s-{number % peers}",
        "target": f"peer-{(number + 1) % peers}",
        "prompt": PROMPT,
        "hops": 0,
        "idempotency_key": str(uuid.uuid4()),
    }


def answer(receipt: dict[str, Any]) -> dict[str, Any]:
    return {"responder_session": receipt["target_session"], "response": "It holds."}


def fill(path: str, messages: int, peers: int) -> None:
    """Through the hub's own rules, unflushed. One prompt in five stays unanswered."""
    with closing(store.database(path, storage.SCHEMA, storage.VERSION)) as connection:
        hub = Hub(
            storage.Storage(connection, None),
            settings.Timers(),
            settings.Limits(max_messages=2 * messages),
            print,
        )
        connection.execute("PRAGMA synchronous = OFF")
        for peer in range(peers):
            hub.register(card(peer))
        for number in range(messages):
            receipt = hub.send(prompt(number, peers))
            if number // peers % 5:
                hub.respond(receipt["msg_id"], answer(receipt))


def flusher(sandbox: Sandbox) -> Callable[[], None]:
    """What this disk takes to flush a write, as every send must."""
    file = sandbox.cleanup.enter_context(open(sandbox.root / "flushed", "ab", buffering=0))  # noqa: SIM115

    def flush() -> None:
        file.write(PROMPT.encode())
        os.fsync(file.fileno())

    return flush


def measure(sandbox: Sandbox, stored: int, peers: int) -> Iterator[Result]:
    label = f"{stored:,} stored" if stored else "empty"
    fill(f"{sandbox.root}/hub.sqlite3", stored, peers)
    began = time.perf_counter()
    process = sample_hub.start(sandbox, store=f"{sandbox.root}/hub", max_messages=stored + STORED)
    startup = (time.perf_counter() - began) * 1000
    # The lightest client there is, on one connection: a heavier one would hide the hub's own time.
    connection = sandbox.cleanup.enter_context(closing(sample_hub.connect(sandbox)))
    headers = {"Authorization": f"Bearer {sandbox.env[settings.TOKEN]}"}

    def call(method: str, path: str, body: object = None) -> Any:
        connection.request(method, path, json.dumps(body).encode() if body else None, headers)
        response = connection.getresponse()
        assert response.status in (200, 202), response.read()
        return json.load(response)

    def replay() -> None:
        with closing(sample_hub.connect(sandbox)) as stream:
            stream.request("GET", f"/v1/events?project={ROOM}&session_id=s-0", headers=headers)
            events = stream.getresponse()
            call("DELETE", "/v1/agents/s-0")  # ends the stream once it has given everything
            events.read()

    for peer in range(peers):
        call("POST", "/v1/agents/register", card(peer))
    sent: list[dict[str, Any]] = []
    health, flush, send = side_by_side(
        lambda: call("GET", "/health"),
        flusher(sandbox),
        lambda: sent.append(call("POST", "/v1/messages", prompt(len(sent), peers))),
        rounds=ROUNDS,
    )
    basis = f"at most 3× /health ({health:.2f} ms) plus one fsync ({flush:.2f} ms)"
    yield Result(f"hub, one send, {label}", send, "ms", 3 * health + flush, basis)
    # Now and then SQLite folds its log into the store, and that send waits longer.
    times = sorted(
        milliseconds(lambda: call("POST", "/v1/messages", prompt(0, peers))) for _ in range(ROUNDS)
    )
    yield Result(f"hub, a slow send (99th percentile), {label}", times[-ROUNDS // 100])
    others = {
        "read a message": lambda: call(
            "GET", f"/v1/messages/{sent[-1]['msg_id']}?caller_session={sent[-1]['target_session']}"
        ),
        "answer": lambda: call("POST", f"/v1/messages/{sent[-1]['msg_id']}/response", answer(sent.pop())),
        "heartbeat": lambda: call("POST", "/v1/agents/s-1/heartbeat", {"project": ROOM}),
        "register again": lambda: call("POST", "/v1/agents/register", card(1)),
        f"list {peers} peers": lambda: call("GET", f"/v1/agents?project={ROOM}"),
    }
    health, *times = side_by_side(lambda: call("GET", "/health"), *others.values(), rounds=ROUNDS)
    for what, taken in zip(others, times, strict=True):
        yield Result(f"hub, {what}, {label}", taken, basis=f"{taken / health:.2f}× /health")
    yield Result(f"hub, open a stream and read its replay, {label}", milliseconds(replay))
    yield Result(f"hub, start to first answer, {label}", startup)
    yield Result(f"hub, memory, {label}", psutil.Process(process.pid).memory_info().rss / 2**20, "MiB")


def run(size: Size) -> Iterator[Result]:
    for stored in [scaled(STORED, size)] if huge(size) else [0, STORED]:
        with Sandbox() as sandbox:  # on the disk at any size, since a send waits for it
            yield from measure(sandbox, stored, scaled(PEERS, size))
