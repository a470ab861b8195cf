"""Who on this account has taken a prompt, and who listens for more. The hub knows neither.

Both are held by a process and end with it, so nothing needs cleaning up after a crash.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from miadi_tui.backends.network.message_log import MessageLog
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.processes import Process

Kind = Literal["serve", "inbox", "console"]
_WHO = {"serve": "mpn serve", "inbox": "an agent's waiting inbox", "console": "the person in a console"}


class Holder(NamedTuple):
    kind: Kind
    process: Process

    def __str__(self) -> str:
        return f"{_WHO[self.kind]} (pid {self.process.pid})"


def _living(rows: list[tuple[str, Kind, int, str]]) -> dict[str, Holder]:
    holders = [(name, Holder(kind, Process(pid, started))) for name, kind, pid, started in rows]
    living = {holder for holder in {holder for _, holder in holders} if holder.process.alive}
    return {name: holder for name, holder in holders if holder in living}


def holders(log: MessageLog) -> dict[str, Holder]:
    """The claim on each unfinished prompt that has one."""
    return _living(
        log.query(
            "SELECT claims.* FROM claims CROSS JOIN messages USING (msg_id) "
            "WHERE status IN ('queued', 'delivered')"
        )
    )


def claim(log: MessageLog, msg_id: str, holder: Holder, *, instead_of: Holder | None = None) -> Holder | None:
    """Take a prompt. Returns None on success, else whoever has it, even if that is `holder` already."""
    with log.transaction():
        current = _living(log.query("SELECT * FROM claims WHERE msg_id = ?", (msg_id,))).get(msg_id)
        if current not in (None, instead_of):
            return current
        log.query("REPLACE INTO claims VALUES (?, ?, ?, ?)", (msg_id, holder.kind, *holder.process))
    return None


def release(log: MessageLog, msg_id: str, holder: Holder) -> None:
    log.query("DELETE FROM claims WHERE msg_id = ? AND pid = ?", (msg_id, holder.process.pid))


def release_inbox(log: MessageLog, session_id: str) -> None:
    """Give up what this peer's waiting inboxes took."""
    log.query(
        "DELETE FROM claims WHERE kind = 'inbox' "
        "AND (SELECT target_session FROM messages WHERE msg_id = claims.msg_id) = ?",
        (session_id,),
    )


def listeners(log: MessageLog) -> dict[str, Holder]:
    """By session id, a process that would take a new prompt at once: a `serve`, if there is one."""
    return _living(log.query("SELECT * FROM listeners ORDER BY kind"))


@contextmanager
def listening(log: MessageLog, session_id: str, holder: Holder) -> Iterator[None]:
    with log.transaction():  # also the moment to sweep up after earlier listeners
        log.query(
            "DELETE FROM claims WHERE (SELECT status FROM messages WHERE msg_id = claims.msg_id) "
            "NOT IN ('queued', 'delivered')"
        )
        for pid, started in log.query("SELECT pid, started FROM listeners"):
            if not Process(pid, started).alive:
                log.query("DELETE FROM listeners WHERE pid = ?", (pid,))
        log.query("REPLACE INTO listeners VALUES (?, ?, ?, ?)", (session_id, holder.kind, *holder.process))
    try:
        yield
    finally:
        with suppress(Problem):  # the row means nothing once we are gone
            log.query("DELETE FROM listeners WHERE pid = ?", (holder.process.pid,))
