"""Puts texts into the index. Whatever its source, a text is redacted on the way in."""

import zlib
from collections.abc import Sequence

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.platform.redact import redact
from miadi_tui.backends.platform.text import storable
from miadi_tui.backends.search import matching, search_index
from miadi_tui.backends.search.search_index import About, Text


def _digest(text: Text) -> int:
    return zlib.crc32(repr(text[:4]).encode()) << 31 ^ zlib.crc32(text.text.encode(errors="replace"))


def _words(text: str) -> str:
    return matching.tokens(matching.folded(text))


class IndexWriter:
    """Nothing shows until `commit`."""

    def __init__(self) -> None:
        search_index.discard_former()
        self._database = search_index.connect()
        self._database.executescript(
            """PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000; PRAGMA temp_store = MEMORY;
            CREATE TEMP TABLE added (row INTEGER PRIMARY KEY, kind TEXT, words TEXT); BEGIN"""
        )
        self._added: set[str] = set()  # the kinds in that table
        self._free: dict[int, int] = {}  # by a second's first row, the next to try

    def close(self) -> None:
        self._database.close()

    def commit(self, done: int, total: int) -> None:
        """A few long statements, so other threads run meanwhile."""
        for kind in self._added:  # FTS5 writes a segment for each row out of order
            select = "SELECT row, words FROM added WHERE kind = ? ORDER BY row"
            self._database.execute(f"INSERT INTO {kind}_words (rowid, words) {select}", (kind,))
        self._database.execute("DELETE FROM added")
        self._added.clear()
        self._database.execute("REPLACE INTO progress VALUES (0, ?, ?)", (done, total))
        self._database.executescript("BEGIN")  # which commits first

    def stamps(self, corpus: str) -> dict[str, str]:
        return dict(self._database.execute("SELECT name, stamp FROM units WHERE corpus = ?", (corpus,)))

    def _unit(self, corpus: str, name: str) -> int | None:
        select = "SELECT unit FROM units WHERE corpus = ? AND name = ?"
        return next((unit for (unit,) in self._database.execute(select, (corpus, name))), None)

    def replace(self, corpus: str, name: str, stamp: str, about: About, texts: Sequence[Text]) -> None:
        """Once for a unit between commits. The texts that it began with before are left as they are."""
        about = about._replace(title=redact(about.title), opening=redact(about.opening)[:300])
        number = episodes.parts(about.episode)[0]
        facts = [storable(each) if isinstance(each, str) else each for each in about]
        unit = self._database.execute(
            f"REPLACE INTO units VALUES (?, ?, ?, ?, ?{', ?' * len(facts)})",
            (self._unit(corpus, name), corpus, name, stamp, number, *facts),
        ).lastrowid
        digests = list(map(_digest, texts))
        select = "SELECT digest FROM texts WHERE unit = ? ORDER BY position"
        held = [digest for (digest,) in self._database.execute(select, (unit,))]
        pairs = list(zip(held, digests, strict=False))
        same = next((at for at, (old, new) in enumerate(pairs) if old != new), len(pairs))
        self._drop(unit, same)
        for position in reversed(range(same, len(texts))):
            self._add(unit, position, digests[position], texts[position])

    def _add(self, unit: int | None, position: int, digest: int, text: Text) -> None:
        words = storable(text.text if text.redacted else redact(text.text))
        label = text.label and storable(redact(text.label))
        values = (unit, position, digest, text.kind, storable(text.id), label, text.at, words)
        row = self._free.get(first := search_index.row_at(text.at), first)
        insert = "INSERT OR IGNORE INTO texts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        while not self._database.execute(insert, (row, *values)).rowcount:
            row += 1
        self._free[first] = row + 1
        self._database.execute("INSERT INTO added VALUES (?, ?, ?)", (row, text.kind, _words(words)))
        self._added.add(text.kind)

    def _drop(self, unit: int | None, start: int) -> None:
        which = "FROM texts WHERE unit = ? AND position >= ?"
        for kind, row, text in sorted(
            self._database.execute(f"SELECT kind, row, text {which}", (unit, start))
        ):
            delete = f"INSERT INTO {kind}_words ({kind}_words, rowid, words) VALUES ('delete', ?, ?)"
            self._database.execute(delete, (row, _words(text)))
        self._database.execute(f"DELETE {which}", (unit, start))

    def remove(self, corpus: str, name: str) -> None:
        self._drop(unit := self._unit(corpus, name), 0)
        self._database.execute("DELETE FROM units WHERE unit = ?", (unit,))
