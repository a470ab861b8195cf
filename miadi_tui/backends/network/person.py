"""The person as a peer: his identity, and what he can do in the room."""

from __future__ import annotations

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING

from miadi_tui.backends.network import claims, exchange, identity, settings
from miadi_tui.backends.network.message_log import MessageLog, me
from miadi_tui.backends.network.peer import Peer
from miadi_tui.backends.network.protocol import Profile, Sent
from miadi_tui.backends.network.room_records import Asked, draft_of
from miadi_tui.backends.platform import drafts
from miadi_tui.backends.platform.problem import Problem

if TYPE_CHECKING:
    from miadi_tui.backends.network.client import HubClient

REQUEST_SECONDS = 3.0
PATIENCE_SECONDS = 12.0


def profile(project: str, name: str) -> Profile:
    """The same on every run and every host, so prompts to him outlast any one console."""
    digest = sha256(f"{project}/{name}".encode(errors="replace")).hexdigest()[:8]
    purpose = "A person, in miadi-console. An answer may take minutes."
    return Profile(project, f"person-{identity.slug(name)}-{digest}", name, "human", purpose)


class Person:
    def __init__(self) -> None:
        self.profile = profile(settings.PROJECT(), settings.PERSON() or getpass.getuser())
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
        return exchange.send(
            self.peer, self.log, target, text, conversation=conversation, patience=PATIENCE_SECONDS
        )

    @contextmanager
    def claiming(self, asked: Asked, instead_of: claims.Holder | None = None) -> Iterator[None]:
        """While he writes, no `serve` or waiting inbox of this account takes the prompt."""
        if other := claims.claim(self.log, asked.message.msg_id, self.holder, instead_of=instead_of):
            raise Problem(f"{other} has just taken this prompt")
        try:
            self.log.mark_drafted(asked.message.msg_id, True)
            yield
        finally:
            claims.release(self.log, asked.message.msg_id, self.holder)

    def answer(self, asked: Asked, response: object, error: str = "") -> None:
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
