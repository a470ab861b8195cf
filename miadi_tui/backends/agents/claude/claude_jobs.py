"""Claude Code's background sessions: those that `←` moved, and those started with `--bg` or from its list."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from miadi_tui.backends.agents.claude import claude_sessions, own_agent, session_files
from miadi_tui.backends.agents.daemon import Move
from miadi_tui.backends.platform import clock, places
from miadi_tui.backends.platform.fields import text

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


def moves(config: str) -> Mapping[str, Sequence[Move]]:
    """A job has no transcript before its first prompt. If it ends so, nothing has moved."""
    found: dict[str, list[Move]] = {}
    for _, record in _jobs(config):
        if (source := text(record, "movedFromSessionId")) and (name := text(record, "sessionId")):
            usual = os.path.join(session_files.project_folder(text(record, "cwd"), config), f"{name}.jsonl")
            path = scanned if name in (scanned := text(record, "linkScanPath")) else usual
            if os.path.exists(path) or name in _running(config):
                at = clock.parse(record.get("createdAt")) or 0
                found.setdefault(source, []).append(Move(at, name, text(record, "name"), path))
    return found


def moved_from(session_id: str, config: str) -> str:
    """A job is named after its first session."""
    record = session_files.job_record(session_id[:8], config)
    return text(record, "movedFromSessionId") if text(record, "sessionId") == session_id else ""


def attach_arguments(job: str) -> list[str]:
    return ["attach", job]


def stop_arguments(job: str) -> list[str]:
    return ["stop", job]
