"""The room as the console sees it: peers from the hub, and everything else from the message log."""

import os
import time
from functools import cached_property
from typing import NamedTuple

from miadi_tui.backends.network import (
    awaited_answers,
    claims,
    exchange,
    identity,
    kit_peers,
    message_threads,
    settings,
)
from miadi_tui.backends.network.message_log import LoggedMessage
from miadi_tui.backends.network.person import Person
from miadi_tui.backends.network.protocol import Card, HubProblem, HubRefused, WrongToken
from miadi_tui.backends.network.room_presence import RoomPresence
from miadi_tui.backends.network.room_records import (
    IncomingPrompt,
    Member,
    Outage,
    Room,
    Stranded,
    Thread,
    draft_of,
)
from miadi_tui.backends.platform import drafts, files, places
from miadi_tui.backends.platform.source import Need, NotInUse, Source, noted_in

BUSY_SECONDS = 4.0  # between reads, while something may change with no event to say so


class _Written(NamedTuple):
    """What changes only with the message log and the drafts."""

    basis: object
    unfinished: list[LoggedMessage]
    drafts: dict[str, tuple[LoggedMessage, str]]
    threads: list[Thread]
    latest: dict[str, tuple[tuple[str, str], ...]]
    problems: list[str]


class RoomSource(Source[Room]):
    def __init__(self) -> None:
        super().__init__()
        self._live = self._closed = False
        self._written = _Written(None, [], {}, [], {}, [])
        self._folder: tuple[object, list[identity.Identity], dict[str, str]] = (None, [], {})
        self._room: Room | None = None

    @cached_property
    def person(self) -> Person:
        if not settings.token():
            raise NotInUse(
                "No room is set up",
                f"Export {settings.TOKEN_VARIABLE} with the room's token in your shell's startup file. The "
                "popup then finds it, and any other console once you start it from a new shell. "
                "`miadi-console hub` runs a hub of your own.",
            )

        return Person()

    @cached_property
    def _presence(self) -> RoomPresence:

        return RoomPresence(self.person, self.poke)

    def recall(self) -> Room | None:
        if not settings.token():
            return None
        room = self._assemble({}, {}, "", [])
        # Another client may have answered a prompt, so none is counted or announced yet.
        return room._replace(needs=[], recalled=True) if room.prompts or room.threads else None

    def start(self) -> None:
        self._live = True

    def close(self) -> None:
        self._closed = True
        if "_presence" in self.__dict__:
            self._presence.close()

    def watched(self) -> list[str]:
        if "person" not in self.__dict__:
            return []
        own = os.path.dirname(self.person.log.path)
        # A missing folder would put the watch on the home folder; the next heartbeat finds it anyway.
        return list(filter(os.path.exists, (own, settings.identity_folder())))

    def read(self) -> Room:
        presence, own = self._presence, self.person.profile
        local, problems = self._identities(own.project)
        outage: Outage = ""
        try:
            presence.refresh(list(local), wait=self._room is None or not self._live)
            presence.recheck(self._from_log().unfinished)
            problems += presence.problems
        except HubProblem as problem:
            outage, why = _outage(problem)
            problems.insert(0, why)
        finally:
            if self._closed or not self._live:
                presence.close()
        room = self._assemble(presence.cards, local, outage, problems)
        unsettled = outage or any(not asked.to_person for asked in room.prompts)
        waits = [BUSY_SECONDS] if unsettled else []
        waits += [] if outage else [presence.seconds_to_beat]
        self.period = max(
            0.05, min(waits + [asked.message.expires_at - time.time() for asked in room.prompts])
        )
        if room != self._room:
            self._room = room
        return self._room or room

    def _identities(self, project: str) -> tuple[dict[str, identity.Identity], list[str]]:
        stamps = {path: files.stamp(path) for path in (identity.memory_file().path, *identity.paths())}
        if stamps != self._folder[0]:
            self._folder = (stamps, *identity.joined())
        _, joined, damaged = self._folder
        in_room = {each.profile.session_id: each for each in joined if each.profile.project == project}
        return in_room, list(damaged.values())

    def _from_log(self) -> _Written:
        log, own = self.person.log, self.person.profile
        basis = (log.revision, *map(files.stamp, (places.state("drafts"), awaited_answers.document().path)))
        if basis != self._written.basis:
            recent = log.latest(own.project, message_threads.LISTED_ENTRIES, message_threads.KEPT_CHARACTERS)
            problems: list[str] = []
            drafted, awaited = {}, set[str]()
            for entry in log.drafted(own.project):
                with noted_in(problems):
                    if text := drafts.read(draft_of(entry.message.msg_id)):
                        drafted[entry.message.msg_id] = entry, text
            with noted_in(problems):
                awaited = awaited_answers.read()
            conversations = message_threads.gather(recent, own.session_id, awaited)
            latest = message_threads.latest_by_peer(recent)
            basis_kept = None if problems else basis  # a file repaired in place changes no stamp of these
            self._written = _Written(
                basis_kept, log.unfinished(own.project), drafted, conversations, latest, problems
            )
        return self._written

    def _assemble(
        self, cards: dict[str, Card], local: dict[str, identity.Identity], outage: Outage, problems: list[str]
    ) -> Room:
        written, own = self._from_log(), self.person.profile
        agents = {session: each.agent_pid for session, each in local.items()}
        prompts = self._prompts(written, agents)
        waiting = {asked.message.msg_id for asked in prompts}
        stranded = [
            _stranded(entry, text)
            for name, (entry, text) in written.drafts.items()
            if name not in waiting and not _delivered(entry, text.strip())
        ]
        listeners = claims.listeners(self.person.log) if local else {}
        listeners |= kit_peers.listeners(
            {name: local[name] for name in (local.keys() & cards) - listeners.keys()}
        )
        members = [
            Member(card, name in local, listeners.get(name), agents.get(name), written.latest.get(name, ()))
            for name, card in cards.items()
            if name != own.session_id
        ]
        needs = [
            Need(
                asked,
                "prompts",
                "prompt",
                asked.message.created_at,
                blocks=True,
                expires=asked.message.expires_at,
            )
            for asked in prompts
            if asked.holder in (None, self.person.holder)
        ]
        needs += [
            Need(thread, "prompts", "answer", thread.at, occasion=thread.unseen[-1])
            for thread in written.threads
            if thread.unseen
        ]
        problems = [*problems, *written.problems]
        name = cards.get(own.session_id, own).name
        return Room(own.project, name, outage, prompts, stranded, members, written.threads, needs, problems)

    def _prompts(self, written: _Written, agents: dict[str, int | None]) -> list[IncomingPrompt]:
        now, person = time.time(), self.person.profile.session_id
        pending = [
            entry
            for entry in written.unfinished
            if entry.inbound and entry.message.expires_at > now and entry.message.sender_session != person
        ]
        holders = claims.holders(self.person.log) if pending else {}
        prompts = [
            IncomingPrompt(
                message,
                text,
                thread,
                to_person=message.target_session == person,
                holder=holders.get(message.msg_id),
                has_draft=message.msg_id in written.drafts,
                agent_pid=agents.get(message.target_session) or agents.get(message.sender_session),
            )
            for message, text, _, thread in pending
        ]
        return sorted(prompts, key=lambda asked: asked.message.expires_at)


def _outage(problem: HubProblem) -> tuple[Outage, str]:
    """Two words for the status bar, and the cause with its fix."""
    if isinstance(problem, WrongToken):
        return "wrong token", str(problem)
    if not isinstance(problem, HubRefused):
        return "hub offline", str(problem)
    fix = f". Check person and project under [network] in {places.shorten(places.config_file())}."
    return "hub refuses", f"{problem}{fix if problem.status == 400 else ''}"


def _delivered(entry: LoggedMessage, draft: str) -> bool:
    """A draft outlives its delivery by a moment, or for good if the console is killed then."""
    message = entry.message
    if message.response is None:
        return draft == message.error
    return exchange.shaped(draft, message.response_schema) == message.response


def _stranded(entry: LoggedMessage, draft: str) -> Stranded:
    message = entry.message
    return Stranded(message, exchange.why_closed(message.status if message.final else "timeout"), draft)
