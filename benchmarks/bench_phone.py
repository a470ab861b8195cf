"""Each route of the phone service, a take from upload to text, and the hook's call to `ensure`."""

import itertools
import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from benchmarks import worlds
from benchmarks.measure import Result, importing, side_by_side
from miadi_tui.demo import agents, world
from tests.support.phone import EPISODE, Phone, silence, tailscale, voice_service
from tests.support.pocket import OpenPage, granted

BUDGET = 500
ENSURE = "from miadi_tui.backends.phone.service_start import ensure; ensure()"


def _routes(phone):
    take, reply = phone.record(), phone.reply().json()["id"]
    recordings, offsets, part = itertools.count(), itertools.count(), bytes(24_000)

    def get(path, **headers):
        return lambda: phone.http.get(path, params={"episode": EPISODE}, headers=headers)

    def voice():
        return phone.http.post(f"/api/replies/{phone.reply().json()['id']}/voice")

    yield "the page", get("/")
    yield "health", get("/api/health")
    yield "episodes", get("/api/episodes")
    yield "thread", get("/api/thread")
    yield "list replies", get("/api/replies")
    yield "a take's audio, one range", get(f"/api/captures/audio/{take}.m4a", Range="bytes=0-999")
    yield "a reply's audio", get(f"/api/replies/{reply}/audio")
    yield "post a reply", phone.reply
    yield "post and voice a reply, stand-in voice", voice
    yield "a 3 s part", lambda: phone.part(part, next(offsets) * len(part))
    yield (
        "a whole take, 1 MB",
        lambda: phone.send(bytes(10**6), rec=f"recording-{next(recordings):08}", wait=0),
    )


def _take_to_text(phone):
    record = phone.captures / phone.record(silence(10), kind="audio/wav") / "capture.json"
    while not record.exists():
        time.sleep(0.002)


def _changes(phone):
    """Each from its cause until the open page has the news."""
    agent, page = agents.StandIn(phone.sandbox, status="busy"), OpenPage(granted(phone))
    page.told("Listed", loaded=True)
    took = []
    for line in ["/waiting", "/busy"] * 4:
        time.sleep(0.3)
        heard, began = len(page.heard), time.perf_counter()
        agent.tell(line)
        while not any(each.get("order") is not None for each in page.heard[heard:]):
            time.sleep(0.002)
        took.append(time.perf_counter() - began)
    yield Result("phone: an agent's wait to the open page", 1000 * statistics.median(took), budget=BUDGET)

    def changes(seen):
        return phone.http.get("/api/changes", params={"episode": EPISODE, "seen": seen}).json()["seen"]

    with ThreadPoolExecutor(1) as pool:
        changed = pool.submit(changes, changes(""))
        time.sleep(0.05)  # just after a look, which is the worst time
        began = time.perf_counter()
        phone.reply()
        changed.result()
        phone.thread()
    yield Result("phone: a reply to the open page", 1000 * (time.perf_counter() - began), budget=BUDGET)


def run(size: world.Size):
    with worlds.with_chronicle(size) as sandbox:
        voice_service(sandbox)
        tailscale(sandbox)
        phone = Phone(sandbox)
        floor = importing(sandbox, "json")

        def ensure():
            sandbox.run(sys.executable, "-c", ENSURE)

        def beside_floor(what, rounds):
            took, bare = side_by_side(ensure, floor, rounds=rounds)
            return Result(f"phone: ensure, {what}", took, basis=f"{took / bare:.1f}× the hook floor")

        yield beside_floor("service down", 1)
        sandbox.run("miadi-console", "phone", "ensure")
        yield beside_floor("service up", 9)
        phone.http.post("/api/pair", json={"code": phone.code()}).raise_for_status()
        (took,) = side_by_side(lambda: _take_to_text(phone), rounds=5)
        yield Result("phone: a 10 s take to its text, stand-in transcriber", took)
        for name, call in _routes(phone):
            (took,) = side_by_side(lambda call=call: call().raise_for_status())
            yield Result(f"phone: {name}", took)
        with mock.patch.dict(os.environ, sandbox.env, clear=True):
            yield from _changes(phone)
