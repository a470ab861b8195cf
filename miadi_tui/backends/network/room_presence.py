"""The hub's side of Room: the user's presence, the peers' cards, and the inboxes in sight.

Prompts and answers go straight into the message log. Nothing is claimed or consumed.
"""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from miadi_tui.backends.network import exchange
from miadi_tui.backends.network.event_stream import EventStream
from miadi_tui.backends.network.message_log import LoggedMessage
from miadi_tui.backends.network.person import Person
from miadi_tui.backends.network.protocol import Card, Event, Left, Message, Pool, Prompt, passes
from miadi_tui.backends.platform.problem import Problem

BACKLOG_SECONDS = 2.0
SLOWEST_RETRY_SECONDS = 3.0
RECHECK_SECONDS = 4.0
RECHECKS_AT_ONCE = 8
CROWD = 15  # peers; in a smaller room, heartbeats are too few to read in batches
REST_SECONDS = 1.0
BATCH_SECONDS = 0.05  # enough to read what came during a rest


class _Inbox:
    def __init__(self, name: str) -> None:
        self.name = name
        self.opened, self.replayed = threading.Event(), threading.Event()
        self.stream: EventStream | None = None
        self.problem: Problem | None = None
        self._rested_at = 0.0

    def rest(self, seconds: float) -> None:
        """The kit's hub sends every heartbeat to every stream. Waking for each is most of the cost."""
        if time.monotonic() - self._rested_at > BATCH_SECONDS:
            time.sleep(seconds - time.monotonic() % seconds)  # all streams wake together
            self._rested_at = time.monotonic()


class RoomPresence:
    def __init__(self, person: Person, changed: Callable[[], object]) -> None:
        self.cards: dict[str, Card] = {}
        self._person, self._changed = person, changed
        self._own = person.peer.profile
        self._inboxes: dict[str, _Inbox] = {}
        self._watching = threading.Lock()  # `close` comes from another thread than the reads
        self._checked: dict[str, float] = {}
        self._beat_due, self._cards_differ = 0.0, True

    @property
    def seconds_to_beat(self) -> float:
        return self._beat_due - time.monotonic()

    @property
    def problems(self) -> list[str]:
        """Why an inbox cannot be watched although the hub answers."""
        return [
            f"The inbox of {inbox.name} is out of sight: {inbox.problem}"
            for inbox in list(self._inboxes.values())
            if inbox.problem and not passes(inbox.problem)
        ]

    def refresh(self, local: Sequence[str], *, wait: bool) -> None:
        """Heartbeat when due, and watch the online ones among these sessions. Raises if the hub is out."""
        try:
            if self.seconds_to_beat <= 0:
                # Arriving is no sign of a hub restart, which a refused heartbeat would be.
                (self._person.peer.beat if self.cards else self._person.peer.register)()
                self._beat_due = time.monotonic() + self._person.peer.heartbeat_seconds
                self._cards_differ = True
            # Going stale sends no event, so the list is the truth and events only say when to ask.
            if self._cards_differ:
                self._cards_differ = False
                self.cards = {card.session_id: card for card in self._person.hub.agents(self._own.project)}
        except Problem:
            self._beat_due = 0
            raise
        # A stream would keep a dead peer in the room for ever.
        online = [name for name in local if name in self.cards and self.cards[name].status == "online"]
        self._watch([self._own.session_id, *online], wait)

    def _watch(self, sessions: Sequence[str], wait: bool) -> None:
        with self._watching:
            for session in self._inboxes.keys() - sessions:
                if stream := self._inboxes.pop(session).stream:
                    stream.close()
            added = [self._open(session) for session in sessions if session not in self._inboxes]
        if added and wait:
            self._await_backlogs(added)

    def _open(self, session: str) -> _Inbox:
        inbox = self._inboxes[session] = _Inbox(self.cards.get(session, self._own).name)
        deliver = partial(self._take, session, inbox)
        if session == self._own.session_id:
            inbox.stream = self._person.peer.listen(deliver, SLOWEST_RETRY_SECONDS)
        else:
            hub, project = self._person.hub, self._own.project
            inbox.stream = EventStream(hub, project, session, deliver, slowest_retry=SLOWEST_RETRY_SECONDS)
        return inbox

    def _await_backlogs(self, inboxes: Sequence[_Inbox]) -> None:
        """A replay has no end mark, but the echo of a later heartbeat can only come after it."""
        deadline = time.monotonic() + BACKLOG_SECONDS
        for inbox in inboxes:
            inbox.opened.wait(deadline - time.monotonic())
        self._person.peer.beat()
        for inbox in inboxes:
            inbox.replayed.wait(deadline - time.monotonic())

    def _take(self, session: str, inbox: _Inbox, event: Event | Problem) -> None:
        if isinstance(event, Prompt):
            self._checked[event.msg_id] = time.monotonic()
            self._person.log.received(event, session, inbox.name)
        elif isinstance(event, Message):
            self._person.log.record(event)
        elif isinstance(event, Card | Left):
            idle = event == self.cards.get(event.session_id)
            if not inbox.replayed.is_set():
                inbox.replayed.set()
            elif idle and len(self.cards) >= CROWD:
                inbox.rest(REST_SECONDS if session == self._own.session_id else 2 * REST_SECONDS)
            if idle:
                return
            self._cards_differ = True
        else:
            was, inbox.problem = inbox.problem, None if isinstance(event, Pool) else event
            inbox.opened.set()
            if inbox.problem:
                inbox.replayed.set()
            if str(was) == str(inbox.problem):
                return
            self._cards_differ = True
        self._changed()

    def recheck(self, unfinished: Sequence[LoggedMessage]) -> None:
        """The hub tells nobody but the sender how a prompt ended, so ask about those that seem open."""
        now, checked = time.monotonic(), self._checked
        for finished in list(checked):
            if now - checked[finished] > 3600:
                del checked[finished]
        due = [
            entry for entry in unfinished if now - checked.get(entry.message.msg_id, -3600) > self._gap(entry)
        ]
        due.sort(key=lambda entry: (checked.get(entry.message.msg_id, 0), not entry.inbound))
        for number, (message, _, inbound, _) in enumerate(due):
            first_sight = inbound and message.msg_id not in checked
            if number >= RECHECKS_AT_ONCE and (not first_sight or time.monotonic() > now + BACKLOG_SECONDS):
                break
            checked[message.msg_id] = now
            exchange.look_up(self._person.hub, self._person.log, message.sender_session, message.msg_id)

    def _gap(self, entry: LoggedMessage) -> float:
        """An agent answers within moments, perhaps with a client that keeps no message log."""
        for_agent = entry.inbound and entry.message.target_session != self._own.session_id
        return RECHECK_SECONDS - 0.5 if for_agent else 15

    def close(self) -> None:
        self._watch((), wait=False)
