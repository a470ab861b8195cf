"""Every event of miadi-session-observability. One step's failure is recorded, and the others still run."""

from __future__ import annotations

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.capture import events
from miadi_tui.backends.capture.session_folder import SessionFolder
from miadi_tui.backends.platform import fields
from miadi_tui.backends.platform.redact import redact_json
from miadi_tui.hooks import ToolRefusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_AT_EXIT = 0.05  # seconds to wait for each lock: Claude Code allows SessionEnd 1.5 s in all
# After the log: modules of backends.capture, loaded only for their events, and the function to call.
_STEPS = {
    "SessionStart": ("binding_triggers.start", "binding_triggers.note_root", "archive.start_sweep"),
    "UserPromptSubmit": ("turn_events.prompted", "binding_triggers.check", "feedback.derive"),
    "Notification": ("archive.catch_up",),  # the idle notice: Stop often comes before the reply is on disk
    "Stop": ("turn_events.stopped", "binding_triggers.check", "archive.catch_up"),
    "StopFailure": ("turn_events.stopped",),
    "SubagentStop": ("subagents.stopped", "archive.catch_up"),
    "SessionEnd": ("binding_triggers.end", "archive.catch_up", "binding_triggers.flush"),
    "FileChanged": ("binding_triggers.file_changed",),
    "PreToolUse Write": ("proposals.written",),
    "PreToolUse Edit": ("proposals.edited",),
    "PreToolUse ExitPlanMode": ("plans.presented",),
    "PostToolUse ExitPlanMode": ("plans.accepted",),
    "PostToolUse Agent": ("subagents.launched",),
}


def _failed(event: str, error: Exception) -> None:
    from miadi_tui.backends.platform import hook_failures

    hook_failures.record(f"capture of {event[:40] or 'an event'}", error)


def _capture(event: str, tool: str, payload: dict[str, Any]) -> dict[str, Any] | None:
    folder = SessionFolder(
        capture_paths.session_folder(payload.get("session_id")), _AT_EXIT if event == "SessionEnd" else 5
    )
    redacted, answer = redact_json(payload), None
    try:
        folder.mark_open(fields.text(payload, "transcript_path"))
    except OSError as error:
        _failed(event, error)
    if event != "FileChanged":
        try:
            events.log(folder, redacted)
        except OSError as error:
            _failed(event, error)
    for step in _STEPS.get(f"{event} {tool}") or _STEPS.get(event, ()):
        module, _, name = step.partition(".")
        try:
            function = getattr(__import__(f"miadi_tui.backends.capture.{module}", fromlist=[name]), name)
            # These two follow paths, which must be as given. They redact what they write.
            answer = function(folder, payload if module in ("archive", "feedback") else redacted) or answer
        except Exception as error:
            _failed(event, error)
    return answer


def _guard(command: str, cwd: str) -> None:
    if "kill" in command or "systemctl" in command:
        from miadi_tui.backends.capture import tmux_guard

        if reason := tmux_guard.refusal(command, cwd):
            raise ToolRefusal(reason)
    if "git" in command:
        from miadi_tui.backends.capture import git_guard

        if reason := git_guard.refusal(command):
            raise ToolRefusal(reason)


def handle(payload: dict[str, Any]) -> dict[str, Any] | None:
    event, tool, answer = fields.text(payload, "hook_event_name"), fields.text(payload, "tool_name"), None
    try:
        answer = _capture(event, tool, payload)
    except Exception as error:
        _failed(event, error)
    if (event, tool) == ("PreToolUse", "Bash"):
        _guard(fields.text(payload.get("tool_input"), "command"), fields.text(payload, "cwd"))
    return answer
