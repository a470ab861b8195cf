"""Waiting for a reply or a prompt, and counting the hops of what is sent meanwhile."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from miadi_tui.backends.network import claims, exchange, settings
from miadi_tui.backends.network.live_peer import LivePeer
from miadi_tui.backends.network.message_log import FORGOTTEN, MessageLog, me
from miadi_tui.backends.network.peer import Peer
from miadi_tui.backends.network.protocol import MOST_HOPS, Message, Prompt, Unreachable
from miadi_tui.backends.platform import processes
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.processes import Process

CONNECT_SECONDS = 8  # even the shortest wait allows this long to hear the backlog
POLL_SECONDS = 2  # only a prompt's sender is told how it ended


def await_reply(peer: Peer, log: MessageLog, msg_id: str, seconds: float) -> Message:
    """The message once it is final, or as it stands when the time is up."""
    deadline, session = time.monotonic() + seconds, peer.profile.session_id
    with peer.hub.within(seconds), LivePeer(peer, log) as live:
        while True:
            last_look = time.monotonic() >= deadline
            try:
                message = exchange.look_up(peer.hub, log, session, msg_id)
            except Unreachable:
                if (message := _recalled(log, msg_id)) is None and time.monotonic() >= deadline:
                    if not live.may_be_restarting or time.monotonic() > deadline + CONNECT_SECONDS:
                        raise
                    live.step()
            else:
                if (message := message or _recalled(log, msg_id)) is None:
                    raise Problem(
                        f"message not found: neither the hub nor the journal has a reply to {msg_id}"
                    )
            if message and (message.final or last_look):
                return message
            next_look = min(deadline, time.monotonic() + POLL_SECONDS)
            while (left := next_look - time.monotonic()) > 0:
                if (reply := live.step(left)) and reply.msg_id == msg_id:
                    return reply


def _recalled(log: MessageLog, msg_id: str) -> Message | None:
    entry = log.find(msg_id)
    return entry.message if entry and entry.message.final and entry.message.status != FORGOTTEN else None


def _attend(live: LivePeer, seconds: float, done: Callable[[], bool]) -> bool:
    """False after a quiet window. A window that ends with the hub away was not quiet, and raises."""
    start = time.monotonic()
    while not (live.caught_up and done()):
        waited = time.monotonic() - start
        if waited >= seconds:
            if live.caught_up:
                return False
            if (live.outage and not live.may_be_restarting) or waited >= CONNECT_SECONDS + seconds:
                raise live.outage or Unreachable(live.peer.hub.url, "no answer in time")
        live.step(seconds - waited if waited < seconds else CONNECT_SECONDS)
    return True


def pending(peer: Peer, log: MessageLog) -> list[Prompt]:
    """Every open prompt to this peer. Nothing is claimed."""
    with LivePeer(peer, log) as live:
        _attend(live, 0, lambda: True)
    prompts = [prompt for prompt in live.prompts.values() if not prompt.expired]
    for prompt in prompts:
        log.mark_shown(prompt.msg_id)
    return prompts


def session_process(agent: Process | None) -> Process | None:
    """Who keeps an inbox's claims: Claude Code, or else the shell that ran it."""
    return agent or (processes.find(os.getppid()) if os.getppid() > 1 else None)


def wake(
    peer: Peer,
    log: MessageLog,
    seconds: float,
    agent: Process | None,
    show: Callable[[list[Prompt]], object],
) -> bool:
    """Wait for unclaimed prompts, `show` them, and leave them claimed for `agent`. False if none came."""
    own = claims.Holder("inbox", me())
    prompts: list[Prompt] = []

    def arrived() -> bool:
        if agent and not agent.alive:
            raise Problem(f"the session this inbox waits for (pid {agent.pid}) has ended")
        prompts.extend(live.take(own))
        return bool(prompts)

    listening = claims.listening(log, peer.profile.session_id, own)
    with listening, peer.hub.within(seconds), LivePeer(peer, log) as live:
        if not _attend(live, seconds, arrived):
            return False
    # The claims stay ours until the prompts are out, so being killed now releases them.
    show(prompts)
    if heir := session_process(agent):
        for prompt in prompts:
            claims.claim(log, prompt.msg_id, own._replace(process=heir), instead_of=own)
    return True


def onward_hops(peer: Peer, log: MessageLog) -> int:
    """One more than the prompt that this peer is working on; 0 if there is none."""
    own, given = peer.profile, os.environ.get(settings.HOPS_VARIABLE, "")
    hops = int(given) if given.isdecimal() else 0
    for entry in sorted(() if hops else log.in_hand(*own[:2]), key=lambda entry: -entry.message.hops):
        message: Message | None = entry.message
        with suppress(Unreachable):  # another client may have answered it
            message = exchange.look_up(peer.hub, log, own.session_id, entry.message.msg_id)
        if message and not message.final:
            hops = message.hops + 1
            break
    if hops > MOST_HOPS:
        raise Problem(
            f"the prompt you are working on has made {MOST_HOPS} hops, the most allowed",
            "Answer it before asking anyone else.",
        )
    return hops
