"""Claude Code as our host: its session files, its transcripts, and a quiet `claude -p`."""

import os
import re
from typing import Any

from miadi_tui.backends.agents.claude import agent_teams, own_agent, session_files, transcripts
from miadi_tui.backends.agents.kind import DeadSession, Session, Status
from miadi_tui.backends.platform import fields, places, processes, procfs
from miadi_tui.backends.platform.fields import text, whole
from miadi_tui.backends.platform.one_read import once_a_read
from miadi_tui.backends.platform.processes import Process

# With these, `claude -p` uses no tool, MCP server, hook or policy file, and keeps no session.
QUIET_FLAGS = ("--tools", "", "--strict-mcp-config", "--no-session-persistence", "--safe-mode")
# Without this, an `@path` in a prompt sends that file to the model.
NO_ATTACHMENTS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
_STATUSES: dict[str, Status] = {"busy": "busy", "idle": "idle", "waiting": "waiting", "": ""}


def _viewer(session: Session, job: str) -> Session:
    """Its own file no longer follows the conversation."""
    name = text(session_files.job_record(job, session.config), "sessionId") or session.session_id
    evidence = "its conversation went to the background, and does not run there now"
    return session._replace(
        session_id=name,
        status="unknown",
        evidence=evidence if job else "it shows the list of background sessions",
        job=job,
        viewer=True,
    )


def _without_record(process: Process, config: str) -> Session | None:
    bare, argv = Session(process, "", config, status="unknown"), procfs.argv(process.pid)
    if argv[1:2] in (["attach"], ["agents"]):
        return _viewer(bare, "".join(argv[2:3]) if argv[1] == "attach" else "")
    return agent_teams.as_teammate(bare, argv)


@once_a_read
def session(pid: int, config: str = "") -> Session | None:
    """None unless that very process still runs: SIGKILL leaves the file, and pids are reused."""
    if (process := processes.find(pid)) is None:
        return None
    path = session_files.session_file(pid, config)
    record = session_files.own_record(pid, process.started, config)
    if record is None and (not os.path.exists(path) or session_files.session_record(pid, config)):
        return _without_record(process, config)
    record = record or {}
    if not record.get("procStart") and processes.launch(pid).at > transcripts.modified(path) + 2:
        return _without_record(process, config)
    if not text(record, "sessionId"):
        reason = f"{places.shorten(path)} is damaged, or in a form that this release does not read"
        attended = own_agent.HEADLESS_FLAGS.isdisjoint(procfs.argv(pid))
        unread = Session(process, "", config, status="unknown", evidence=reason, interactive=attended)
        return _without_record(process, config) or unread
    found = _described(process, record, config)
    if job := text(record, "parkedJobId"):
        return _viewer(found, job)
    if found.status == "busy" and agent_teams.leads(found):
        transcript = os.path.join(
            session_files.project_folder(found.cwd, config), f"{found.session_id}.jsonl"
        )
        if not os.path.exists(transcript):
            transcript = next(iter(transcripts.all_of(found.session_id, config)), "")
        return agent_teams.as_lead(found, transcript, fields.number(record, "promptedAt") / 1000)
    return found


def _described(process: Process, record: dict[str, Any], config: str) -> Session:
    since = fields.number(record, "statusUpdatedAt") or fields.number(record, "updatedAt")
    status, job = text(record, "status"), text(record, "jobId") if record.get("kind") == "bg" else ""
    if status == "shell":  # its turn is over, and a background command of its own still runs
        status = "idle"
    return Session(
        process,
        session_id=text(record, "sessionId"),
        config=config,
        cwd=text(record, "cwd"),
        name=text(record, "name"),
        status=_STATUSES.get(status, "unknown"),
        evidence="Claude Code's session file " + (f"says {status}" if status else "gives no status yet"),
        waiting_for=text(record, "waitingFor"),
        status_since=since / 1000,
        # A spare is a process that the daemon keeps ready.
        interactive=not (text(record, "entrypoint").startswith("sdk") or record.get("spare")),
        unnamed=record.get("nameSource") == "derived",
        job=job,
        watched=bool(job) and not record.get("unwatched"),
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


def added_context(event: str, context: str) -> dict[str, Any]:
    """A hook's answer that puts `context` before the model."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
