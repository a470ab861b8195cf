"""Every exchange recorded from the kit's hub, replayed against ours over real sockets."""

import json
import re
from contextlib import ExitStack

import pytest

from miadi_tui.backends.hub import settings
from miadi_tui.backends.hub.store_opening import open_storage
from miadi_tui.backends.platform import clock as times
from miadi_tui.demo import sample_hub
from tests.support import RECORDINGS, REPOSITORY
from tests.support.hub import Caller, Clock, Events, full_disk, restart, store_file

RECORDING = json.loads((RECORDINGS / "hub-exchanges.json").read_text(encoding="utf-8"))
TOKEN = RECORDING["conventions"]["token"]
AUTHORIZATION = {"none": None, "wrong": "Bearer another-token", "lowercase_scheme": f"bearer {TOKEN}"}
TIMERS = {
    "heartbeat_ms": "heartbeat_seconds",
    "stale_after_ms": "stale_seconds",
    "message_ttl_ms": "message_seconds",
    "sweep_every_ms": "sweep_seconds",
    "forget_peer_after_ms": "forget_seconds",
    "stream_keepalive_ms": "keepalive_seconds",
}
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def forget_answered_prompts(step):
    for message in step["store"]["messages"]:
        if "completed_at" in message:
            message["prompt"] = None


def keep_no_refused_message(step):
    step["response"]["body"]["messages"] -= 1


ON_PURPOSE = {
    "store contents": forget_answered_prompts,
    "the refused message exists anyway": keep_no_refused_message,
}


def comparable(value):
    """Times differ between runs, but their form and a message's lifetime do not."""
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if not isinstance(value, dict):
        return "a time" if isinstance(value, str) and ISO_TIME.fullmatch(value) else value
    plain = {key: comparable(item) for key, item in value.items()}
    if "expires_at" in value:
        plain["lifetime"] = round(times.parse(value["expires_at"]) - times.parse(value["created_at"]), 2)
    return plain


class Replay:
    def __init__(self, sandbox, options):
        sandbox.env[settings.TOKEN] = TOKEN
        self.sandbox, self.caller, self.clock = sandbox, Caller(sandbox), Clock(sandbox)
        self.options = {TIMERS[key]: value / 1000 for key, value in options.items() if key in TIMERS}
        if options:
            self.options |= {"store": settings.IN_MEMORY, "command": self.clock.command}
        self.hub = sample_hub.start(sandbox, **self.options)
        self.ids, self.streams, self.fault = {}, {}, ExitStack()

    def play(self, recorded):
        text = UUID.sub(lambda found: self.ids.get(found[0], found[0]), json.dumps(recorded))
        step = json.loads(text, object_hook=self.expand)
        ON_PURPOSE.get(step["name"], lambda step: None)(step)
        getattr(self, step.get("action", "request"))(step)
        # An unexpected frame is met in place of a later one, or at the stream's end.
        for name, frames in step.get("frames", {}).items():
            text = UUID.sub(lambda found: self.ids.get(found[0], found[0]), json.dumps(frames))
            expected = [frame for frame in json.loads(text) if "comment" not in frame]
            assert comparable([self.streams[name].next() for _ in expected]) == comparable(expected)
        for name in step.get("streams_ended", ()):
            assert self.streams.pop(name).rest() == []

    @staticmethod
    def expand(value):
        return value["$repeat"][0] * value["$repeat"][1] if "$repeat" in value else value

    def open(self, step, recorded_headers):
        request = step["request"]
        body = request.get("raw_body")
        if "body" in request:
            body = json.dumps(request["body"], ensure_ascii=False, separators=(",", ":"))
        headers = request.get("headers", {})
        if "auth" in request:
            headers["Authorization"] = AUTHORIZATION[request["auth"]]
        connection, response = self.caller.open(
            request["method"], request["path"], body and body.encode(), headers
        )
        assert response.status == step["response"]["status"]
        for name in ("content-type", "cache-control", "x-accel-buffering", "Transfer-Encoding"):
            assert response.getheader(name) == RECORDING[recorded_headers].get(name)
        return connection, response

    def request(self, step):
        body, expected = json.load(self.open(step, "json_response_headers")[1]), step["response"]["body"]
        if step["response"]["status"] == 202:
            assert UUID.fullmatch(body["msg_id"])
            self.ids[expected["msg_id"]] = expected["msg_id"] = body["msg_id"]
        assert comparable(body) == comparable(expected)

    def open_stream(self, step):
        self.streams[step["stream"]] = Events(*self.open(step, "stream_response_headers"))

    def close_stream(self, step):
        self.streams.pop(step["stream"]).close()
        self.caller.health()  # a round trip, in which the hub learns of it

    def wait(self, step):
        self.clock.advance(step["ms"] / 1000)

    def read_store(self, step):
        copy = self.sandbox.root / "copy.sqlite3"
        for suffix in ("", "-wal"):
            with open(f"{store_file()}{suffix}", "rb") as source, open(f"{copy}{suffix}", "wb") as target:
                target.write(source.read())
        expected = step["store"]["messages"]
        with open_storage(str(copy), pytest.fail) as storage:
            assert storage.count == len(expected)
            stored = [storage.get(message["msg_id"]) for message in expected]
        assert comparable([each.public() | {"prompt": each.prompt} for each in stored]) == comparable(
            expected
        )

    def kill_and_restart_hub(self, step):
        self.hub = restart(self.sandbox, self.hub, **self.options)

    def make_store_unwritable(self, step):
        self.fault.enter_context(full_disk(self.hub))

    def make_store_writable(self, step):
        self.fault.close()


@pytest.mark.parametrize("scenario", RECORDING["scenarios"], ids=lambda scenario: scenario["id"])
def test_our_hub_answers_as_the_kits_did(sandbox, scenario):
    replay = Replay(sandbox, scenario.get("hub", {}))
    for step in scenario["steps"]:
        print(step["name"])
        replay.play(step)
    replay.hub.terminate()
    assert {name: events.rest() for name, events in replay.streams.items()} == {
        name: [] for name in replay.streams
    }


@pytest.mark.parametrize("step", ON_PURPOSE)
def test_the_manual_lists_each_step_where_we_differ(step):
    assert step in (REPOSITORY / "docs/reference/network.md").read_text(encoding="utf-8")
