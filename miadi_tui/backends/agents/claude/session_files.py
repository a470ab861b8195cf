"""The file in which each Claude Code process describes itself. Hooks import this: keep its imports light."""

from __future__ import annotations

import json
import os
import re

from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def session_file(pid: int, config: str = "") -> str:
    return os.path.join(config or places.claude_config(), "sessions", f"{pid}.json")


def project_folder(cwd: str, config: str = "") -> str:
    """Where the transcripts of sessions started in `cwd` are."""
    return os.path.join(config or places.claude_config(), "projects", re.sub(r"[^A-Za-z0-9]", "-", cwd))


def read_record(path: str) -> dict[str, Any] | None:
    """None if the file is absent or caught mid-write."""
    try:
        record = json.loads(files.read_bytes(path, files.MIB))
    except (OSError, ValueError, Problem):
        return None
    return record if isinstance(record, dict) else None


def session_record(pid: int, config: str = "") -> dict[str, Any] | None:
    return read_record(session_file(pid, config))


def job_record(job: str, config: str = "") -> dict[str, Any]:
    """What the daemon keeps of a background session, also once that has ended."""
    path = os.path.join(config or places.claude_config(), "jobs", job, "state.json")
    return (read_record(path) if job.isalnum() else None) or {}


def own_record(pid: int, started: str, config: str = "") -> dict[str, Any] | None:
    """A process's session file, unless a killed one with the same id left that behind."""
    record = session_record(pid, config)
    claimed = str(record.get("procStart", "")) if record else ""
    return None if claimed.isdigit() and started.isdigit() and claimed != started else record
