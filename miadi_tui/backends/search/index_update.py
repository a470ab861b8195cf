"""Brings the index up to date, newest first, in small commits: it can be searched or stopped meanwhile."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.source import NotInUse
from miadi_tui.backends.platform.text import storable
from miadi_tui.backends.search import corpora, search_index, session_texts
from miadi_tui.backends.search.corpora import Unit
from miadi_tui.backends.search.finding import Progress
from miadi_tui.backends.search.index_writer import IndexWriter

COMMIT_SECONDS = 0.4
RECENT_SECONDS = 2 * 86_400
FIRST_SECONDS = 1.5  # that recent talk has to itself, before the other sources are even listed
CORPORA: dict[str, Callable[[], Iterator[Unit]]] = {
    "sessions": session_texts.sessions,
    "diary": corpora.diary,
    "replies": corpora.take_replies,
    "messages": corpora.messages,
    "takes": corpora.takes,
}


class _Update:
    def __init__(self, index: IndexWriter, tell: Callable[[Progress], object]) -> None:
        self._index, self._tell = index, tell
        self._due: list[tuple[str, Unit]] = []  # the newest last
        self._done, self._committed = 0, time.monotonic()
        self._problems: list[str] = []

    def _survey(self, corpus: str) -> None:
        known = self._index.stamps(corpus)
        try:
            for unit in CORPORA[corpus]():
                if known.pop(name := storable(unit.name), None) != unit.stamp:
                    self._due.append((corpus, unit._replace(name=name)))
        except NotInUse:
            known = {}
        except (Problem, OSError) as error:  # what it held stays searchable
            self._problems.append(f"{corpus}: {explain(error)}")
            known = {}
        for name in known:
            self._index.remove(corpus, name)
        self._due.sort(key=lambda due: due[1].at)

    def _commit(self) -> None:
        self._index.commit(*(progress := Progress(self._done, self._done + len(self._due))))
        self._committed = time.monotonic()
        self._tell(progress)

    def _take_next(self) -> None:
        corpus, unit = self._due.pop()
        try:
            about, texts = unit.read()
        except Exception as error:  # one odd file leaves the rest searchable
            self._problems.append(f"{unit.name}: {explain(error)}")
        else:
            self._index.replace(corpus, unit.name, unit.stamp, about, texts)
        self._done += 1
        if time.monotonic() - self._committed > COMMIT_SECONDS:
            self._commit()

    def run(self, only: Sequence[str]) -> list[str]:
        first, *others = [corpus for corpus in CORPORA if corpus in only] or CORPORA
        self._survey(first)
        deadline = time.monotonic() + FIRST_SECONDS
        while (
            self._due and self._due[-1][1].at > time.time() - RECENT_SECONDS and time.monotonic() < deadline
        ):
            self._take_next()
        self._commit()
        for corpus in others:
            self._survey(corpus)
        while self._due:
            self._take_next()
        self._commit()
        return self._problems


def update(
    *, afresh: bool = False, only: Sequence[str] = (), tell: Callable[[Progress], object] = lambda _: None
) -> list[str]:
    """Returns what could not be read. `only` names the corpora that are known to have changed."""

    def run(only: Sequence[str] = ()) -> list[str]:
        with closing(IndexWriter()) as index:
            return _Update(index, tell).run(only)

    with files.Lock(places.state("locks", "search-update.lock"), wait=None):
        if not afresh:
            try:
                return run(only)
            except sqlite3.OperationalError as error:  # a full disk, which starting again would not mend
                raise Problem(f"{search_index.path()}: {error}") from None
            except (sqlite3.DatabaseError, Problem):
                pass
        search_index.discard()
        return run()
