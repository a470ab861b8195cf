"""Our client against our hub, which is killed again and again while they work."""

import itertools
import random
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from unittest import mock

import pytest

from miadi_tui.backends.hub.settings import TOKEN
from miadi_tui.backends.network import exchange
from miadi_tui.backends.network.client import HubClient
from miadi_tui.backends.network.message_log import MessageLog
from miadi_tui.backends.network.peer import Peer
from miadi_tui.backends.network.protocol import Message, Profile, Prompt
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo import sample_hub
from miadi_tui.demo.sandbox import wait_for
from tests.support.hub import ROOM, restart

PEERS, PROMPTS, KILLS = 50, 5000, 10
IN_FLIGHT = 25
PATIENCE = 120


def pool(stack):
    workers = ThreadPoolExecutor(IN_FLIGHT)
    stack.callback(workers.shutdown, wait=False, cancel_futures=True)
    return workers


class Room:
    """Peers answer every prompt they are given, replays too, and never twice in the same words."""

    def __init__(self, sandbox, stack):
        self.acknowledged, self.answering, self.answered = {}, [], []
        self.replies, self.replied = defaultdict(set), {}
        self.workers, self.serial, self.logs = pool(stack), itertools.count(), {}
        for number in range(PEERS):
            client = HubClient(sandbox.env["MIADI_PI_NETWORK_URL"], sandbox.env[TOKEN], timeout=PATIENCE)
            stack.callback(client.close)
            peer = Peer(client, Profile(ROOM, f"s-{number}", f"peer-{number}", "sample"))
            with mock.patch.dict(sandbox.env, XDG_STATE_HOME=f"{sandbox.home}/account-{number}"):
                self.logs[peer] = MessageLog()
            peer.register()
            stack.callback(peer.listen(lambda event, peer=peer: self.receive(peer, event)).close)

    def reply_to(self, msg_id):
        return self.replied.setdefault(msg_id, threading.Event())

    def ask(self, text, sender, target):
        def send():
            try:
                return exchange.send(sender, self.logs[sender], target, text, patience=PATIENCE)
            except Problem as problem:  # a plain refusal, while the target is not back from a restart
                if "target agent not found" not in problem.cause:
                    raise

        sent = wait_for(send, "the target to return", PATIENCE)
        self.acknowledged[sent.msg_id] = text, sender.profile.session_id, target
        assert self.reply_to(sent.msg_id).wait(PATIENCE), f"{text} was never answered"

    def receive(self, peer, event):
        if isinstance(event, Prompt):
            self.answering.append(self.workers.submit(self.answer, peer, event))
        elif isinstance(event, Message):
            self.replies[event.msg_id].add((peer.profile.session_id, event.status, event.response))
            self.reply_to(event.msg_id).set()

    def answer(self, peer, prompt):
        own, log = peer.profile, self.logs[peer]
        log.received(prompt, own.session_id, own.name)
        text = f"{own.name} on {prompt.text}, take {next(self.serial)}"
        result = exchange.answer(peer.hub, log, own.session_id, prompt.msg_id, text, patience=PATIENCE)
        if result.delivered:
            self.answered.append((prompt.msg_id, text))


@pytest.mark.long
@pytest.mark.timeout(600)
def test_through_ten_kills_each_acknowledged_prompt_gets_exactly_one_answer(sandbox, caller):
    hub, dice, asking = sample_hub.start(sandbox), random.Random(6), []
    with ExitStack() as stack:
        room, askers = Room(sandbox, stack), pool(stack)
        for _ in range(KILLS):
            for _ in range(PROMPTS // KILLS):
                sender, target = dice.sample(list(room.logs), 2)
                asking.append(askers.submit(room.ask, f"prompt {len(asking)}", sender, target.profile.name))
            asking[-PROMPTS // KILLS // 2].result()  # halfway through these, with the rest under way
            hub = restart(sandbox, hub)
        for task in itertools.chain(asking, room.answering):
            task.result()

    assert len(room.acknowledged) == len(room.answered) == caller.health()["messages"] == PROMPTS
    answers = dict(room.answered)
    for msg_id, (text, sender, target) in room.acknowledged.items():
        assert answers[msg_id].startswith(f"{target} on {text},")
        assert room.replies[msg_id] == {(sender, "complete", answers[msg_id])}
