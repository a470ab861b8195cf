"""Claude Code as our host: its session files, its transcripts, and a quiet `claude -p`."""

import os
import re
from typing import Any

from miadi_tui.backends.agents.claude import session_files, transcripts
from miadi_tui.backends.agents.kind import DeadSession, Session, Status
from miadi_tui.backends.platform import fields, places, processes
from miadi_tui.backends.platform.fields import text, whole

# With these, `claude -p` uses no tool, MCP server, hook or policy file, and keeps no session.
QUIET_FLAGS = ("--tools", "", "--strict-mcp-config", "--no-session-persistence", "--safe-mode")
# Without this, an `@path` in a prompt sends that file to the model.
NO_ATTACHMENTS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
_STATUSES: dict[str, Status] = {"busy": "busy", "idle": "idle", "waiting": "waiting", "": ""}


def session(pid: int, config: str = "") -> Session | None:
    """None unless that very process still runs: SIGKILL leaves the file, and pids are reused."""
    process = processes.find(pid)
    if process is None or (record := session_files.own_record(pid, process.started, config)) is None:
        return None
    if not record.get("procStart") and (
        processes.launch(pid).at > transcripts.modified(session_files.session_file(pid, config)) + 2
    ):
        return None
    since = fields.number(record, "statusUpdatedAt") or fields.number(record, "updatedAt")
    status = fields.text(record, "status")
    if status == "shell":  # its turn is over, and a background command of its own still runs
        status = "idle"
    return Session(
        process,
        session_id=str(record.get("sessionId") or ""),
        config=config,
        cwd=str(record.get("cwd") or ""),
        name=str(record.get("name") or ""),
        status=_STATUSES.get(status, "unknown"),
        evidence="Claude Code's session file " + (f"says {status}" if status else "gives no status yet"),
        waiting_for=str(record.get("waitingFor") or ""),
        status_since=since / 1000,
        interactive=not str(record.get("entrypoint", "")).startswith("sdk"),
        unnamed=record.get("nameSource") == "derived",
        parked=bool(record.get("parkedJobId")),
    )


def dead_session(pid: int, config: str) -> DeadSession | None:
    """A killed agent's session file names its pane, though not its server."""
    if (record := session_files.session_record(pid, config)) is None:
        return None
    where = text(record, "tmux")
    return DeadSession(
        text(record, "sessionId"),
        config,
        text(record, "cwd"),
        text(record, "name"),
        at=whole(record, "updatedAt") / 1000,
        tmux_session=where.rpartition(":@")[0],
        pane_id=where.rpartition(".")[2],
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
