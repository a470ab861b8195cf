"""Version 1 of the journal, the identities and the hub's store opens whole."""

from miadi_tui.backends.network import claims, identity
from miadi_tui.backends.network.message_log import MessageLog
from miadi_tui.backends.platform import clock
from miadi_tui.demo import sample_hub
from tests.support.hub import Caller, Clock
from tests.support.stored import WRITTEN, fields

PARTIES = "project sender_session sender_name target_session target_name"
TIMES = "created_at expires_at completed_at"


def test_the_journal_has_its_prompts_and_answers(home):
    log = MessageLog()
    done, failed, asked = log.latest("atelier", 10)
    assert fields(done, "prompt inbound thread") == ("May I publish?", False, "atelier@s-heron s-otter")
    assert fields(done.message, PARTIES) == ("atelier", "s-otter", "otter", "s-heron", "heron")
    assert fields(done.message, "msg_id status response") == ("m-done", "complete", {"publish": True})
    assert fields(done.message, TIMES) == (WRITTEN + 5, WRITTEN + 1805, WRITTEN + 15)
    assert (failed.prompt, *fields(failed.message, "status response error")) == ("", "error", None, "no time")
    assert fields(asked, "prompt inbound thread") == ("Où commencer ?", True, "atelier#c-1")
    assert fields(asked.message, "msg_id status conversation_id hops") == ("m-open", "delivered", "c-1", 2)
    assert asked.message.response_schema == {"type": "object"}
    assert log.unfinished("atelier") == log.drafted("atelier") == [asked]
    assert log.in_hand("atelier", "s-otter") == [asked]
    assert log.undelivered("m-failed") == [("Too late.", "refused")]


def test_a_send_left_in_doubt_is_repeated_under_its_key(home):
    repeated = MessageLog().begin_send(["s-otter", "heron", "Ready?", "", None, ""])
    assert repeated == ("000102030405060708090a0b0c0d0e0f", True)


def test_claims_and_listeners(home, still_running):
    assert claims.holders(MessageLog()) == {"m-open": claims.Holder(kind="inbox", process=still_running)}
    assert claims.listeners(MessageLog()) == {"s-otter": claims.Holder(kind="serve", process=still_running)}


def test_identities(home):
    known = identity.memories()
    assert list(known) == ["s-otter", "s-heron"]
    otter = known["s-otter"]
    assert fields(otter, "project asked name model") == ("atelier", "otter", "otter-2", "sample-model")
    assert fields(otter, "folder cwd") == (f"{home}/.miadi/identities", f"{home}/garden")
    assert fields(otter.agent, "pid started") == (5_000_002, "2002")
    assert fields(otter.keeper, "pid started") == (5_000_001, "1001")
    assert fields(known["s-heron"], "name agent keeper") == ("heron", None, None)


def test_a_hub_serves_the_messages_and_keeps_the_names(sandbox, home):
    sample_hub.start(sandbox, command=Clock(sandbox).command)
    caller = Caller(sandbox)
    assert caller.register("newcomer", name="otter")[1]["agent"]["name"] != "otter"
    caller.join("heron", "otter")
    assert caller.read("m-queued") == {
        "msg_id": "m-queued",
        "project": "atelier",
        "sender": {
            "session_id": "s-heron",
            "name": "heron",
            "purpose": "",
            "model": "m1",
            "cwd": "/srv/sample",
        },
        "sender_session": "s-heron",
        "target_session": "s-otter",
        "target_name": "otter",
        "status": "queued",
        "conversation_id": "c-1",
        "response_schema": {"type": "object"},
        "hops": 2,
        "idempotency_key": "k-1",
        "created_at": clock.iso(WRITTEN + 6),
        "expires_at": clock.iso(WRITTEN + 1806),
    }
    assert caller.read("m-delivered")["status"] == "delivered"
    assert caller.send(idempotency_key="k-1")[1]["msg_id"] == "m-queued"
    assert [frame["data"]["prompt"] for frame in caller.backlog("otter")] == [
        "Still there?",
        "Où commencer ?",
    ]
    outcome = ("msg_id", "status", "response", "error", "completed_at")
    assert [tuple(frame["data"][name] for name in outcome) for frame in caller.backlog("heron")] == [
        ("m-answered", "complete", {"publish": True}, None, clock.iso(WRITTEN + 2)),
        ("m-refused", "error", None, "no time", clock.iso(WRITTEN + 4)),
    ]
