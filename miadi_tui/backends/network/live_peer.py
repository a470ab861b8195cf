"""A peer that stays on its stream for a while: the ground of `await`, `inbox` and `serve`."""

import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Self

from miadi_tui.backends.network import claims, exchange
from miadi_tui.backends.network.message_log import MessageLog
from miadi_tui.backends.network.peer import Peer
from miadi_tui.backends.network.protocol import Card, Event, Left, Message, Pool, Prompt, Unreachable, passes
from miadi_tui.backends.platform.problem import Problem

STEP_SECONDS = 0.5
RESTART_SECONDS = 3.0


class LivePeer:
    def __init__(self, peer: Peer, log: MessageLog) -> None:
        self.peer, self.log = peer, log
        self.prompts: dict[str, Prompt] = {}  # received and not yet taken, oldest first
        self.outage: Problem | None = None
        self.caught_up = False  # the backlog has been replayed
        self.card: Card | None = None
        self._taken: dict[str, float] = {}
        self._events: SimpleQueue[Event | Problem | None] = SimpleQueue()
        self._connected = False
        self._beat_due = self._checked_at = 0.0
        self._lost_at = -RESTART_SECONDS

    def __enter__(self) -> Self:
        self._stream = self.peer.listen(self._events.put)
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    @property
    def may_be_restarting(self) -> bool:
        """The hub was here a moment ago, so a wait that ends now gives it time to return."""
        return self._connected or time.monotonic() < self._lost_at + RESTART_SECONDS

    def nudge(self) -> None:
        """End the current `step`, from another thread or a signal handler."""
        self._events.put(None)

    def step(self, seconds: float = STEP_SECONDS) -> Message | None:
        """Wait for one event. Returns it if it is a reply; raises what waiting cannot mend."""
        if time.monotonic() - self._checked_at > STEP_SECONDS:
            self._checked_at = time.monotonic()
            self.peer.require_joined()
        if self._connected and time.monotonic() >= self._beat_due:
            self._beat_due = time.monotonic() + self.peer.heartbeat_seconds
            with suppress(Unreachable):  # the stream reports it
                self.peer.beat()
        try:
            event = self._events.get(timeout=max(0, min(seconds, STEP_SECONDS)))
        except Empty:
            return None
        if isinstance(event, Message):
            self.log.record(event)
            return event
        self._note(event)
        return None

    def _note(self, event: Pool | Card | Left | Prompt | Problem | None) -> None:
        own = self.peer.profile
        if isinstance(event, Problem):
            if not passes(event):
                raise event
            if self._connected:
                self._lost_at = time.monotonic()
            self.outage, self.caught_up, self._connected = event, False, False
        elif isinstance(event, Pool):
            # A replay has no end mark, but the echo of a heartbeat sent now can only come after it.
            self.outage, self._connected, self._beat_due = None, True, 0
            self.card = next((card for card in event.cards if card.session_id == own.session_id), None)
            self.prompts.clear()
        elif isinstance(event, Prompt):
            self.log.received(event, own.session_id, own.name)
            if event.msg_id not in self._taken:
                self.prompts[event.msg_id] = event
        elif event:
            self.caught_up = True
            if isinstance(event, Card) and event.session_id == own.session_id:
                self.card = event

    def take(self, holder: claims.Holder, most: int | None = None) -> list[Prompt]:
        """Claim prompts that nobody else on this account has, and that the hub says are still open."""
        taken: list[Prompt] = []
        held = claims.holders(self.log) if self.prompts else {}
        for msg_id, prompt in [pair for pair in self.prompts.items() if pair[0] not in held]:
            if len(taken) == most or not self.caught_up:
                break
            entry = self.log.find(msg_id)
            if prompt.expired or (entry and entry.message.final):
                del self.prompts[msg_id]
            elif not claims.claim(self.log, msg_id, holder):
                try:
                    message = exchange.look_up(self.peer.hub, self.log, self.peer.profile.session_id, msg_id)
                except Unreachable:
                    claims.release(self.log, msg_id, holder)
                    break
                del self.prompts[msg_id]
                if message and not message.final:
                    self.log.mark_shown(msg_id)
                    taken.append(prompt)
        if taken:
            self._taken = {name: end for name, end in self._taken.items() if end > time.time()}
            self._taken |= {prompt.msg_id: prompt.expires_at for prompt in taken}
        return taken
