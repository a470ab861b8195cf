"""One session in a room, which registers again, in full, whenever the hub has forgotten it."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from miadi_tui.backends.network.event_stream import EventStream
from miadi_tui.backends.network.protocol import LONGEST_NAME, Card, Event, HubRefused, Profile
from miadi_tui.backends.platform.problem import Problem

if TYPE_CHECKING:
    from miadi_tui.backends.network.client import HubClient

EXIT_NOT_JOINED = 4


class NotJoined(Problem):
    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix, exit_code=EXIT_NOT_JOINED)


class Peer:
    def __init__(
        self,
        hub: HubClient,
        profile: Profile,
        joined: Callable[[], bool] = lambda: True,
        heartbeat_seconds: float = 10,
    ) -> None:
        """`joined` turns false once the peer has left, from whatever process."""
        self.hub, self.profile, self._joined = hub, profile, joined
        self.heartbeat_seconds = heartbeat_seconds
        self._returned_at: float | None = None

    @property
    def just_returned(self) -> bool:
        """The hub had forgotten us a moment ago, so other peers may still be on their way back."""
        since = self._returned_at
        return since is not None and time.monotonic() - since < self.heartbeat_seconds * 1.2

    def require_joined(self) -> None:
        if not self._joined():
            raise NotJoined(f"{self.profile.name} has left the network")

    def register(self) -> Card:
        self.require_joined()
        card, self.heartbeat_seconds = self.hub.register(self.profile)
        if not self._joined():  # it left while we were registering
            self.hub.unregister(card.session_id)
            self.require_joined()
        if len(card.name) <= LONGEST_NAME:  # asking for the first name again would swap two at a restart
            self.profile = self.profile._replace(name=card.name)
        return card

    def _return(self) -> None:
        self._returned_at = time.monotonic()
        self.register()

    def beat(self) -> None:
        try:
            self.hub.heartbeat(self.profile.project, self.profile.session_id)
        except HubRefused as refusal:
            if not refusal.unknown_session:
                raise
            self._return()

    def listen(self, deliver: Callable[[Event | Problem], object], slowest_retry: float = 0.5) -> EventStream:
        return EventStream(self.hub, *self.profile[:2], deliver, self._return, slowest_retry)
