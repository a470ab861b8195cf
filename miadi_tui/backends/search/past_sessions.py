"""The sessions that the index knows, and their conversations. sqlite3 loads on first use."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from miadi_tui.backends.platform import child, places
from miadi_tui.backends.platform.source import Need, Source


class PastSession(NamedTuple):
    session_id: str
    folder: str
    episode: str
    title: str
    agent: str
    transcript: str  # empty once the agent has removed it
    opening: str
    last: float

    @property
    def id(self) -> str:
        return f"past:{self.session_id}"


class Line(NamedTuple):
    """One text of a conversation."""

    row: int
    kind: str
    at: float
    text: str


class PastSessions(NamedTuple):
    sessions: Sequence[PastSession] = ()  # the latest first
    progress: str = ""  # a bar, while more are being read
    problems: Sequence[str] = ()
    needs: Sequence[Need] = ()


def _select(statement: str, *values: object) -> list[Any]:
    from miadi_tui.backends.search import search_index

    with closing(search_index.connect()) as database:
        return database.execute(statement, values).fetchall()


_SESSIONS = f"SELECT name, {', '.join(PastSession._fields[1:])} FROM units WHERE corpus = 'sessions' AND last"


def latest(most: int = -1) -> list[PastSession]:
    return [PastSession(*each) for each in _select(f"{_SESSIONS} ORDER BY last DESC LIMIT ?", most)]


def named(session_id: str) -> PastSession | None:
    return next((PastSession(*each) for each in _select(f"{_SESSIONS} AND name = ?", session_id)), None)


def conversation(session_id: str, last: int = -1) -> list[Line]:
    """Oldest first: all of it, or its `last` texts."""
    select = """SELECT row, kind, at, text FROM texts JOIN units USING (unit)
        WHERE corpus = 'sessions' AND name = ? ORDER BY position DESC LIMIT ?"""
    return [Line(*each) for each in reversed(_select(select, session_id, last))]


def start_update(only: Iterable[str] = ()) -> child.Background:
    """In a process of its own, indexing takes neither keys nor memory from the console."""
    options = "--update", *(f"--only={corpus}" for corpus in only)
    return child.Background([places.command("miadi-console"), "search", *options], outlives=False)


def progress_of(updater: child.Background) -> str:
    """A bar; empty once it has ended."""
    from miadi_tui.backends.search import finding

    if updater.wait() is not None:
        return ""
    return (found if (found := finding.progress()).done < found.total else finding.IndexProgress()).bar


UPDATE_FAILED = "the search index could not be brought up to date", "Run `miadi-console search --update`."


class PastSource(Source[PastSessions]):
    """Reads nothing until someone asks to see past sessions."""

    _updater: child.Background | None = None

    def wanted(self) -> None:
        if self._updater is None or self._updater.wait() is not None:
            self._updater = start_update()

    def read(self) -> PastSessions:
        if self._updater is None:
            return PastSessions()
        progress, failed = progress_of(self._updater), (self._updater.wait() or 0) > 0
        self.period = 0.3 if progress else 30
        return PastSessions(latest(), progress, [". ".join(UPDATE_FAILED)] * failed)

    def close(self) -> None:
        if self._updater:
            self._updater.end()
