import pytest

from miadi_tui.backends.platform import clock as times
from miadi_tui.demo.sandbox import wait_for


@pytest.fixture
def expired(start, caller, clock):
    """A prompt past its deadline, that no sweep has seen."""
    start(command=clock.command, sweep_seconds=1000)
    msg_id = caller.sent()
    clock.advance(1800)
    return msg_id


def test_an_expired_prompt_is_not_replayed(caller, expired):
    assert caller.backlog("otter") == []


def test_an_expired_prompt_cannot_be_answered_and_its_sender_is_told(caller, expired):
    events = caller.listen("heron")
    assert caller.respond(expired) == (200, {"ok": True, "duplicate": True, "status": "timeout"})
    assert events.until("response")["status"] == "timeout"


def test_the_lifetime_of_a_message_is_a_setting(start, caller, clock, config):
    config("[hub]\nmessage_seconds = 86400\n")
    start(command=clock.command)
    msg_id = caller.sent()
    assert times.parse(caller.read(msg_id)["expires_at"]) == clock.now + 86_400
    clock.advance(86_399)
    assert caller.respond(msg_id) == (200, {"ok": True, "status": "complete"})


def test_by_the_real_clock_a_prompt_times_out_and_is_purged(start, caller):
    start(message_seconds=0.1, sweep_seconds=0.02)
    events = caller.listen("heron")
    caller.sent()
    assert events.until("response")["error"] == "message expired before a response arrived"
    wait_for(lambda: caller.health()["messages"] == 0)
