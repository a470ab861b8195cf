"""The client makes the requests recorded against the kit's hub, and understands each recorded reply."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from miadi_tui.backends.network import protocol
from miadi_tui.backends.network.client import HubClient
from miadi_tui.backends.network.protocol import HubProblem, HubRefused, Profile, Unreachable, WrongToken
from miadi_tui.backends.platform import clock
from tests.support import RECORDINGS


def repeated(value):
    return value["$repeat"][0] * value["$repeat"][1] if "$repeat" in value else value


RECORDING = json.loads((RECORDINGS / "hub-exchanges.json").read_text("utf-8"), object_hook=repeated)
TOKEN = RECORDING["conventions"]["token"]


class Playback(BaseHTTPRequestHandler):
    """Notes the request, and gives the reply it was handed."""

    protocol_version = "HTTP/1.1"

    def play(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.heard = self.command, self.path, body, self.headers["Authorization"]
        status, kind, content = self.server.reply
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", len(content))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = play

    def log_message(self, *_):
        pass


@pytest.fixture
def playback():
    with ThreadingHTTPServer(("127.0.0.1", 0), Playback) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.url = f"http://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()


def wire(frames):
    def lines(frame):
        if "comment" in frame:
            return frame["comment"]
        name = f"id: {frame['id']}\n" if "id" in frame else ""
        return f"{name}event: {frame['event']}\ndata: {json.dumps(frame['data'], ensure_ascii=False)}"

    return "".join(lines(frame) + "\n\n" for frame in frames).encode()


def call_for(request):
    """The client's way to make a recorded request; None for one that it has no way to get wrong."""
    if "raw_body" in request or request.get("auth") == "lowercase_scheme" or "%A/" in request["path"]:
        return None
    address, body = urlsplit(request["path"]), request.get("body") or {}
    query, get = dict(parse_qsl(address.query)), body.get
    name = unquote(address.path.split("/")[3]) if address.path.count("/") > 2 else ""

    def events(hub):
        with hub.events(query["project"], query["session_id"]) as stream:
            return list(stream)

    def send(hub):
        extras = {key: get(key) for key in ("hops", "idempotency_key", "conversation_id", "response_schema")}
        return hub.send(get("project"), get("sender_session"), get("target"), get("prompt"), **extras)

    routes = {
        "GET /health": HubClient.health,
        "POST /v1/agents/register": lambda hub: hub.register(Profile(*map(get, Profile._fields))),
        "POST /v1/agents/.+/heartbeat": lambda hub: hub.heartbeat(
            get("project"), name, get("context_used_pct"), get("model")
        ),
        "DELETE /v1/agents/.+": lambda hub: hub.unregister(name),
        r"GET /v1/agents\?project=.+": lambda hub: hub.agents(query["project"]),
        r"GET /v1/events\?project=.+&session_id=.+": events,
        "POST /v1/messages": send,
        "POST /v1/messages/.+/response": lambda hub: hub.respond(
            name, get("responder_session"), get("response"), get("error")
        ),
        r"GET /v1/messages/.+\?caller_session=.+": lambda hub: hub.message(name, query["caller_session"]),
    }
    line = f"{request['method']} {request['path']}"
    return next((call for pattern, call in routes.items() if re.fullmatch(pattern, line)), None)


def assert_says(record, data):
    """Every field of the record is what the hub's JSON said, and empty where it said nothing."""
    sender = {f"sender_{key.removesuffix('_id')}": value for key, value in data.get("sender", {}).items()}
    said = data | sender | {"text": data.get("prompt")}
    for field, value in record._asdict().items():
        value = clock.iso(value) if field.endswith("_at") and value else value
        assert (list(value) if isinstance(value, tuple) else value) == said.get(field) or not (
            value or said.get(field)
        ), field


def assert_frames(events, frames):
    frames = [frame for frame in frames if frame.get("event", "hello") != "hello"]
    for event, frame in zip(events, frames, strict=True):
        if frame["event"] == "pool_snapshot":
            for card, data in zip(event.cards, frame["data"]["agents"], strict=True):
                assert_says(card, data)
        else:
            assert_says(event, frame["data"].get("agent", frame["data"]))


