import json

import psutil
import pytest

from miadi_tui.demo import sample_hub
from miadi_tui.demo.sandbox import wait_for
from tests.support.hub import ROOM

BIG = "x" * 65_000


def refusal(events):
    return events.response.status, json.load(events.response)["error"]


def test_a_full_inbox_refuses_new_prompts_until_one_is_answered(start, caller):
    start(max_inbox=2)
    first = caller.sent(idempotency_key="k")
    caller.sent()
    assert caller.send() == (429, {"error": "the inbox of otter is full (2 unanswered); try again later"})
    assert caller.send(idempotency_key="k")[1]["msg_id"] == first
    assert caller.send(sender="otter", target="heron")[0] == 202
    caller.respond(first)
    assert caller.send()[0] == 202


def test_stored_messages_are_bounded(start, caller):
    start(max_messages=1)
    caller.respond(caller.sent())
    assert caller.send() == (429, {"error": "the hub is full (1 stored messages); try again later"})


def test_peers_are_bounded_and_those_present_can_still_register(start, caller):
    start(max_peers=2)
    assert caller.register("wren") == (429, {"error": "the hub already has 2 peers; try again later"})
    assert caller.register("otter")[0] == caller.register("otter", project="annex")[0] == 200


def test_streams_are_bounded_and_a_closed_one_makes_room(start, caller):
    start(max_streams_per_peer=2, max_streams=3)
    first, _ = caller.listen("otter"), caller.listen("otter")
    assert refusal(caller.listen("otter")) == (
        429,
        "this session already has 2 open streams; close one first",
    )
    assert caller.listen("heron").until("hello")
    assert refusal(caller.listen("heron")) == (429, "the hub already has 3 open streams; try again later")
    first.close()
    wait_for(lambda: caller.listen("otter").response.status == 200)


def test_a_slow_reader_is_cut_off_and_finds_everything_when_it_reconnects(sandbox, start, caller):
    start(max_unread_kib=128)
    stalled, sent = caller.listen("otter"), []
    while "closed a stream of s-otter" not in sample_hub.log_path(sandbox).read_text():
        sent.append(caller.sent(BIG))
    assert len(stalled.rest()) < len(sent) + 2
    assert "too far behind" in stalled.comments[-1]
    assert [frame["id"] for frame in caller.backlog("otter")] == sent


def test_a_backlog_that_nobody_reads_costs_no_memory_and_holds_up_nobody(start, caller):
    hub = psutil.Process(start().pid)
    sent = [caller.sent(BIG) for _ in range(250)]
    before = hub.memory_info().rss
    stalled = [caller.listen("otter") for _ in range(8)]
    assert caller.respond(sent.pop())[0] == 200
    sent.append(caller.sent("live, so after the replay"))
    assert [stalled[0].until("prompt")["msg_id"] for _ in sent] == sent
    assert hub.memory_info().rss - before < len(BIG) * len(sent)


def test_an_announced_oversized_body_is_refused_before_it_is_sent(start, caller):
    start()
    refused = caller.call("POST", "/v1/messages", b"", {"Content-Length": str(10**12)})
    assert refused == (413, {"error": "request body too large"})


def test_an_oversized_body_in_chunks_is_refused(start, caller):
    start()
    refused = caller.call("POST", "/v1/messages", iter([b" " * 50_000] * 3))
    assert refused == (413, {"error": "request body too large"})


@pytest.mark.parametrize(
    ("value", "error"),
    [
        ("NaN", "request body must be a JSON object"),
        ("9" * 5000, "request body must be a JSON object"),
        ("[" * 60_000 + "]" * 60_000, "request body"),
        ("[" * 500 + "]" * 500, "request body nests deeper than 100 levels"),
    ],
    ids=["nan", "endless number", "bottomless", "deep"],
)
def test_json_that_peers_could_not_read_back_is_refused(start, caller, value, error):
    start()
    body = f'{{"responder_session": "s-otter", "response": {value}}}'
    status, reply = caller.call("POST", f"/v1/messages/{caller.sent()}/response", body)
    assert status == 400
    assert reply["error"].startswith(error)


def test_odd_text_and_numbers_pass_through_as_data(start, caller):
    start()
    odd = "a\u2028b\x00\x1b[2J\r\n\nevent: response\ndata: {}\n\n'); --🦦"
    msg_id = caller.sent(odd + "\ud83e", hops=1.0, conversation_id="c" * 255 + "🦦")
    (frame,) = caller.backlog("otter")
    assert (frame["data"]["prompt"], frame["data"]["hops"]) == (odd + "\ufffd", 1)
    assert frame["data"]["conversation_id"] == "c" * 255
    body = '{"responder_session": "s-otter", "response": ["\\ud83e", 1e999, 0.5]}'
    caller.call("POST", f"/v1/messages/{msg_id}/response", body)
    assert caller.backlog("heron")[0]["data"]["response"] == ["\ud83e", None, 0.5]


def test_fields_are_measured_in_utf16_units_and_booleans_are_no_numbers(start, caller):
    start()
    assert caller.register("wren", name="🦦" * 33)[1] == {"error": "name exceeds 64 characters"}
    card = caller.register("wren", purpose="🦦" * 300, capabilities=["c" * 300] * 40)[1]["agent"]
    assert (card["purpose"], card["capabilities"]) == ("🦦" * 250, ["c" * 256] * 32)
    assert caller.send(hops=True)[0] == 400
    caller.call("POST", "/v1/agents/s-wren/heartbeat", {"project": ROOM, "context_used_pct": True})
    assert caller.agents()[-1]["context_used_pct"] == 0
