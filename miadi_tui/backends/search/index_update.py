"""Brings the index up to date, newest first, in small commits: it can be searched or stopped meanwhile."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing

from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.source import NotInUse
from miadi_tui.backends.platform.text import storable
from miadi_tui.backends.search import corpora, search_index, session_texts
from miadi_tui.backends.search.corpora import Unit
from miadi_tui.backends.search.finding import IndexProgress
from miadi_tui.backends.search.index_writer import IndexWriter
from miadi_tui.backends.search.search_index import About, Text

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
    def __init__(self, index: IndexWriter, tell: Callable[[IndexProgress], object], pool: Executor) -> None:
        self._index, self._tell, self._pool = index, tell, pool
        self._read: list[tuple[str, str, str, About, Sequence[Text]]] = []  # since the last commit
        self._committing: Future[None] | None = None
        self._due: list[tuple[str, Unit]] = []  # the newest last
        self._done, self._committed = 0, time.monotonic()
        self._problems: list[str] = []

    def _survey(self, corpus: str) -> None:
        self._await_commit()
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

    def _await_commit(self) -> None:
        if self._committing:
            self._committing.result()

    def _commit(self) -> None:
        """SQLite indexes these on a thread, while the next ones are read and redacted."""
        progress = IndexProgress(self._done, self._done + len(self._due))

        def finish() -> None:
            self._index.commit(*progress)
            self._tell(progress)

        self._await_commit()
        for unit in self._read:
            self._index.replace(*unit)
        self._read, self._committing = [], self._pool.submit(finish)
        self._committed = time.monotonic()

    def _take_next(self) -> None:
        corpus, unit = self._due.pop()
        try:
            about, texts = unit.read()
        except Exception as error:  # one odd file leaves the rest searchable
            self._problems.append(f"{unit.name}: {explain(error)}")
        else:
            self._read.append((corpus, unit.name, unit.stamp, about, texts))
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
        self._await_commit()
        return self._problems


def update(
    *,
    afresh: bool = False,
    only: Sequence[str] = (),
    tell: Callable[[IndexProgress], object] = lambda _: None,
) -> list[str]:
    """Returns what could not be read. `only` names the corpora that are known to have changed."""

    def run(only: Sequence[str] = ()) -> list[str]:
        with closing(IndexWriter()) as index, ThreadPoolExecutor(1) as pool:
            return _Update(index, tell, pool).run(only)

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
