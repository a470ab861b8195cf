"""Any order of sends, answers, streams, waits and restarts agrees with a plain model of the states."""

import json
import tempfile
from contextlib import ExitStack

import pytest
from hypothesis import seed, settings, stateful
from hypothesis import strategies as st

from miadi_tui.backends.hub.hub_rules import Hub
from miadi_tui.backends.hub.settings import Limits, Timers
from miadi_tui.backends.hub.store_opening import open_storage
from miadi_tui.backends.hub.wire import RequestRefusal

LIFETIME, INBOX = 10, 3
PEERS = ("heron", "otter")
OPEN = ("queued", "delivered")
peers = st.sampled_from(PEERS)


def other(peer):
    return PEERS[peer == PEERS[0]]


def taken(stream):
    frames = b"".join(iter(stream.take, b"")).split(b"\n\n")
    data = [json.loads(frame.split(b"\ndata: ")[1]) for frame in frames if frame.startswith(b"id: ")]
    return [(each["msg_id"], each.get("status", "prompt")) for each in data]


class States(stateful.RuleBasedStateMachine):
    sent = stateful.Bundle("sent")

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.running = ExitStack()
        self.now, self.model = 0, {}
        self.restart()

    def teardown(self):
        self.running.close()
        self.folder.cleanup()

    def expect(self, peer, msg_id, what):
        for stream, expected in self.streams.items():
            if stream.session == peer:
                expected.append((msg_id, what))

    def finish(self, msg_id, status):
        self.model[msg_id]["status"] = status
        self.expect(self.model[msg_id]["sender"], msg_id, status)

    def expire(self, msg_id):
        if self.model[msg_id]["status"] in OPEN and self.model[msg_id]["expires"] <= self.now:
            self.finish(msg_id, "timeout")

    def inbox(self, peer):
        return [
            msg_id
            for msg_id, each in self.model.items()
            if each["sender"] != peer and each["status"] in OPEN and each["expires"] > self.now
        ]

    @stateful.rule()
    def restart(self):
        self.running.close()
        storage = self.running.enter_context(open_storage(f"{self.folder.name}/store", pytest.fail))
        timers = Timers(message_seconds=LIFETIME, forget_seconds=1e9)
        limits = Limits(max_inbox=INBOX, max_streams_per_peer=100)
        self.hub, self.streams = Hub(storage, timers, limits, pytest.fail, lambda: self.now), {}
        for peer in PEERS:
            self.hub.register({"project": "room", "session_id": peer, "name": peer, "model": "m"})

    @stateful.rule(target=sent, sender=peers, key=st.sampled_from([None, "a", "b"]))
    def send(self, sender, key):
        fields = {"project": "room", "sender_session": sender, "target": other(sender)}
        fields |= {"prompt": "Ready?", "hops": 0, "idempotency_key": key}
        for msg_id, each in self.model.items():
            if key and (each["sender"], each["key"]) == (sender, key):
                self.expire(msg_id)
                receipt = self.hub.send(fields)
                assert (receipt["duplicate"], receipt["msg_id"]) == (True, msg_id)
                assert receipt["status"] == each["status"]
                return msg_id
        if len(self.inbox(other(sender))) == INBOX:
            with pytest.raises(RequestRefusal, match="is full"):
                self.hub.send(fields)
            return stateful.multiple()
        receipt = self.hub.send(fields)
        status = OPEN[any(stream.session != sender for stream in self.streams)]
        assert receipt["status"] == status
        assert "duplicate" not in receipt
        msg_id = receipt["msg_id"]
        self.model[msg_id] = {"sender": sender, "key": key, "status": status, "expires": self.now + LIFETIME}
        self.expect(other(sender), msg_id, "prompt")
        return msg_id

    @stateful.rule(msg_id=sent, response=st.integers(), error=st.sampled_from([None, "", "no"]))
    def respond(self, msg_id, response, error):
        if not (each := self.model.get(msg_id)):
            with pytest.raises(RequestRefusal, match="message not found"):
                self.hub.respond(msg_id, {"responder_session": PEERS[0]})
            return
        self.expire(msg_id)
        if first := each["status"] in OPEN:
            each["response"] = response
            self.finish(msg_id, "error" if error else "complete")
        fields = {"responder_session": other(each["sender"]), "response": response, "error": error}
        reply = self.hub.respond(msg_id, fields)
        assert (reply["status"], "duplicate" not in reply) == (each["status"], first)

    @stateful.rule(msg_id=sent, caller=peers)
    def read(self, msg_id, caller):
        if each := self.model.get(msg_id):
            self.expire(msg_id)
            found = self.hub.read(msg_id, {"caller_session": caller})
            assert (found["status"], found.get("response")) == (each["status"], each.get("response"))

    @stateful.rule(peer=peers)
    def listen(self, peer):
        inbox = self.inbox(peer)
        replay = [
            (msg_id, "prompt" if msg_id in inbox else each["status"])
            for msg_id, each in self.model.items()
            if msg_id in inbox or (each["sender"] == peer and each["status"] not in OPEN)
        ]
        for msg_id in inbox:
            self.model[msg_id]["status"] = "delivered"
        stream = self.hub.listen({"project": "room", "session_id": peer}, lambda: None)
        assert taken(stream) == replay
        self.streams[stream] = []

    @stateful.precondition(lambda self: self.streams)
    @stateful.rule()
    def hang_up(self):
        self.hub.streams.close(self.streams.popitem()[0])

    @stateful.rule(seconds=st.sampled_from([1, LIFETIME - 1, LIFETIME]))
    def wait(self, seconds):
        self.now += seconds

    @stateful.rule()
    def sweep(self):
        for msg_id, each in list(self.model.items()):
            self.expire(msg_id)
            if each["expires"] + LIFETIME <= self.now:
                del self.model[msg_id]
        self.hub.sweep()

    @stateful.invariant()
    def each_stream_is_told_of_each_change_once(self):
        for stream, expected in self.streams.items():
            assert sorted(taken(stream)) == sorted(expected)
            expected.clear()

    @stateful.invariant()
    def nothing_is_lost_or_doubled(self):
        assert self.hub.health()["messages"] == len(self.model)


def test_messages_move_through_their_states_as_the_model_says():
    limits = settings(max_examples=80, stateful_step_count=40, deadline=None, database=None)
    stateful.run_state_machine_as_test(seed(20260906)(States), settings=limits)
