"""Brings the index up to date in small commits, so it can be searched, or stopped, meanwhile."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing

from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.source import NotInUse
from miadi_tui.backends.platform.text import storable
from miadi_tui.backends.search import corpora, search_index
from miadi_tui.backends.search.search_index import SearchIndex

COMMIT_SECONDS = 0.5


def _changes(target: SearchIndex, corpus: str, problems: list[str]) -> Iterator[bool]:
    """Makes one change each time it is advanced."""
    known = target.stamps(corpus)
    try:
        for unit in corpora.EVERY[corpus]():
            name = storable(unit.name)
            try:
                for step in unit.steps(stamp := known.pop(name, "")):
                    if step.afresh and stamp:
                        target.remove(corpus, name)
                    target.add(corpus, name, step.stamp, step.texts)
                    yield True
            except (Problem, OSError) as error:
                problems.append(explain(error))
    except NotInUse:
        return
    except (Problem, OSError) as error:  # what it held stays searchable
        problems.append(f"{corpus}: {explain(error)}")
        return
    for name in known:
        target.remove(corpus, name)
        yield True


def _update() -> list[str]:
    problems: list[str] = []
    with closing(SearchIndex()) as target:
        for corpus in corpora.EVERY:
            changes, more = _changes(target, corpus, problems), True
            while more:
                deadline = time.monotonic() + COMMIT_SECONDS
                with target.changing():
                    while (more := next(changes, False)) and time.monotonic() < deadline:
                        pass
    return problems


def update(*, afresh: bool = False) -> list[str]:
    """Returns what could not be read."""
    with files.Lock(places.state("locks", "search-update.lock"), wait=None):
        if not afresh:
            try:
                return _update()
            except sqlite3.OperationalError as error:  # a full disk, which starting again would not mend
                raise Problem(f"{search_index.path()}: {error}") from None
            except (sqlite3.DatabaseError, Problem):
                pass
        search_index.discard()
        return _update()
