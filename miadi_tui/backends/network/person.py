"""The user as a peer: the identity, and what it can do in the room."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING

from miadi_tui.backends.network import awaited_answers, claims, exchange, identity, settings
from miadi_tui.backends.network.message_log import MessageLog, me
from miadi_tui.backends.network.peer import Peer
from miadi_tui.backends.network.protocol import HubRefused, Profile, Sent
from miadi_tui.backends.network.room_records import IncomingPrompt, Member, draft_of, draft_to
from miadi_tui.backends.platform import console_settings, drafts
from miadi_tui.backends.platform.problem import Problem

if TYPE_CHECKING:
    from miadi_tui.backends.network.client import HubClient

REQUEST_SECONDS = 3.0
PATIENCE_SECONDS = 12.0


def profile(project: str, name: str) -> Profile:
    """The same on every run and every host, so prompts to the user outlast any one console."""
    digest = sha256(f"{project}/{name}".encode(errors="replace")).hexdigest()[:8]
    purpose = "A person, in miadi-console. An answer may take minutes."
    return Profile(project, f"person-{identity.slug(name)}-{digest}", name, "human", purpose)


class Person:
    def __init__(self) -> None:
        self.profile = profile(settings.PROJECT(), console_settings.person(settings.PERSON))
        self.log = MessageLog()
        self.holder = claims.Holder("console", me())

    @cached_property
    def peer(self) -> Peer:
        from miadi_tui.backends.network import client  # the message log's rows need not wait for httpx

        return Peer(client.configured(REQUEST_SECONDS), self.profile)

    @property
    def hub(self) -> HubClient:
        return self.peer.hub

    def ask(self, target: str, text: str, conversation: str = "") -> Sent:
        sent = exchange.send(
            self.peer, self.log, target, text, conversation=conversation, patience=PATIENCE_SECONDS
        )
        awaited_answers.note(sent.msg_id, awaited=True)
        return sent

    def ask_each(self, members: Sequence[Member], text: str) -> dict[str, Problem]:
        """Returns, by name, why a peer missed it. Raises if the first fails through no fault of its own."""
        missed = {}
        for member in members:
            try:
                self.ask(member.card.session_id, text)
            except Problem as problem:
                if member is members[0] and not isinstance(problem.__cause__, HubRefused):
                    raise  # the others would fare no better
                missed[member.card.name] = problem
                # A draft under each peer that missed it, so that a retry does not reach the others twice.
                about = draft_to([member])
                drafts.keep(about, f"{drafts.read(about)}\n\n{text}".strip())
        return missed

    @contextmanager
    def claiming(self, asked: IncomingPrompt, instead_of: claims.Holder | None = None) -> Iterator[None]:
        """While the user writes, no `serve` or waiting inbox of this account takes the prompt."""
        if other := claims.claim(self.log, asked.message.msg_id, self.holder, instead_of=instead_of):
            raise Problem(f"{other} has just taken this prompt")
        try:
            self.log.mark_drafted(asked.message.msg_id, True)
            yield
        finally:
            claims.release(self.log, asked.message.msg_id, self.holder)

    def answer(self, asked: IncomingPrompt, response: object, error: str = "") -> None:
        outcome = exchange.answer(
            self.hub,
            self.log,
            asked.message.target_session,
            asked.message.msg_id,
            response,
            error,
            patience=PATIENCE_SECONDS,
        )
        if not outcome.delivered:
            raise Problem(f"Not delivered: {outcome.why_not}")

    def drop_draft(self, msg_id: str) -> None:
        drafts.keep(draft_of(msg_id), "")
        self.log.mark_drafted(msg_id, False)

    def restore_draft(self, msg_id: str, text: str) -> None:
        drafts.keep(draft_of(msg_id), text)
        self.log.mark_drafted(msg_id, True)
