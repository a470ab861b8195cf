"""Our own record of every listener on this account: the presence file has room for only one."""

import os
import signal
import time
from typing import NamedTuple

from miadi_tui.backends.platform import places, processes
from miadi_tui.backends.platform.processes import Process
from miadi_tui.backends.platform.store import Document

REMEMBERED_SECONDS = 30 * 86_400


class Listener(NamedTuple):
    pid: int
    started: str
    episode: str  # its folder
    session: str  # the session that runs it, if any
    since: float

    @property
    def process(self) -> Process:
        return Process(self.pid, self.started)


def _document() -> Document:
    return Document(places.state("takes", "listeners.json"))


def every() -> list[Listener]:
    """With each session's last listener, even when it has ended: a resumed session is told of it."""
    return [Listener(*entry) for entry in _document().read().get("listeners", ())]


def living(episode_name: str) -> list[Listener]:
    return [each for each in every() if os.path.basename(each.episode) == episode_name and each.process.alive]


def register(episode: str, session: str) -> Listener:
    process, now = processes.find(os.getpid()), time.time()
    assert process
    mine = Listener(*process, episode, session, now)

    def remembered(each: Listener) -> bool:
        replaced = (each.session, each.episode) == (mine.session, episode)
        return bool(each.session) and not replaced and now - each.since < REMEMBERED_SECONDS

    with _document().edit() as content:
        content["listeners"] = [*(each for each in every() if each.process.alive or remembered(each)), mine]
    return mine


def forget(*ended: Listener) -> None:
    with _document().edit() as content:
        content["listeners"] = [each for each in every() if each not in ended]


def stop(episode: str, session: str) -> int:
    """End this session's listeners; outside a session, all of the episode's. Returns how many ran."""
    chosen = [each for each in every() if each.episode == episode and session in ("", each.session)]
    forget(*chosen)
    return sum(each.process.signal(signal.SIGTERM) for each in chosen)
