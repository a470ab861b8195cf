"""Each event's log, snapshot and line in the timeline. Every tool call comes through here."""

from __future__ import annotations

import os

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.capture.session_folder import SessionFolder
from miadi_tui.backends.platform import clock, jsonl
from miadi_tui.backends.platform.fields import text
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.redact import redact_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = 1
EXCERPT = 300
# Event: the stem of its log, and the suffix of its snapshot.
LOGS = {
    "SessionStart": ("session_starts", ".jsonl"),
    "UserPromptSubmit": ("user_inputs", ".jsonl"),
    "PreToolUse": ("PreToolUse", ""),
    "PostToolUse": ("PostToolUse", ".json"),
    "PostToolUseFailure": ("PostToolUseFailure", ".json"),
    "PermissionRequest": ("PermissionRequest", ".json"),
    "Notification": ("Notification", ".jsonl"),
    "SubagentStart": ("SubagentStart", ".json"),
    "SubagentStop": ("SubagentStop", ".jsonl"),
    "PreCompact": ("PreCompact", ""),
    "Stop": ("Stop", ""),
    "StopFailure": ("StopFailure", ""),
    "SessionEnd": ("SessionEnd", ".jsonl"),
}
_LABELS = ("tool_name", "agent_type", "source", "reason", "trigger", "notification_type")
_TEXTS = ("prompt", "last_assistant_message", "error", "message")
_TOOL_TEXTS = (
    "command",
    "pattern",
    "file_path",
    "notebook_path",
    "url",
    "query",
    "description",
    "plan",
    "skill",
)


def summary(payload: dict[str, Any]) -> dict[str, str]:
    """What a timeline shows of an event, so that it never has to read a large payload."""
    stopped = payload.get("hook_event_name") == "Stop"
    words = text(payload, *_TEXTS) or text(payload.get("tool_input"), *_TOOL_TEXTS)
    return {
        "event": text(payload, "hook_event_name"),
        "id": text(payload, "tool_use_id", "agent_id", "prompt_id")[:EXCERPT],
        "label": "" if stopped else text(payload, *_LABELS)[:EXCERPT],
        "text": words.lstrip()[: EXCERPT + 1],
    }


def log(folder: SessionFolder, payload: dict[str, Any], at: float | None = None) -> None:
    """Write a payload that has been redacted."""
    event = text(payload, "hook_event_name")
    if event not in LOGS:
        raise Problem(f"{event[:80]!r} is not an event that is captured")
    line = jsonl.encode(payload)
    stem, suffix = LOGS[event]
    folder.log(stem, line, suffix)
    folder.append(
        capture_paths.EVENTS, jsonl.encode({"version": VERSION, "at": clock.iso(at), **summary(payload)})
    )
    if event == "SessionStart":
        folder.append(os.path.join(os.path.dirname(folder.path), "data", "session_starts_all.jsonl"), line)
    elif event in ("Stop", "SubagentStop") and text(payload, "last_assistant_message"):
        folder.log("AssistantResponse", line, ".json")


def write(folder: str, payload: dict[str, Any], at: float | None = None) -> None:
    log(SessionFolder(folder), redact_json(payload), at)
