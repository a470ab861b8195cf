"""A session's event stream, held open across hub restarts."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from miadi_tui.backends.network.protocol import Event, HubRefused, Unreachable
from miadi_tui.backends.platform.problem import Problem, explain

if TYPE_CHECKING:
    from miadi_tui.backends.network.client import HubClient, OpenEvents

FIRST_RETRY_SECONDS = 0.05


class EventStream:
    """Calls `deliver` from its own thread with each event, and with a Problem whenever the stream breaks.

    Each reconnection replays the backlog, so `deliver` sees some events twice. When the hub does not
    know the session, `register` is called; without one, the stream waits for its owner to return.
    """

    def __init__(
        self,
        hub: HubClient,
        project: str,
        session_id: str,
        deliver: Callable[[Event | Problem], object],
        register: Callable[[], object] | None = None,
        slowest_retry: float = 0.5,
    ) -> None:
        self._hub, self._project, self._session_id = hub, project, session_id
        self._deliver, self._register, self._slowest_retry = deliver, register, slowest_retry
        self._closed = threading.Event()
        self._open: OpenEvents | None = None
        threading.Thread(target=self._run, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        if events := self._open:
            events.interrupt()

    def _run(self) -> None:
        pause = FIRST_RETRY_SECONDS
        while not self._closed.is_set():
            start = time.monotonic()
            try:
                self._connect()
                broken: Problem = Unreachable(self._hub.url, "it closed the stream")
            except Problem as problem:
                broken = problem
            except Exception as error:
                broken = Problem(explain(error))
            if not self._closed.is_set():
                self._deliver(broken)
            lasted = time.monotonic() - start > self._slowest_retry
            pause = FIRST_RETRY_SECONDS if lasted else min(pause * 2, self._slowest_retry)
            self._closed.wait(pause)

    def _connect(self) -> None:
        try:
            self._read()
        except HubRefused as refusal:
            if not refusal.unknown_session or not self._register or self._closed.is_set():
                raise
            self._register()
            self._read()

    def _read(self) -> None:
        with self._hub.events(self._project, self._session_id) as events:
            self._open = events
            for event in events:
                if self._closed.is_set():
                    return
                self._deliver(event)
