"""Keeps one host connected, and remembers what it last listed while it is not."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from miadi_tui.backends.hosts import ssh
from miadi_tui.backends.platform.piped import Piped
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.items.hosts.connection import Connection, FarScreen
from miadi_tui.items.wire.messages import Hello

FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS, REFUSED_RETRY_SECONDS = 0.5, 20, 120
STEADY_SECONDS = 5  # a connection that lasted this long is tried again at once
SAME_CLOCK_SECONDS = 3


class HostState(NamedTuple):
    """A host as last heard. Its screens are stale if there is `trouble`."""

    hello: Hello | None = None
    screens: Mapping[str, FarScreen] = {}
    behind: float = 0
    trouble: Problem | None = None


class Link:
    def __init__(self, host: str, changed: Callable[[], object], *, once: bool = False) -> None:
        self.host, self._changed, self._once = host, changed, once
        self.standing = HostState()
        self.connection: Connection | None = None
        self.settled = threading.Event()  # it has listed everything, or failed, at least once
        self._closed = threading.Event()
        self._ssh: Piped | None = None

    def start(self) -> None:
        threading.Thread(target=self._keep_connected, daemon=True).start()

    def once_settled(self, seconds: float) -> HostState:
        if self.settled.wait(seconds):
            return self.standing
        return HostState(trouble=Problem("it is slow to answer", f"See whether `ssh {self.host}` works."))

    def close(self) -> None:
        self._closed.set()
        if self._ssh:
            self._ssh.stop()

    @contextmanager
    def _through_ssh(self) -> Iterator[tuple[int, int]]:
        with Piped(ssh.link_command(self.host, once=self._once)) as self._ssh:
            if self._closed.is_set():
                self._ssh.stop()
            yield self._ssh.output, self._ssh.input
            raise ssh.failure(self.host, *self._ssh.outcome())

    def pipes(self) -> AbstractContextManager[tuple[int, int]]:
        """To read and to write. The second is the connection's to close."""
        return self._through_ssh()

    def _keep_connected(self) -> None:
        pause = FIRST_RETRY_SECONDS
        while not self._closed.is_set():
            began, trouble = time.monotonic(), Problem("the connection was closed")
            try:
                with self.pipes() as (incoming, outgoing):
                    self.connection = Connection(self.host, incoming, outgoing, self._heard)
                    try:
                        self.connection.run()
                    finally:
                        if not self.standing.trouble:  # at once: the cause takes a moment to learn
                            self._lost(trouble)
            except Exception as error:
                trouble = error if isinstance(error, Problem) else Problem(explain(error))
            self._lost(trouble)
            self.settled.set()
            if self._once:
                return
            worked = self.connection and self.connection.loaded and time.monotonic() > began + STEADY_SECONDS
            pause = FIRST_RETRY_SECONDS if worked else min(2 * pause, LAST_RETRY_SECONDS)
            self.connection = None
            self._closed.wait(REFUSED_RETRY_SECONDS if isinstance(trouble, ssh.LoginRefused) else pause)

    def _lost(self, trouble: Problem) -> None:
        self.standing = self.standing._replace(trouble=trouble)
        self._changed()

    def _heard(self) -> None:
        """Stale rows stay until the host has read everything, or they would leave and return as news."""
        connection, before = self.connection, self.standing
        assert connection
        if connection.loaded or not before.trouble:
            # Needs are known by their times, which must not move by the delay of each greeting.
            same = abs(connection.behind - before.behind) < SAME_CLOCK_SECONDS
            behind = before.behind if same else connection.behind
            self.standing = HostState(connection.hello, connection.screens, behind)
            self._changed()
        if connection.loaded:
            self.settled.set()
