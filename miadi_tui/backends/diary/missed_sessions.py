"""Sessions in which she spoke that ended with no entry, as after a power cut."""

import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from miadi_tui.backends.agents.claude import claude_sessions, transcripts
from miadi_tui.backends.diary import jobs, session_entries
from miadi_tui.backends.diary.entries import Entry
from miadi_tui.backends.diary.jobs import DiaryJob
from miadi_tui.backends.diary.talk import Reach, condense, her_words_stand
from miadi_tui.backends.platform import clock, files, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document


class Missed(NamedTuple):
    session: str
    transcript: str
    name: str
    cwd: str
    talked: float
    continues: str  # the title of the entry that holds its earlier part

    @property
    def id(self) -> str:
        return f"diary-session:{self.session}"  # its job will have the same, so the cursor stays on it


def _dismissals() -> Document:
    return Document(places.state("diary", "dismissed.json"))


def dismiss(sessions: Iterable[str]) -> None:
    """Until they are resumed."""
    with _dismissals().edit() as content:
        content.setdefault("sessions", {}).update(dict.fromkeys(sessions, time.time()))


def restore(sessions: Iterable[str]) -> None:
    with _dismissals().edit() as content:
        for session in sessions:
            content.get("sessions", {}).pop(session, None)


def write(session: Missed, why: str) -> None:
    jobs.record(session.session, session.transcript, session.cwd, why)
    jobs.update(session.session, name=session.name)
    jobs.start(session.session)


def give_up(failed: Sequence[DiaryJob]) -> None:
    """Drop these jobs, unless one has been retried meanwhile. Their sessions do not come back as missed."""
    dismiss(job.session for job in failed)
    for job in failed:
        jobs.change(job.session, lambda now: None if now.state == "failed" else {})


def _heard_in(path: str) -> list[Any] | None:
    """The name, folder and reach of a session in which she spoke."""
    with suppress(Problem, OSError):
        if her_words_stand(path):
            talk = condense(path)
            return [talk.name, talk.cwd, *talk.reach] if talk else None
    return None


class MissedFinder:
    """Reads each ended transcript once, and remembers what it held."""

    def __init__(self) -> None:
        self.finished = True  # False if the last search ran out of time
        self._index = Document(places.cache("diary", "transcripts.json"))
        self._known: dict[str, list[Any]] | None = None  # by path: its stamp, and what was heard in it
        self._basis: object = None
        self._uncovered: list[Missed] = []

    def find(self, entries: Sequence[Entry], busy: Collection[str], seconds: float) -> tuple[Missed, ...]:
        """Latest first. `busy` sessions are left out. Unread transcripts get about `seconds`."""
        paths = transcripts.everywhere()
        live = {each.session_id for each in claude_sessions.sessions()} if paths else set()
        known = self._survey(paths, {*live, *busy}, time.monotonic() + seconds)
        if (basis := (known, entries)) != self._basis:
            self._basis, self._uncovered = basis, _uncovered(known, entries)
        dismissed = _dismissals().read().get("sessions", {})
        return tuple(
            each
            for each in self._uncovered
            if each.session not in live
            and each.session not in busy
            and dismissed.get(each.session, -1) < transcripts.modified(each.transcript)
        )

    def _survey(self, paths: list[str], skipped: set[str], deadline: float) -> dict[str, list[Any]]:
        if self._known is None:
            self._known = {}
            with suppress(Problem, OSError):  # only a cache
                self._known = self._index.read().get("transcripts", {})
        before, self.finished = self._known, True
        stamps = {path: hash(files.stamp(path) or 0) for path in paths}
        known = {path: row for path, row in before.items() if stamps.get(path) == row[0]}
        unread = (path for path in paths if path not in known and transcripts.session_of(path) not in skipped)
        for path in sorted(unread, key=transcripts.recency, reverse=True):
            if time.monotonic() >= deadline:
                self.finished = False
                break
            known[path] = [stamps[path], _heard_in(path)]
        if known != before:
            self._known = known
            with suppress(OSError):
                self._index.write({"transcripts": known}, sync=False)
        return self._known


def _uncovered(known: dict[str, list[Any]], entries: Sequence[Entry]) -> list[Missed]:
    heard = {path: row[1] for path, row in known.items() if row[1]}
    if not heard:
        return []

    by_origin: dict[str, list[Entry]] = {}
    for entry in entries:
        for origin in (entry.session, entry.first):
            by_origin.setdefault(origin, []).append(entry)
    found = {}
    for path, (name, cwd, *rest) in heard.items():
        session, reach = transcripts.session_of(path), Reach(*rest)
        near = [*by_origin.get(session, ()), *by_origin.get(reach.first, ())]
        earlier = session_entries.related(near, session, reach)
        if not session_entries.covering(earlier, session, path, reach):
            talked = clock.parse(reach.talk) or transcripts.modified(path)
            continues = earlier[0].title if earlier else ""
            found[session] = Missed(session, path, name, cwd, talked, continues)
    return sorted(found.values(), key=lambda each: (each.talked, each.session), reverse=True)
