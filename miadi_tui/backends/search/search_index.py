"""The full-text index. It is a cache: deleting it loses nothing, and a damaged one is made again."""

import sqlite3
from typing import NamedTuple

from miadi_tui.backends.platform import files, places, store
from miadi_tui.backends.search.matching import SHORTEST_PREFIX
from miadi_tui.backends.search.query import KINDS, TextKind

VERSION = 3
_FORMER = ("index.sqlite3", "index-2.sqlite3")  # the first let secrets in
_LAST_SECOND, _ROWS_A_SECOND = 2**32, 256

# Each kind has its own table, so that a few takes are never drowned by a great many answers.
# FTS5 rewrites every word at each level of merging. Larger segments, merged more at once, make fewer levels.
_WORDS = """
CREATE VIRTUAL TABLE IF NOT EXISTS {table} USING fts5(words, content='', columnsize=0, prefix={prefix});
INSERT INTO {table} ({table}, rank) VALUES ('hashsize', 16000000), ('automerge', 8)"""
_SCHEMA = """
CREATE TABLE IF NOT EXISTS units (
    unit INTEGER PRIMARY KEY, corpus TEXT, name TEXT, stamp TEXT, episode_number TEXT,
    folder TEXT, episode TEXT, title TEXT, agent TEXT, transcript TEXT, opening TEXT, last REAL,
    UNIQUE (corpus, name));
CREATE TABLE IF NOT EXISTS texts (
    row INTEGER PRIMARY KEY, unit INTEGER, position INTEGER, digest INTEGER,
    kind TEXT, id TEXT, label TEXT, at REAL, text TEXT);
CREATE INDEX IF NOT EXISTS by_unit ON texts (unit, position, digest);
CREATE INDEX IF NOT EXISTS by_kind ON texts (kind, row, unit, at);
CREATE TABLE IF NOT EXISTS progress (only INTEGER PRIMARY KEY, done INTEGER, total INTEGER);
""" + ";".join(_WORDS.format(table=f"{kind}_words", prefix=SHORTEST_PREFIX) for kind in KINDS)


class Text(NamedTuple):
    kind: TextKind
    id: str  # of the item to open
    label: str  # empty for its unit's title
    at: float
    text: str
    redacted: bool = False  # whether `text` has been already


class About(NamedTuple):
    """What all the texts of a unit share. Only a session has more than an episode."""

    folder: str = ""
    episode: str = ""
    title: str = ""
    agent: str = ""
    transcript: str = ""  # empty once the agent has removed it
    opening: str = ""  # its first prompt
    last: float = 0


def row_at(at: float) -> int:
    """Rows go from new to old, so the index yields the latest matches first, and can stop there."""
    return (_LAST_SECOND - int(min(max(at, 0), _LAST_SECOND))) * _ROWS_A_SECOND


def path() -> str:
    return places.cache("search", f"index-{VERSION}.sqlite3")


def upkeep_mark() -> str:
    """A console that keeps the index writes here `current`, or the corpora that have changed."""
    return places.cache("search", "upkeep")


def _remove(database: str) -> None:
    for suffix in ("", "-wal", "-shm"):
        files.remove(database + suffix)


def discard() -> None:
    files.remove(upkeep_mark())
    _remove(path())


def discard_former() -> None:
    for name in _FORMER:
        _remove(places.cache("search", name))


def connect() -> sqlite3.Connection:
    return store.database(path(), _SCHEMA, VERSION)
