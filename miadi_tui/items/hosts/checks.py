"""What doctor says of each host."""

from collections.abc import Iterator
from contextlib import closing

from miadi_tui import __version__
from miadi_tui.backends.doctor.finding import Finding, from_error
from miadi_tui.backends.hosts import ssh
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.text import one_line
from miadi_tui.items.hosts.source import HostsSource


def check() -> Iterator[Finding]:
    with closing(HostsSource()) as source:
        standings = source.standings()
    for link, (hello, _, behind, trouble) in standings.items():
        host, name = link.host, f"host {link.host}"
        if trouble or hello is None:
            yield from_error(name, trouble or ConnectionError(), f"See whether `ssh {host}` works.")
        elif hello.account == ssh.account():
            yield Finding(name, "ok", "is this very account, so it is left out")
        elif hello.withheld:
            withheld = f"lists its agents and no more, since {one_line(hello.withheld)}"
            yield Finding(name, "warning", withheld, "Reach it through OpenSSH's own sshd.")
        elif hello.program != __version__:
            differs = f"runs version {one_line(hello.program, 20)}, and this is {__version__}"
            yield Finding(name, "warning", differs, ssh.other_version(host).fix)
        else:
            skew = f"; its clock differs by {clock.span(abs(behind))}, which is allowed for" * bool(behind)
            yield Finding(name, "ok", f"answers, with version {__version__}{skew}")
