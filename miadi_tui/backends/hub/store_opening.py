"""Opens the store for one hub alone. A damaged store is kept aside, and what can be read is carried over."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from miadi_tui.backends.hub import settings
from miadi_tui.backends.hub.storage import COLUMNS, INSERT, SCHEMA, VERSION, Storage
from miadi_tui.backends.platform import files, store
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count


def _is_damaged(path: str) -> bool:
    try:
        with closing(sqlite3.connect(path)) as connection:
            return bool(connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",))
    except sqlite3.DatabaseError as error:  # a full disk or a missing permission is no damage
        return error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _set_aside(path: str) -> str:
    kept = f"{path}.damaged-{time.time_ns()}"
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            os.rename(path + suffix, kept + suffix)
    return kept


def _salvage(kept: str, connection: sqlite3.Connection) -> int:
    """Copy messages from each end of the damaged table, as far as it can be read."""
    rows = {}
    with closing(sqlite3.connect(kept)) as damaged:
        for order in ("ASC", "DESC"):
            with suppress(sqlite3.DatabaseError):
                damaged.execute("PRAGMA writable_schema = ON")  # reads a file shorter than its header says
                for position, *row in damaged.execute(
                    f"SELECT position, {COLUMNS} FROM messages "
                    f"WHERE json_valid(passed_on) AND json_valid(outcome) ORDER BY position {order}"
                ):
                    rows[position] = row
    connection.execute("BEGIN")
    saved = connection.executemany(
        INSERT.replace("INSERT", "INSERT OR IGNORE"), [rows[position] for position in sorted(rows)]
    ).rowcount
    connection.execute("COMMIT")
    return saved


@contextmanager
def open_storage(path: str | None, report: Callable[[str], None]) -> Iterator[Storage]:
    with ExitStack() as stack:
        if path is None:
            connection = stack.enter_context(closing(sqlite3.connect(":memory:", isolation_level=None)))
            connection.executescript(SCHEMA)
        else:
            try:  # the wait lets a hub that was just killed let go
                stack.enter_context(files.Lock(path + ".owner", wait=0.5))
            except files.Busy:
                raise Problem(
                    f"another hub is running on {path}", f"Use that one, or set {settings.store.how}."
                ) from None
            if kept := os.path.exists(path) and _is_damaged(path) and _set_aside(path):
                report(f"{path} is damaged, and is kept as {kept}")
            connection = stack.enter_context(closing(store.database(path, SCHEMA, VERSION)))
            if kept:
                report(f"recovered {count(_salvage(kept, connection), 'message')} from it")
        yield Storage(connection, path)