def assert_understood(result, body):
    if "agent" in body:
        assert_says(result[0], body["agent"])
        assert result[1] * 1000 == body["heartbeat_interval_ms"]
    elif isinstance(body.get("agents"), list):
        for card, data in zip(result, body["agents"], strict=True):
            assert_says(card, data)
    elif "removed" in body:
        assert result is body["removed"]
    elif hasattr(result, "_asdict"):
        assert_says(result, body)
    else:
        assert result == ((body["status"], body.get("duplicate", False)) if "status" in body else None)


@pytest.mark.parametrize("scenario", RECORDING["scenarios"], ids=lambda scenario: scenario["id"])
def test_the_client_replays_a_recorded_scenario(playback, scenario):
    left_out = []
    for step in scenario["steps"]:
        for frames in step.get("frames", {}).values():
            playback.reply = 200, "text/event-stream; charset=utf-8", wire(frames)
            with HubClient(playback.url, TOKEN).events("atelier", "s-heron") as stream:
                assert_frames(list(stream), frames)
        if not (request := step.get("request")):
            continue
        status, body = step["response"]["status"], step["response"].get("body")
        if not (call := call_for(request)):
            left_out.append(status)
            continue
        token = {"none": "", "wrong": "another"}.get(request.get("auth"), TOKEN)
        if body is None:
            playback.reply = status, "text/event-stream", wire(step.get("frames", {}).get(step["stream"], []))
        else:
            playback.reply = status, "application/json", json.dumps(body).encode()
        if status >= 400:
            with pytest.raises(
                {401: WrongToken, 500: Unreachable}.get(status, HubRefused), match=body["error"]
            ):
                call(HubClient(playback.url, token))
        else:
            result = call(HubClient(playback.url, token))
            body and assert_understood(result, body)
        method, path, content, authorization = playback.heard
        assert (method, path) == (request["method"], request["path"]), step["name"]
        assert authorization == (f"Bearer {token}" if token else None)
        recorded = request.get("body") or {}
        meant = {key: value for key, value in recorded.items() if value is not None and key != "extra"}
        assert json.loads(content or "{}") == meant, step["name"]
        assert b"\\u" not in content
    assert all(status >= 400 for status in left_out)
    assert len(left_out) <= 13


def test_unicode_line_breaks_half_surrogates_and_a_senseless_frame_lose_no_prompt(playback):
    frame = RECORDING["one_frame_on_the_wire"].replace("second line", "one\u2028two \\ud83d")
    playback.reply = 200, "text/event-stream", ("event: prompt\ndata: {}\n\n" + frame).encode()
    with HubClient(playback.url, TOKEN).events("atelier", "s-otter") as stream:
        assert [prompt.text for prompt in stream] == ["Café ☕\none\u2028two ?"]


@pytest.mark.parametrize(
    "reply", [(200, b"<html>"), (200, b"[]"), (200, b"{}"), (404, b"<html>"), (302, b"")]
)
def test_a_server_that_is_no_hub_is_named_as_such(playback, reply):
    playback.reply = reply[0], "text/html", reply[1]
    with pytest.raises(HubProblem, match="does not answer as a protocol 1 hub"):
        HubClient(playback.url, TOKEN).health()


def test_a_refusal_that_quotes_the_token_is_masked(playback):
    playback.reply = 400, "application/json", json.dumps({"error": f"bad {TOKEN}"}).encode()
    with pytest.raises(protocol.HubRefused, match=r"bad \*\*\*"):
        HubClient(playback.url, TOKEN).agents("atelier")


def test_a_proxy_variable_never_sees_the_token(playback, sandbox):
    sandbox.env["HTTP_PROXY"] = sandbox.env["ALL_PROXY"] = f"http://127.0.0.1:{sandbox.port()}"
    playback.reply = 200, "application/json", b'{"agents": []}'
    assert HubClient(playback.url, TOKEN).agents("atelier") == ()
