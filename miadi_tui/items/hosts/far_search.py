"""One search on every other host. Each asks its own index, and no key waits for any of them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line
from miadi_tui.backends.search.finding import Hit
from miadi_tui.backends.search.query import Query
from miadi_tui.items.hosts.connection import Call, Connection
from miadi_tui.items.hosts.records import SEEN_ALIKE, FarItem, Host
from miadi_tui.items.wire.messages import Ended, Find, Found


class HostHit(NamedTuple):
    hit: Hit
    on: FarItem | None = None  # its host, unless that is this one

    @property
    def host(self) -> str:
        return self.on.host if self.on else ""

    def label(self, most: int) -> str:
        return self.hit.label[:most] + (f"@{self.host}" if self.host else "")


class _Asking:
    """One host, with at most one question under way."""

    def __init__(self, itself: FarItem, connection: Connection) -> None:
        self.itself, self.connection, self.trouble = itself, connection, ""
        self._call: Call | None = None
        self._asked: Query | None = None
        self._found: Found | None = None

    @property
    def busy(self) -> bool:
        return self._call is not None

    def hits(self, query: Query, most: int) -> Sequence[Hit]:
        if self._call and not self._call.replies.empty():
            reply = self._call.replies.get()
            self.close()
            self._found = reply if isinstance(reply, Found) else Found(0, ())
            self.trouble = reply.words if isinstance(reply, Ended) else "" if reply else "the link was cut"
        if query == Query():
            return ()
        if not self._call and (query != self._asked or (self._found and self._found.partial)):
            self._found = self._found if query == self._asked else None
            self._call, self._asked = self.connection.begin(), query
            self.connection.send(Find(self._call.number, query, most))
        return self._found.hits if self._found and query == self._asked else ()

    def close(self) -> None:
        if self._call:
            self.connection.forget(self._call)
        self._call = None


class FarSearch:
    def __init__(self, hosts: Iterable[Host]) -> None:
        self._hosts = [
            _Asking(host.itself, connection)
            for host in hosts
            if host.state == "online" and (connection := host.itself.link.connection)
        ]

    def with_theirs(self, ours: Sequence[Hit], query: Query, most: int) -> list[HostHit]:
        """With those that have arrived, the best first. Call it again while a host is `awaited`."""
        found = [HostHit(hit) for hit in ours]
        for host in self._hosts:
            known = {(each.hit.id, each.hit.excerpt) for each in found if each.hit.id.startswith(SEEN_ALIKE)}
            theirs = [hit for hit in host.hits(query, most) if (hit.id, hit.excerpt) not in known]
            found += [
                HostHit(hit._replace(excerpt=one_line(hit.excerpt, 500), words=query.words), host.itself)
                for hit in theirs
            ]
        return sorted(found, key=lambda each: -each.hit.score)

    @property
    def awaited(self) -> list[str]:
        return [host.connection.host for host in self._hosts if host.busy]

    def to_the_end(
        self, ours: Sequence[Hit], query: Query, most: int, seconds: float
    ) -> tuple[list[HostHit], list[Problem]]:
        found: list[HostHit] = []

        def over() -> bool:
            found[:] = self.with_theirs(ours, query, most)
            return not self.awaited

        clock.until(over, seconds)
        late = [Problem(f"{host}: its hits may be incomplete", "Search again.") for host in self.awaited]
        failed = [Problem(f"{each.connection.host}: {each.trouble}") for each in self._hosts if each.trouble]
        return found, [*late, *failed]

    def close(self) -> None:
        for host in self._hosts:
            host.close()
