"""The hub's rules, one method a route. Each runs to its end without yielding, so none can race another.

A change is stored first, and only then told to anyone.
"""

import itertools
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress

from miadi_tui.backends.hub import wire
from miadi_tui.backends.hub.roster import Roster
from miadi_tui.backends.hub.settings import Limits, Timers
from miadi_tui.backends.hub.storage import BATCH, Storage, WriteFailed
from miadi_tui.backends.hub.stored_message import StoredMessage
from miadi_tui.backends.hub.streams import ServedStream, Streams
from miadi_tui.backends.hub.wire import Fields, Json, RequestRefusal


class Hub:
    def __init__(
        self,
        storage: Storage,
        timers: Timers,
        limits: Limits,
        report: Callable[[str], None],
        now: Callable[[], float] = time.time,
    ) -> None:
        self.timers = timers
        self.streams = Streams(limits, report)
        self._storage, self._limits, self._now = storage, limits, now
        self._peers = Roster(storage, self.streams, timers, limits, now)
        self._pace = {"heartbeat_interval_ms": round(timers.heartbeat_seconds * 1000)}

    def health(self) -> Json:
        return {
            "ok": True,
            "service": "miadi-pi-network-hub",
            "protocol_version": wire.VERSION,
            "durable_queue": self._storage.path is not None,
            "agents": len(self._peers),
            "messages": self._storage.count,
        }

    def register(self, fields: Fields) -> Json:
        return {"ok": True, "agent": self._peers.card(self._peers.register(fields)), **self._pace}

    def heartbeat(self, session: str, fields: Fields) -> Json:
        self._peers.heartbeat(session, fields)
        return {"ok": True}

    def leave(self, session: str) -> Json:
        return {"ok": True, "removed": self._peers.leave(session)}

    def agents(self, fields: Fields) -> Json:
        return {"agents": self._peers.cards(wire.project(fields))}

    def listen(self, fields: Fields, wake: Callable[[], None]) -> ServedStream:
        """A new stream, which calls `wake` when it has more. Give it back with `streams.close`."""
        project, session = wire.project(fields), wire.session(fields, "session_id")
        self._peers.member(session, project)
        greeting = [
            wire.frame("hello", {"protocol_version": wire.VERSION, **self._pace}),
            wire.frame("pool_snapshot", {"agents": self._peers.cards(project)}),
        ]
        replay = self._replay(session, self._storage.backlog(session, self._now()))
        stream = ServedStream(session, project, itertools.chain(greeting, replay), wake)
        self.streams.add(stream)
        with suppress(WriteFailed):  # on a full disk, the prompts can still be read
            self._storage.mark_delivered(session, self._now())
        return stream

    def _replay(self, session: str, backlog: list[str]) -> Iterator[bytes]:
        """Leaves out a prompt that was answered or expired while the reader took those before it."""
        for message in filter(None, map(self._storage.get, backlog)):
            if message.sender_session == session or not (message.final or self._is_overdue(message)):
                yield message.frame()

    def send(self, fields: Fields) -> Json:
        project, session = wire.project(fields), wire.session(fields, "sender_session")
        address, prompt, hops = wire.session(fields, "target"), wire.prompt(fields), wire.hops(fields)
        sender = self._peers.member(session, project, "sender is not registered")
        target = self._peers.addressed(address, project)
        if target is sender:
            raise RequestRefusal(400, "cannot send to self")
        schema, key = wire.response_schema(fields), wire.optional(fields, "idempotency_key", 256)
        if key and (original := self._storage.sent_with(session, project, key)):
            return {"ok": True, "duplicate": True, **self._current(original).receipt()}
        now = self._now()
        if self._storage.inbox_depth(target.session_id, now) >= (most := self._limits.max_inbox):
            raise RequestRefusal(
                429, f"the inbox of {target.name} is full ({most} unanswered); try again later"
            )
        if self._storage.count >= (most := self._limits.max_messages):
            raise RequestRefusal(429, f"the hub is full ({most} stored messages); try again later")
        message = StoredMessage(
            msg_id=str(uuid.uuid4()),
            project=project,
            sender_session=session,
            idempotency_key=key,
            target_session=target.session_id,
            target_name=target.name,
            status="delivered" if self.streams.listening(target.session_id) else "queued",
            created=now,
            expires=now + self.timers.message_seconds,
            prompt=prompt,
            passed_on={
                "sender": sender.as_sender(),
                "conversation_id": wire.loose(fields, "conversation_id", 256),
                "response_schema": schema,
                "hops": hops,
            },
            outcome={},
        )
        self._storage.add(message)
        if message.status == "delivered":
            self.streams.to_session(target.session_id, message.frame())
        return {"ok": True, **message.receipt()}

    def respond(self, msg_id: str, fields: Fields) -> Json:
        message = self._find(msg_id)
        if wire.session(fields, "responder_session") != message.target_session:
            raise RequestRefusal(403, "only the target may respond")
        if message.final:
            return {"ok": True, "duplicate": True, "status": message.status}
        message = message.answered(wire.response(fields), wire.loose(fields, "error", 1000), self._now())
        self._finish([message])
        return {"ok": True, "status": message.status}

    def read(self, msg_id: str, fields: Fields) -> Json:
        message = self._find(msg_id)
        if wire.session(fields, "caller_session") not in (message.sender_session, message.target_session):
            raise RequestRefusal(403, "message does not belong to caller")
        return message.public()

    def sweep(self) -> bool:
        """Forget, expire and purge what is due. True if there is more to do at once."""
        now = self._now()
        self._peers.sweep()
        if overdue := self._storage.overdue(now):
            self._finish([message.timed_out(now) for message in overdue])
        purged = self._storage.purge(now - self.timers.message_seconds)
        self._storage.scrub()
        return BATCH in (len(overdue), purged)

    def _is_overdue(self, message: StoredMessage) -> bool:
        return not message.final and message.expires <= self._now()

    def _find(self, msg_id: str) -> StoredMessage:
        if not (message := self._storage.get(msg_id)):
            raise RequestRefusal(404, "message not found")
        return self._current(message)

    def _current(self, message: StoredMessage) -> StoredMessage:
        """A message times out at its deadline, whether or not a sweep has come by."""
        if self._is_overdue(message):
            message = message.timed_out(self._now())
            self._finish([message])
        return message

    def _finish(self, messages: list[StoredMessage]) -> None:
        self._storage.finish(messages)
        for message in messages:
            self.streams.to_session(message.sender_session, message.frame())
