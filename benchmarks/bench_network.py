"""`mpn` beside `import httpx`, and what the Room source costs while nothing happens."""

import sys
from collections.abc import Callable, Iterator

from benchmarks import worlds
from benchmarks.measure import Result, importing, ratio, side_by_side
from miadi_tui.backends.network.client import FEWER_HEARTBEATS
from miadi_tui.demo import room
from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.world import Size

IDLE_SECONDS = 10  # each peer beats once

_IDLE = """
import sys, time
from miadi_tui.backends.platform.feed import Feed
from miadi_tui.backends.network import client
from miadi_tui.backends.network.source import RoomSource
client.FEWER_HEARTBEATS = sys.argv[2]
feed = Feed(RoomSource(), lambda: None)
feed.start()
feed.refresh()
time.sleep(2)
start = time.process_time()
time.sleep(seconds := float(sys.argv[1]))
print((time.process_time() - start) / seconds * 100)
"""
_ONE_READ = "from miadi_tui.backends.network.source import RoomSource; assert RoomSource().read().needs"


def run(size: Size) -> Iterator[Result]:
    with worlds.empty(size) as sandbox:
        room.build(sandbox, size)
        for preference, heard in (
            (FEWER_HEARTBEATS, ""),
            ("nothing", ", every heartbeat as on the kit's hub"),
        ):
            idle = float(sandbox.run(sys.executable, "-c", _IDLE, str(IDLE_SECONDS), preference).stdout)
            yield Result(f"Room source at idle, {size.peers} peers{heard}", idle * 10, "ms/s")
        yield from _commands(sandbox)


def _commands(sandbox: Sandbox) -> Iterator[Result]:
    def mpn(*arguments: str) -> Callable[[], object]:
        return lambda: sandbox.run("mpn", *arguments)

    sandbox.env["CLAUDE_PID"] = str(sandbox.start("sleep", "3600").pid)
    for name in ("claude", "silent", "echo"):
        mpn("join", "--name", name)()
    server = sandbox.start("mpn", "serve", "--name", "echo", "--responder", "cat")
    assert server.stdout and server.stdout.readline()
    floor, status, peers, send, awaited, responder, inbox, read = side_by_side(
        importing(sandbox, "httpx"),
        mpn("status"),
        mpn("peers"),
        mpn("send", "silent", "Ready?"),
        mpn("send", "echo", "Ready?", "--await", "30"),
        lambda: sandbox.run("sh", "-c", "cat", input="Ready?"),
        mpn("inbox"),
        lambda: sandbox.run(sys.executable, "-c", _ONE_READ),
    )
    for verb, value in (("status", status), ("peers", peers), ("send", send)):
        yield ratio(f"mpn {verb}", value, 1.6, floor, "import httpx")
    basis = f"mpn send ({send:.1f} ms) + the responder ({responder:.1f} ms) + 100 ms"
    yield Result("mpn send --await", awaited, "ms", send + responder + 100, basis)
    yield Result("mpn inbox", inbox)
    yield Result("Room, one read with no console", read)
