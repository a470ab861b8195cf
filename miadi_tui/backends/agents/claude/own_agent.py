"""The Claude Code process that this hook or command runs under. Asked at every turn, so it is light."""

from __future__ import annotations

import os

from miadi_tui.backends.agents.claude import session_files
from miadi_tui.backends.platform import fields, procfs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from miadi_tui.backends.platform.processes import Process

PROGRAM = "claude"
HEADLESS_FLAGS = frozenset(("-p", "--print"))
_SEARCHED = 8  # ancestors


def ancestors(pid: int) -> Iterator[tuple[int, str, str]]:
    """Id, name and start time of a process and those above it."""
    while pid > 0 and (facts := procfs.facts(pid)):
        yield pid, facts[0], facts[2]
        pid = facts[1]


def _search(session: str) -> int | None:
    named = None
    for _, (pid, name, started) in zip(range(_SEARCHED), ancestors(os.getppid()), strict=False):
        if (record := session_files.own_record(pid, started)) is not None:
            if not session or record.get("sessionId", session) == session:
                return pid
            if named:  # this is the agent that ours is nested in
                break
        # A script's own name comes after its interpreter's.
        if PROGRAM in (name, *map(os.path.basename, procfs.argv(pid)[:2])):
            if not session:
                return pid
            named = named or pid
    return named


def pid(session: str = "") -> int | None:
    """The one that CLAUDE_PID names, else the nearest ancestor that is Claude Code, or runs `session`.

    CLAUDE_PID=0 says that there is none.
    """
    given = os.environ.get("CLAUDE_PID", "")
    named = int(given) if given.isdecimal() else None
    return named if named == 0 or (named and procfs.facts(named)) else _search(session) or named


def process() -> Process | None:
    from miadi_tui.backends.platform import processes

    return processes.find(found) if (found := pid()) else None


def session_id() -> str:
    """For a command. A hook has it in its payload."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def _unpadded(argv: list[str]) -> list[str]:
    """A process that renames itself leaves empty words at the end. One after a flag is that flag's value."""
    while argv and not argv[-1] and not (argv[1:] and argv[-2].startswith("-")):
        argv.pop()
    return argv


def job_command_line(job: str, config: str) -> list[str]:
    record = session_files.job_record(job, config)
    session = fields.text(record, "sessionId")
    return [PROGRAM, *fields.words(record, "respawnFlags"), *(["--resume", session] if session else [])]


class HookAgent:
    """The agent that fired a hook, as its binding line describes it."""

    def __init__(self, session: str) -> None:
        self.pid = pid(session) or None
        facts = procfs.facts(self.pid) if self.pid else None
        self.started = facts[2] if facts else ""
        self.record = session_files.own_record(self.pid, self.started) if self.pid else None
        self.argv = _unpadded(procfs.argv(self.pid)) if self.pid else []
        if job := fields.text(self.record, "jobId"):
            self.argv = job_command_line(job, "")
        entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT") or (self.record or {}).get("entrypoint")
        self.headless = (
            str(entrypoint).startswith("sdk") if entrypoint else not HEADLESS_FLAGS.isdisjoint(self.argv)
        )

    def name(self) -> dict[str, Any] | None:
        if self.record is None:
            return None
        return {
            "name": self.record.get("name") or "",
            "source": self.record.get("nameSource") or "",
            "since": self.record.get("nameSince"),
            "former": self.record.get("formerNames") or [],
        }
