"""Claude Code's background sessions: those that `←` moved, and those started with `--bg` or from its list."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from miadi_tui.backends.agents.claude import claude_sessions, own_agent, session_files, transcripts
from miadi_tui.backends.agents.daemon import Move
from miadi_tui.backends.platform import clock, places
from miadi_tui.backends.platform.fields import text
from miadi_tui.backends.platform.problem import Problem

_TAIL = 16 * 1024  # little is added to a transcript once its conversation has left
command_line = own_agent.job_command_line


def _jobs(config: str) -> Iterator[tuple[str, dict[str, Any]]]:
    with suppress(OSError):
        for job in os.listdir(os.path.join(config or places.claude_config(), "jobs")):
            if record := session_files.job_record(job, config):
                yield job, record


def _running(config: str) -> dict[str, str]:
    return {each.session_id: each.job for each in claude_sessions.sessions(config) if each.in_background}


def running_job(session_id: str, config: str) -> str:
    known = any(session_id == record.get("sessionId") for _, record in _jobs(config))
    return _running(config).get(session_id, "") if known else ""


def move(transcript: str, config: str) -> Move | None:
    """A job has no transcript before its first prompt. If it ends so, nothing has moved."""
    try:
        *_, last = transcripts.records(transcript, (b'"continued-in"',), _TAIL)
    except (OSError, Problem, ValueError):
        return None
    if not (name := text(last, "continuedInSessionId")):
        return None
    record = session_files.job_record(name[:8], config)
    name = text(record, "sessionId") or name  # `/clear` gives it another
    path = text(record, "linkScanPath")
    path = path if name in path else os.path.join(os.path.dirname(transcript), f"{name}.jsonl")
    if not (os.path.exists(path) or name in _running(config)):
        return None
    return Move(clock.parse(last.get("timestamp")) or 0, name, text(record, "name"), path)


def moved_from(session_id: str, config: str) -> str:
    """Known only until its first prompt. A job is named after its first session."""
    record = session_files.job_record(session_id[:8], config)
    return text(record, "movedFromSessionId") if text(record, "sessionId") == session_id else ""


def attach_arguments(job: str) -> list[str]:
    return ["attach", job]


def stop_arguments(job: str) -> list[str]:
    return ["stop", job]
