"""Who is in which room. Peers are not stored; only their names outlast a restart, for a short while."""

import itertools
import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.hub import wire
from miadi_tui.backends.hub.settings import Limits, Timers
from miadi_tui.backends.hub.storage import Storage, WriteFailed
from miadi_tui.backends.hub.streams import Streams
from miadi_tui.backends.hub.wire import Fields, Json, RequestRefusal
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.text import fold


class RegisteredPeer(NamedTuple):
    project: str
    session_id: str
    name: str
    purpose: str
    model: str
    provider: str | None
    cwd: str | None
    capabilities: tuple[str, ...]
    registered: float
    heard: float
    context_used_pct: int = 0

    def as_sender(self) -> Json:
        keys = ("session_id", "name", "purpose", "model", "provider", "cwd")
        return {key: value for key in keys if (value := getattr(self, key)) is not None}


def _read_peer(fields: Fields, now: float) -> RegisteredPeer:
    purpose, listed = fields.get("purpose"), fields.get("capabilities")
    words = [word.strip() for word in listed if isinstance(word, str)] if isinstance(listed, list) else []
    return RegisteredPeer(
        project=wire.project(fields),
        session_id=wire.session(fields, "session_id"),
        name=wire.name(fields),
        purpose=wire.cut(purpose.strip(), 500) if isinstance(purpose, str) else "",
        model=wire.text(fields, "model", 256),
        provider=wire.optional(fields, "provider", 128),
        cwd=wire.optional(fields, "cwd", 2048),
        capabilities=tuple(wire.cut(word, 256) for word in words if word)[:32],
        registered=now,
        heard=now,
    )


def _dictionary_order(peer: RegisteredPeer) -> tuple[object, ...]:
    """Punctuation before digits and letters; accents, then case, only break ties."""
    return [(sign.isalnum(), sign) for sign in fold(peer.name)], peer.name.lower(), peer.name.swapcase()


class Roster:
    def __init__(
        self, storage: Storage, streams: Streams, timers: Timers, limits: Limits, now: Callable[[], float]
    ) -> None:
        self._storage, self._streams, self._now = storage, streams, now
        self._timers, self._limits = timers, limits
        self._peers: dict[str, RegisteredPeer] = {}
        # Whoever was here before the restart and still lives will be back before it would have gone stale.
        self._held = storage.names()
        self._held_until = now() + timers.stale_seconds

    def __len__(self) -> int:
        return len(self._peers)

    def card(self, peer: RegisteredPeer) -> Json:
        return peer.as_sender() | {
            "project": peer.project,
            "capabilities": peer.capabilities,
            "status": "stale" if self._now() - peer.heard > self._timers.stale_seconds else "online",
            "registered_at": clock.iso(peer.registered),
            "heartbeat_at": clock.iso(peer.heard),
            "context_used_pct": peer.context_used_pct,
        }

    def _room(self, project: str) -> list[RegisteredPeer]:
        return [peer for peer in self._peers.values() if peer.project == project]

    def cards(self, project: str) -> list[Json]:
        return [self.card(peer) for peer in sorted(self._room(project), key=_dictionary_order)]

    def member(self, session: str, project: object, unknown: str = "agent not found") -> RegisteredPeer:
        if not (peer := self._peers.get(session)):
            raise RequestRefusal(404, unknown)
        if peer.project != project:
            raise RequestRefusal(403, "project mismatch")
        return peer

    def addressed(self, target: str, project: str) -> RegisteredPeer:
        """By session id, else by name."""
        if (peer := self._peers.get(target)) and peer.project == project:
            return peer
        for peer in self._room(project):
            if peer.name == target:
                return peer
        raise RequestRefusal(404, "target agent not found")

    def register(self, fields: Fields) -> RegisteredPeer:
        peer = _read_peer(fields, self._now())
        before = self._peers.get(peer.session_id)
        if before and before.project == peer.project:
            peer = peer._replace(
                name=before.name, registered=before.registered, context_used_pct=before.context_used_pct
            )
            return self._announce("agent_updated", peer)
        if before:
            self._drop(before)
        elif len(self._peers) >= self._limits.max_peers:
            raise RequestRefusal(429, f"the hub already has {self._limits.max_peers} peers; try again later")
        peer = peer._replace(name=self._name_for(peer))
        with suppress(WriteFailed):  # on a full disk, a peer can still join and read its prompts
            self._storage.keep_name(peer.session_id, peer.project, peer.name)
        return self._announce("agent_joined", peer)

    def _name_for(self, peer: RegisteredPeer) -> str:
        taken = {other.name for other in self._room(peer.project)}
        project, name = self._held.pop(peer.session_id, ("", ""))
        if project == peer.project and name not in taken:
            return name
        taken.update(name for project, name in self._held.values() if project == peer.project)
        suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        names = (wire.cut(peer.name, wire.LONGEST_NAME - len(suffix)) + suffix for suffix in suffixes)
        return next(name for name in names if name not in taken)

    def heartbeat(self, session: str, fields: Fields) -> None:
        peer = before = self.member(session, fields.get("project"))
        if (used := wire.number(fields, "context_used_pct")) is not None:
            peer = peer._replace(context_used_pct=math.floor(min(max(used, 0), 100) + 0.5))
        model = (wire.loose(fields, "model", 256) or "").strip() or peer.model
        peer = peer._replace(model=model)
        news = peer != before or self.card(before)["status"] != "online"
        self._announce("agent_updated", peer._replace(heard=self._now()), news=news)

    def leave(self, session: str) -> bool:
        if peer := self._peers.get(session):
            self._drop(peer)
        self._free_names([session])
        return peer is not None

    def sweep(self) -> None:
        now = self._now()
        gone = list(self._held) if now >= self._held_until else []
        for peer in list(self._peers.values()):
            if now - peer.heard > self._timers.forget_seconds and not self._streams.listening(
                peer.session_id
            ):
                self._drop(peer)
                gone.append(peer.session_id)
        if gone:
            self._free_names(gone)

    def _announce(self, event: str, peer: RegisteredPeer, *, news: bool = True) -> RegisteredPeer:
        self._peers[peer.session_id] = peer
        self._streams.to_room(peer.project, wire.frame(event, {"agent": self.card(peer)}), news=news)
        return peer

    def _drop(self, peer: RegisteredPeer) -> None:
        del self._peers[peer.session_id]
        self._streams.close_session(peer.session_id)
        left = wire.frame("agent_left", {"session_id": peer.session_id, "name": peer.name})
        self._streams.to_room(peer.project, left)

    def _free_names(self, sessions: list[str]) -> None:
        for session in sessions:
            self._held.pop(session, None)
        with suppress(WriteFailed):  # at worst, the next start holds them for a moment
            self._storage.free_names(sessions)
