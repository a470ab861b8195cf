"""The full-text index. It is a cache: deleting it loses nothing, and a damaged one is made again."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from miadi_tui.backends.platform import files, places, store
from miadi_tui.backends.platform.redact import redact
from miadi_tui.backends.platform.text import fold, one_line, storable

# Each has its own table, so that a few takes are never drowned by a great many captures.
CORPORA = ("takes", "replies", "diary", "messages", "captures")
TextKind = Literal["take", "reply", "diary", "message", "prompt", "answer"]
VERSION = 2
SHORTEST_PREFIX = 3
MOST_WORDS = 16
_BEFORE, _EXCERPT = 20, 200

_FTS = f"words, content='', columnsize=0, prefix={SHORTEST_PREFIX}"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS units (corpus TEXT, name TEXT, stamp TEXT, PRIMARY KEY (corpus, name));
CREATE TABLE IF NOT EXISTS texts (
    row INTEGER PRIMARY KEY, corpus TEXT, unit TEXT, kind TEXT, id TEXT, label TEXT, at REAL, text TEXT);
CREATE INDEX IF NOT EXISTS by_unit ON texts (corpus, unit);
""" + ";".join(f"CREATE VIRTUAL TABLE IF NOT EXISTS {corpus} USING fts5({_FTS})" for corpus in CORPORA)


class Text(NamedTuple):
    kind: TextKind
    id: str  # of the item to open
    label: str
    at: float
    text: str


class Hit(NamedTuple):
    found: Text
    excerpt: str


def path() -> str:
    return places.cache("search", f"index-{VERSION}.sqlite3")


def _remove(database: str) -> None:
    for suffix in ("", "-wal", "-shm"):
        files.remove(database + suffix)


def discard() -> None:
    _remove(path())


def _excerpt(text: str, words: list[str]) -> str:
    folded = fold(text)
    at = next((found for word in (" ".join(words), *words) if (found := folded.find(word)) >= 0), 0)
    if drift := abs(len(folded) - len(text)):  # folding changes a few lengths: œ, …
        near = range(max(0, at - drift), min(len(text), at + drift))
        at = near.start + bisect_left(near, at, key=lambda end: len(fold(text[:end])))
    start = text.find(" ", at - _BEFORE, at) + 1 or at if at > _BEFORE else 0
    return ("…" if start else "") + one_line(text[start : start + 4 * _EXCERPT], _EXCERPT)


def _match(words: list[str], prefixes: bool) -> str:
    """Each word quoted, so nothing typed is query syntax."""
    return " ".join(
        '"' + word.replace('"', '""') + ('"*' if prefixes and len(word) >= SHORTEST_PREFIX else '"')
        for word in words
    )


class SearchIndex:
    def __init__(self) -> None:
        _remove(places.cache("search", "index.sqlite3"))  # version 1, which let secrets in
        self._database = store.database(path(), _SCHEMA, VERSION)
        self._database.execute("PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        self._database.close()

    def search(self, query: str, most: int) -> list[Hit]:
        """Up to `most` hits from each corpus, newest first. A hit has every word, whole or begun."""
        words = [word for word in fold(one_line(query, 1000)).split() if any(map(str.isalnum, word))][
            :MOST_WORDS
        ]
        hits: list[Hit] = []
        for corpus in CORPORA if words else ():
            select = f"SELECT rowid FROM {corpus} WHERE {corpus} MATCH ? ORDER BY rowid DESC LIMIT ?"
            # Whole words stream, while a prefix reads all that it matches: ask for it only if there is room.
            for prefixes in (False, True):
                rows = self._database.execute(select, (_match(words, prefixes), most)).fetchall()
                if len(rows) == most:
                    break
            columns = f"SELECT {', '.join(Text._fields)} FROM texts WHERE row = ?"
            found = [Text(*text) for row in rows for text in self._database.execute(columns, row)]
            hits += [
                Hit(text, _excerpt(text.text, words)) for text in sorted(found, key=lambda text: -text.at)
            ]
        return hits

    def stamps(self, corpus: str) -> dict[str, str]:
        return dict(self._database.execute("SELECT name, stamp FROM units WHERE corpus = ?", (corpus,)))

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    def add(self, corpus: str, unit: str, stamp: str, texts: Iterable[Text]) -> None:
        """Whatever its source, a text is redacted on the way in."""
        for text in texts:
            kind, item, label, words = map(
                storable, (text.kind, text.id, redact(text.label), redact(text.text))
            )
            values = (corpus, unit, kind, item, label, text.at, words)
            row = self._database.execute(
                "INSERT INTO texts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values
            ).lastrowid
            self._database.execute(f"INSERT INTO {corpus} (rowid, words) VALUES (?, ?)", (row, fold(words)))
        self._database.execute("REPLACE INTO units VALUES (?, ?, ?)", (corpus, unit, stamp))

    def remove(self, corpus: str, unit: str) -> None:
        key = (corpus, unit)
        for row, text in self._database.execute(
            "SELECT row, text FROM texts WHERE corpus = ? AND unit = ?", key
        ):
            self._database.execute(
                f"INSERT INTO {corpus} ({corpus}, rowid, words) VALUES ('delete', ?, ?)", (row, fold(text))
            )
        self._database.execute("DELETE FROM texts WHERE corpus = ? AND unit = ?", key)
        self._database.execute("DELETE FROM units WHERE corpus = ? AND name = ?", key)
