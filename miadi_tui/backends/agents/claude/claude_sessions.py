"""Claude Code as our host: its session files, its transcripts, and a quiet `claude -p`."""

import os
import re
from typing import Any, NamedTuple

from miadi_tui.backends.agents.claude.session_files import session_file as session_file
from miadi_tui.backends.agents.claude.session_files import session_record as session_record
from miadi_tui.backends.platform import places, processes

# With these, `claude -p` uses no tool, MCP server, hook or policy file, and keeps no session.
QUIET_FLAGS = ("--tools", "", "--strict-mcp-config", "--no-session-persistence", "--safe-mode")
# Without this, an `@path` in a prompt sends that file to the model.
NO_ATTACHMENTS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}


class Session(NamedTuple):
    """A running Claude Code process, as it describes itself."""

    process: processes.Process
    session_id: str
    cwd: str
    name: str
    status: str  # busy, idle, waiting, or empty at first
    waiting_for: str
    status_since: float
    interactive: bool
    parked: bool = False  # `←` has moved its conversation to the background, under another id


def _written(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


def session(pid: int, config: str = "") -> Session | None:
    """None unless that very process still runs: SIGKILL leaves the file, and pids are reused."""
    record, process = session_record(pid, config), processes.find(pid)
    if record is None or process is None:
        return None
    started = str(record.get("procStart", ""))
    if started.isdigit() and process.started.isdigit() and started != process.started:
        return None
    if not started and processes.launch(pid).at > _written(session_file(pid, config)) + 2:
        return None
    since = record.get("statusUpdatedAt") or record.get("updatedAt")
    return Session(
        process,
        session_id=str(record.get("sessionId") or ""),
        cwd=str(record.get("cwd") or ""),
        name=str(record.get("name") or ""),
        # `shell`: its turn is over, and a background command of its own still runs.
        status="idle" if (status := str(record.get("status") or "")) == "shell" else status,
        waiting_for=str(record.get("waitingFor") or ""),
        status_since=since / 1000 if isinstance(since, int | float) else 0,
        interactive=not str(record.get("entrypoint", "")).startswith("sdk"),
        parked=bool(record.get("parkedJobId")),
    )


def registered(config: str = "") -> list[int]:
    """The pids that have a session file, whether or not they still run."""
    try:
        names = os.listdir(os.path.join(config or places.claude_config(), "sessions"))
    except OSError:
        return []
    return sorted(int(name[:-5]) for name in names if re.fullmatch(r"[0-9]{1,9}\.json", name))


def sessions(config: str = "") -> list[Session]:
    return [found for pid in registered(config) if (found := session(pid, config))]


def project_folder(cwd: str, config: str = "") -> str:
    """Where the transcripts of sessions started in `cwd` are."""
    return os.path.join(config or places.claude_config(), "projects", re.sub(r"[^A-Za-z0-9]", "-", cwd))


def added_context(event: str, context: str) -> dict[str, Any]:
    """A hook's answer that puts `context` before the model."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
