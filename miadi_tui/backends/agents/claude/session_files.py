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
