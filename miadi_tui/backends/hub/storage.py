"""Messages and names in SQLite. When a call returns, its change is on the disk, or was not made."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from miadi_tui.backends.hub import wire
from miadi_tui.backends.hub.stored_message import StoredMessage
from miadi_tui.backends.platform.problem import Problem

VERSION = 1
# A message is unfinished exactly while it has its prompt.
SCHEMA = """
CREATE TABLE IF NOT EXISTS messages (
    position INTEGER PRIMARY KEY,
    msg_id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    sender_session TEXT NOT NULL,
    idempotency_key TEXT,
    target_session TEXT NOT NULL,
    target_name TEXT NOT NULL,
    status TEXT NOT NULL,
    created REAL NOT NULL,
    expires REAL NOT NULL,
    prompt TEXT,
    passed_on TEXT NOT NULL,
    outcome TEXT NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS outboxes ON messages (sender_session, project, idempotency_key);
CREATE INDEX IF NOT EXISTS inboxes ON messages (target_session, expires) WHERE prompt IS NOT NULL;
CREATE INDEX IF NOT EXISTS finished ON messages (expires) WHERE prompt IS NULL;
CREATE TABLE IF NOT EXISTS names (session_id TEXT PRIMARY KEY, project TEXT NOT NULL, name TEXT NOT NULL)
"""
COLUMNS = ", ".join(StoredMessage._fields)
INSERT = f"INSERT INTO messages ({COLUMNS}) VALUES ({', '.join('?' * len(StoredMessage._fields))})"
BATCH = 500  # rows changed by one step of a sweep, so that requests get their turn

_PRAGMAS = """
PRAGMA synchronous = FULL;        -- a commit returns once it is flushed
PRAGMA fullfsync = ON;            -- for macOS
PRAGMA wal_autocheckpoint = 250;  -- a short log is soon reused, and flushing it in place costs half as much
PRAGMA secure_delete = ON;        -- erased text is overwritten
PRAGMA busy_timeout = 50;         -- another program that opens the file cannot stall the hub
"""
_INBOX = "target_session = ? AND expires > ? AND prompt IS NOT NULL"


class WriteFailed(Problem):
    """The store is as it was before the write."""


def _json(value: wire.Json) -> str:
    return wire.encode(value).decode()


class Storage:
    def __init__(self, connection: sqlite3.Connection, path: str | None) -> None:
        self._db, self.path = connection, path
        connection.executescript(_PRAGMAS)
        self.count: int = connection.execute("SELECT count(*) FROM messages").fetchone()[0]
        self._log_holds_erased_text = True  # a killed hub may have left some

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            self._db.rollback()
            raise WriteFailed(
                f"{self.path} cannot be written ({error})", "Check the free space on its disk."
            ) from None

    def _select(self, where: str, *values: object) -> list[StoredMessage]:
        rows = self._db.execute(f"SELECT {COLUMNS} FROM messages WHERE {where}", values)
        return [StoredMessage._make((*row[:-2], json.loads(row[-2]), json.loads(row[-1]))) for row in rows]

    def get(self, msg_id: str) -> StoredMessage | None:
        return next(iter(self._select("msg_id = ?", msg_id)), None)

    def sent_with(self, sender: str, project: str, key: str) -> StoredMessage | None:
        where = "sender_session = ? AND project = ? AND idempotency_key = ?"
        return next(iter(self._select(where, sender, project, key)), None)

    def inbox_depth(self, target: str, now: float) -> int:
        return int(
            self._db.execute(f"SELECT count(*) FROM messages WHERE {_INBOX}", (target, now)).fetchone()[0]
        )

    def backlog(self, session: str, now: float) -> list[str]:
        """Ids of the prompts that await `session` and of its own final messages, oldest first."""
        rows = self._db.execute(
            f"SELECT position, msg_id FROM messages WHERE {_INBOX} UNION ALL "
            "SELECT position, msg_id FROM messages WHERE sender_session = ? AND prompt IS NULL",
            (session, now, session),
        )
        return [msg_id for _, msg_id in sorted(rows)]

    def overdue(self, now: float) -> list[StoredMessage]:
        return self._select(f"prompt IS NOT NULL AND expires <= ? LIMIT {BATCH}", now)

    def add(self, message: StoredMessage) -> None:
        with self._writing():
            self._db.execute(INSERT, (*message[:-2], _json(message.passed_on), _json(message.outcome)))
        self.count += 1

    def mark_delivered(self, target: str, now: float) -> None:
        with self._writing():
            self._db.execute(
                f"UPDATE messages SET status = ? WHERE status = ? AND {_INBOX}",
                ("delivered", "queued", target, now),
            )

    def finish(self, messages: Iterable[StoredMessage]) -> None:
        rows = [(message.status, _json(message.outcome), message.msg_id) for message in messages]
        with self._writing():
            self._db.execute("BEGIN")
            self._db.executemany(
                "UPDATE messages SET status = ?, outcome = ?, prompt = NULL WHERE msg_id = ?", rows
            )
            self._db.execute("COMMIT")
        self._log_holds_erased_text = True

    def purge(self, expired_before: float) -> int:
        with self._writing():
            purged = self._db.execute(
                "DELETE FROM messages WHERE position IN "
                f"(SELECT position FROM messages WHERE prompt IS NULL AND expires <= ? LIMIT {BATCH})",
                (expired_before,),
            ).rowcount
        self.count -= purged
        self._log_holds_erased_text |= purged > 0
        return purged

    def scrub(self) -> None:
        """Empty the write-ahead log, whose old pages still hold what was erased."""
        if self._log_holds_erased_text:
            with self._writing():
                busy, _, _ = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            self._log_holds_erased_text = bool(busy)

    def names(self) -> dict[str, tuple[str, str]]:
        """Room and name by session id."""
        rows = self._db.execute("SELECT session_id, project, name FROM names")
        return {session: (project, name) for session, project, name in rows}

    def keep_name(self, session: str, project: str, name: str) -> None:
        with self._writing():
            self._db.execute("REPLACE INTO names VALUES (?, ?, ?)", (session, project, name))

    def free_names(self, sessions: Iterable[str]) -> None:
        with self._writing():
            self._db.execute(
                "DELETE FROM names WHERE session_id IN (SELECT value FROM json_each(?))",
                (json.dumps(list(sessions)),),
            )
