"""Asks the index, as it stands. A shell's search is timed, so this imports little."""

import sqlite3
import time
from contextlib import closing
from typing import Any, NamedTuple

from miadi_tui.backends.search import matching, search_index
from miadi_tui.backends.search.query import KINDS, Query, TextKind, parse

WEIGHED = 150  # of the latest matches of a kind, at least
HALF_LIFE = 14 * 86_400  # of the lead that a new text has over an old one
_BAR = 10


class Hit(NamedTuple):
    kind: TextKind
    id: str  # of the item to open
    label: str
    at: float
    excerpt: str
    words: tuple[str, ...]  # those looked for, to mark
    folder: str
    episode: str
    agent: str
    row: int
    score: float


class IndexProgress(NamedTuple):
    done: int = 0
    total: int = 0

    @property
    def bar(self) -> str:
        share = self.done / self.total if self.total else 0
        return f"{'▰' * int(share * _BAR):▱<{_BAR}} {int(share * 100)}%"


def _narrowing(query: Query) -> tuple[str, list[object]]:
    """Conditions on `texts`, and their values."""
    units: list[tuple[str, object]] = []
    if query.folder.startswith("/"):
        units.append(("instr(folder || '/', ?) = 1", query.folder.rstrip("/") + "/"))
    elif query.folder:
        units.append(("instr(lower(folder), lower(?))", query.folder))
    if query.episode.isdecimal():
        units.append(("episode_number = ?", query.episode.lstrip("0") or "0"))
    elif query.episode:
        units.append(("instr(lower(episode), lower(?))", query.episode))
    wanted = [(f"+texts.unit IN (SELECT unit FROM units WHERE {test})", value) for test, value in units]
    wanted += [pair for pair in (("at >= ?", query.since), ("at < ?", query.until)) if pair[1] is not None]
    return "".join(f" AND {test}" for test, _ in wanted), [value for _, value in wanted]


def _latest(database: sqlite3.Connection, kind: TextKind, query: Query, most: int) -> set[int]:
    tests, values = _narrowing(query)

    def rows(select: str, first: str) -> list[int]:
        return [row for (row,) in database.execute(select, (first, *values, most))]

    if not query.words:
        return set(rows(f"SELECT row FROM texts WHERE kind = ?{tests} ORDER BY row LIMIT ?", kind))
    table = f"{kind}_words"
    joined = f" CROSS JOIN texts INDEXED BY by_kind ON kind = '{kind}' AND row = {table}.rowid" * bool(tests)
    select = f"SELECT {table}.rowid FROM {table}{joined} WHERE {table} MATCH ?{tests} ORDER BY 1 LIMIT ?"
    whole = rows(select, matching.expression(query.words, prefixes=False))
    if len(whole) < most:  # whole words stream, while a prefix reads all that it matches
        return {*whole, *rows(select, matching.expression(query.words, prefixes=True))}
    phrase = matching.expression([" ".join(query.words)], prefixes=False)
    return {*whole, *(rows(select, phrase) if query.words[1:] else ())}


def _best(database: sqlite3.Connection, kind: TextKind, query: Query, most: int) -> list[Hit]:
    rows = ",".join(map(str, _latest(database, kind, query, max(most, WEIGHED))))
    select = f"""SELECT at, text, id, coalesce(nullif(label, ''), title), folder, episode, agent, row
        FROM texts JOIN units USING (unit) WHERE row IN ({rows}) ORDER BY last"""
    now, weighed = time.time(), dict[tuple[float, str], tuple[float, int, str, Any]]()
    for found in database.execute(select):
        at, text = found[:2]
        plain, recency = matching.folded(text), 1 + HALF_LIFE / (HALF_LIFE + max(0, now - at))
        # A fork's transcript repeats its parent's turns. They count once, in the session used last.
        weighed[at, text if found[6] else found[2] + text] = (
            matching.relevance(plain, query.words) * recency,
            -found[7],
            plain,
            found,
        )
    hits = []
    for score, _, plain, (at, text, item, label, *rest) in sorted(weighed.values(), reverse=True)[:most]:
        excerpt = matching.excerpt(text, matching.first_match(text, plain, query.words))
        hits.append(Hit._make((kind, item, label, at, excerpt, query.words, *rest, score)))
    return hits


def search(query: Query, most: int) -> list[Hit]:
    """Up to `most` hits of each kind, the best first. A hit has every word, whole or begun."""
    if query == Query():
        return []
    with closing(search_index.connect()) as database:
        database.execute("BEGIN")
        hits = [hit for kind in query.kinds or KINDS for hit in _best(database, kind, query, most)]
    return sorted(hits, key=lambda hit: -hit.score)


def find(typed: str, most: int) -> list[Hit]:
    """For a line as it is typed in the console, with its filters."""
    return search(parse(typed), most)


def whole_text(hit: Hit) -> str:
    with closing(search_index.connect()) as database:
        found = database.execute("SELECT text FROM texts WHERE row = ?", (hit.row,)).fetchone()
    return str(found[0]) if found else hit.excerpt


def progress() -> IndexProgress:
    """Of the update that is under way, or of the last."""
    with closing(search_index.connect()) as database:
        return IndexProgress(*database.execute("SELECT done, total FROM progress").fetchone() or ())
