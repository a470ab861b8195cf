"""The other hosts as one system. With none in the settings, it loads nothing more."""

import threading
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from miadi_tui.backends.platform import console_settings, places
from miadi_tui.backends.platform.source import Item, Need, Source
from miadi_tui.items.kinds import SystemView

if TYPE_CHECKING:
    from miadi_tui.items.hosts.link import HostState, Link
    from miadi_tui.items.hosts.records import Host

GLANCE_SECONDS = 8  # for a command, which has no connection yet


class Hosts(NamedTuple):
    hosts: Sequence["Host"] = ()

    @property
    def needs(self) -> list[Need]:
        """Of what several list alike, the first counts: so those that can be reached come first."""
        hosts = sorted(self.hosts, key=lambda host: host.state != "online")
        return [need for host in hosts for need in host.needs]

    @property
    def replaced(self) -> dict[str, str]:
        return dict(pair for host in self.hosts for pair in host.replaced)

    @property
    def terminals(self) -> list[Item]:
        return [item for host in self.hosts for item in host.terminals]

    @property
    def problems(self) -> list[str]:
        return [problem for host in self.hosts for problem in host.problems]


class HostsSource(Source[Hosts]):
    def __init__(self) -> None:
        super().__init__()
        self.links: dict[str, Link] = {}
        self._known: dict[Link, tuple[HostState, Host]] = {}
        self._started = self._closed = False
        self._connecting = threading.Lock()  # or a link that is being made could outlive `close`

    def start(self) -> None:
        self._started = True

    def close(self) -> None:
        self._closed = True
        self._connect(())

    def watched(self) -> Iterable[str]:
        return [] if self.alone else [places.config_file()]

    def _connect(self, names: Sequence[str]) -> None:
        with self._connecting:
            before = self.links
            self.links = {name: before.get(name) or self._link(name) for name in names if not self._closed}
        for name in before.keys() - self.links.keys():
            before[name].close()

    def _link(self, name: str) -> "Link":
        from miadi_tui.items.hosts import far_item  # noqa: F401 - registers its kind
        from miadi_tui.items.hosts.link import Link

        (link := Link(name, self.poke, once=not self._started)).start()
        return link

    def standings(self) -> dict["Link", "HostState"]:
        self._connect(() if self.alone else console_settings.HOSTS())
        if self._started:
            return {link: link.standing for link in self.links.values()}
        deadline = time.monotonic() + GLANCE_SECONDS
        return {link: link.once_settled(deadline - time.monotonic()) for link in self.links.values()}

    def read(self) -> Hosts:
        try:
            return self.connected()
        finally:
            if not self._started:
                self._connect(())

    def connected(self) -> Hosts:
        """Like `read`, but even without `start` the links stay open until `close`."""
        if not (standings := self.standings()):
            return Hosts()
        from miadi_tui.backends.hosts import ssh
        from miadi_tui.items.hosts.records import host_of

        known, accounts = {}, {ssh.account()}
        for link, standing in standings.items():
            if standing.hello and not standing.trouble:
                if standing.hello.account in accounts:  # one config on every host lists this one too
                    continue
                accounts.add(standing.hello.account)
            before = self._known.get(link)
            known[link] = before if before and before[0] is standing else (standing, host_of(link, standing))
        self._known = known
        return Hosts([host for _, host in known.values()])


class _Corner(SystemView[Hosts]):
    """They have no screen of their own, only their names at the top right."""

    name = "hosts"

    def status(self, snapshot: Hosts) -> str:
        return " · ".join(f"{host.name} {host.state}".removesuffix(" online") for host in snapshot.hosts)


_Corner()
