"""This account's own record of prompts and answers, which outlasts the hub's.

One SQLite file serves every console and command, and also holds the claims.
"""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from miadi_tui.backends.network.protocol import Message, MessageStatus, Prompt, as_text
from miadi_tui.backends.platform import files, places, processes, store
from miadi_tui.backends.platform.problem import Problem, damaged

FORGOTTEN: MessageStatus = "forgotten"
RETRY_WINDOW_SECONDS = 3600
PAGE = 100  # messages, for a reader that follows the whole message log

_OPEN = "status IN ('queued', 'delivered')"
# The hub's times are in milliseconds, so messages can share one. They then go in the order they came.
_NEWEST_FIRST = "ORDER BY created_at DESC, rowid DESC"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS messages (
    msg_id TEXT PRIMARY KEY, project TEXT, sender_session TEXT, sender_name TEXT, target_session TEXT,
    target_name TEXT, conversation_id TEXT, hops INTEGER, created_at REAL, expires_at REAL, status TEXT,
    completed_at REAL, thread TEXT, inbound INTEGER, shown INTEGER DEFAULT 0, drafted INTEGER DEFAULT 0,
    error TEXT, response_schema TEXT, response TEXT, prompt TEXT);
CREATE INDEX IF NOT EXISTS by_time ON messages (project, created_at);
CREATE INDEX IF NOT EXISTS by_thread ON messages (thread, created_at);
CREATE INDEX IF NOT EXISTS still_open ON messages (project) WHERE {_OPEN};
CREATE INDEX IF NOT EXISTS with_draft ON messages (project) WHERE drafted;
CREATE TABLE IF NOT EXISTS unconfirmed (
    key TEXT PRIMARY KEY, request TEXT, at REAL, pid INTEGER, started TEXT);
CREATE TABLE IF NOT EXISTS undelivered (
    msg_id TEXT, response TEXT, error TEXT, PRIMARY KEY (msg_id, response, error));
CREATE TABLE IF NOT EXISTS claims (msg_id TEXT PRIMARY KEY, kind TEXT, pid INTEGER, started TEXT);
CREATE TABLE IF NOT EXISTS listeners (
    session_id TEXT, kind TEXT, pid INTEGER, started TEXT, PRIMARY KEY (session_id, pid))
"""
_COLUMNS = (*Message._fields, "prompt", "inbound", "thread")
# Events arrive twice and in any order: text is never replaced, and the first final state wins.
_UPSERT = f"""
INSERT INTO messages ({", ".join(_COLUMNS)}) VALUES ({", ".join(":" + name for name in _COLUMNS)})
ON CONFLICT DO UPDATE SET prompt = coalesce(prompt, :prompt), inbound = max(inbound, :inbound)
WHERE (prompt IS NULL AND :prompt IS NOT NULL) OR inbound < :inbound
"""
_ADVANCE = f"""
UPDATE messages SET status = :status, response = :response, error = :error, completed_at = :completed_at,
    created_at = :created_at, expires_at = :expires_at
WHERE msg_id = :msg_id AND ({_OPEN} OR status = '{FORGOTTEN}') AND :expires_at
    AND (status != :status OR expires_at != :expires_at)
