"""The file in which each Claude Code process describes itself. Hooks import this: keep its imports light."""

from __future__ import annotations

import json
import os

from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def session_file(pid: int, config: str = "") -> str:
    return os.path.join(config or places.claude_config(), "sessions", f"{pid}.json")


def session_record(pid: int, config: str = "") -> dict[str, Any] | None:
    """The session file as written; None if it is absent or caught mid-write."""
    try:
        record = json.loads(files.read_bytes(session_file(pid, config), files.MIB))
    except (OSError, ValueError, Problem):
        return None
    return record if isinstance(record, dict) else None


def own_record(pid: int, started: str, config: str = "") -> dict[str, Any] | None:
    """A process's session file, unless a killed one with the same id left that behind."""
    record = session_record(pid, config)
    claimed = str(record.get("procStart", "")) if record else ""
    return None if claimed.isdigit() and started.isdigit() and claimed != started else record