"""


class LoggedMessage(NamedTuple):
    message: Message  # `expires_at` is 0 until the hub has said
    prompt: str  # empty if another client sent it
    inbound: bool  # it reached an inbox of this account
    thread: str


def me() -> processes.Process:
    return processes.find(os.getpid()) or processes.Process(os.getpid(), "")


def path() -> str:
    return places.state("network", "journal.sqlite3")


def stamp() -> object:
    """None where the network was never used; else it differs after any write. It opens nothing."""
    logged = None
    with suppress(FileNotFoundError):  # a mere reader makes an empty log, and touches its ctime
        if (log := os.stat(path() + "-wal")).st_size:
            logged = log.st_size, log.st_mtime_ns
    return (found := files.stamp(path())) and (found, logged)


class MessageLog:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self.path = path()
        self._database = store.database(self.path, _SCHEMA)
        self._lock = threading.RLock()
        self.query("PRAGMA synchronous = NORMAL")

    def query(
        self,
        statement: str,
        values: Sequence[object] | dict[str, object] = (),
        each: Callable[[Any], object] = tuple,
    ) -> list[Any]:
        import sqlite3  # a console with no room launches without it

        with self._lock:
            try:
                return list(map(each, self._database.execute(statement, values)))
            except sqlite3.OperationalError as error:
                raise Problem(f"{self.path}: {error}") from None
            except sqlite3.DatabaseError as error:
                raise damaged(self.path, error) from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            self.query("BEGIN IMMEDIATE")
            try:
                yield
                self.query("COMMIT")
            finally:
                if self._database.in_transaction:
                    self.query("ROLLBACK")

    @property
    def revision(self) -> object:
        """Differs after any change, by any process."""
        return self.query("PRAGMA data_version"), self._database.total_changes

    def record(self, message: Message, prompt: str | None = None, *, inbound: bool = False) -> None:
        pair = " ".join(sorted((message.sender_session, message.target_session)))
        thread = f"#{message.conversation_id}" if message.conversation_id else f"@{pair}"
        values = message._asdict() | {
            "response": json.dumps(message.response),
            "response_schema": json.dumps(message.response_schema),
            "prompt": prompt,
            "inbound": inbound,
            "thread": message.project + thread,
        }
        with self._lock:
            self.query(_UPSERT, values)
            self.query(_ADVANCE, values)

    def received(self, prompt: Prompt, target_session: str, target_name: str) -> None:
        shared = {name: value for name, value in prompt._asdict().items() if name != "text"}
        outcome: dict[str, Any] = {"status": "delivered", "response": None, "error": "", "completed_at": None}
        outcome |= {"target_session": target_session, "target_name": target_name}
        self.record(Message(**(shared | outcome)), prompt.text, inbound=True)

    def forgotten(self, msg_id: str) -> None:
        self.query(f"UPDATE messages SET status = ? WHERE msg_id = ? AND {_OPEN}", (FORGOTTEN, msg_id))

    def begin_send(self, request: object) -> tuple[str, bool]:
        """Record a send before it is tried. Returns its key, and whether it repeats one left in doubt."""
        text = json.dumps(request)
        with self.transaction():
            self.query("DELETE FROM unconfirmed WHERE at < ?", (time.time() - RETRY_WINDOW_SECONDS,))
            earlier = self.query("SELECT key, pid, started FROM unconfirmed WHERE request = ?", (text,))
            # The same text from a sender that is still at work is another prompt, not a retry.
            doubted = next((key for key, *sender in earlier if not processes.Process(*sender).alive), "")
            key = doubted or os.urandom(16).hex()
            self.query("REPLACE INTO unconfirmed VALUES (?, ?, ?, ?, ?)", (key, text, time.time(), *me()))
        return key, bool(doubted)

    def end_send(self, key: str, *, in_doubt: bool) -> None:
        change = "UPDATE unconfirmed SET started = ''" if in_doubt else "DELETE FROM unconfirmed"
        self.query(f"{change} WHERE key = ?", (key,))

    def settle_sends(self) -> None:
        """This process has told how its sends ended, so the same text is a new prompt from now on."""
        with suppress(Problem):  # they are delivered, whatever the disk says
            self.query("DELETE FROM unconfirmed WHERE pid = ? AND started = ?", (*me(),))

    def keep_answer(self, msg_id: str, response: object, error: str) -> None:
        self.query("REPLACE INTO undelivered VALUES (?, ?, ?)", (msg_id, json.dumps(response), error))

    def answer_delivered(self, msg_id: str, response: object, error: str) -> None:
        where = "msg_id = ? AND response = ? AND error = ?"
        self.query(f"DELETE FROM undelivered WHERE {where}", (msg_id, json.dumps(response), error))

    def undelivered(self, msg_id: str) -> list[tuple[object, str]]:
        """Response and error of each answer of ours that the sender never got."""
        rows = self.query(
            "SELECT response, error FROM undelivered WHERE msg_id = ? ORDER BY rowid", (msg_id,)
        )
        return [(json.loads(response), error) for response, error in rows]

    def mark_shown(self, msg_id: str) -> None:
        self.query("UPDATE messages SET shown = 1 WHERE msg_id = ? AND NOT shown", (msg_id,))

    def mark_drafted(self, msg_id: str, drafted: bool) -> None:
        self.query("UPDATE messages SET drafted = ? WHERE msg_id = ?", (drafted, msg_id))

    def find(self, msg_id: str) -> LoggedMessage | None:
        return next(iter(self._entries("msg_id = ?", msg_id)), None)

    def unfinished(self, project: str) -> list[LoggedMessage]:
        return self._oldest_first(f"project = ? AND {_OPEN}", project)

    def drafted(self, project: str) -> list[LoggedMessage]:
        return self._oldest_first("project = ? AND drafted", project)

    def in_hand(self, project: str, session_id: str) -> list[LoggedMessage]:
        """Prompts that were shown to this peer and that it has not answered."""
        where = f"project = ? AND {_OPEN} AND shown AND target_session = ? AND expires_at > ?"
        return self._entries(where, project, session_id, time.time())

    def latest(self, project: str, most: int, longest: int | None = None) -> list[LoggedMessage]:
        """Oldest first. With `longest`, each prompt and answer is text, cut to that many characters."""
        where = f"project = ? {_NEWEST_FIRST} LIMIT ?"
        return self._entries(where, project, most, longest=longest)[::-1]

    def thread(self, thread: str, most: int) -> list[LoggedMessage]:
        """Its latest entries, newest first."""
        return self._entries(f"thread = ? {_NEWEST_FIRST} LIMIT ?", thread, most)

    def pages(self, project: str) -> dict[int, object]:
        """Every page's number, and a stamp that changes when it gains a message, a prompt or an ending."""
        rows = self.query(
            f"SELECT rowid / {PAGE}, count(*), total(prompt IS NULL), total({_OPEN}), total(status = ?) "
            "FROM messages WHERE +project = ? GROUP BY 1",
            (FORGOTTEN, project),
        )
        return {number: tuple(counts) for number, *counts in rows}

    def page(self, project: str, number: int) -> list[LoggedMessage]:
        first = number * PAGE
        return self._entries("+project = ? AND rowid BETWEEN ? AND ?", project, first, first + PAGE - 1)

    def _oldest_first(self, where: str, *values: object) -> list[LoggedMessage]:
        # The `+` keeps SQLite on the small partial index, where it would walk `by_time` to spare a sort.
        return self._entries(f"{where} ORDER BY +created_at, rowid", *values)

    def _entries(self, where: str, *values: object, longest: int | None = None) -> list[LoggedMessage]:
        statement = f"SELECT {', '.join(_COLUMNS)} FROM messages WHERE {where}"
        return self.query(statement, values, lambda row: _entry(row, longest))


def _entry(row: Sequence[Any], longest: int | None) -> LoggedMessage:
    *fields, prompt, inbound, thread = row
    stored = dict(zip(Message._fields, fields, strict=True))
    response, schema = json.loads(stored["response"]), json.loads(stored["response_schema"])
    decoded = {"response": as_text(response)[:longest] if longest else response, "response_schema": schema}
    return LoggedMessage(Message(**(stored | decoded)), (prompt or "")[:longest], bool(inbound), thread)
