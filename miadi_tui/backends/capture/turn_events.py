"""Claude Code's hooks, told to the turn log, so that a turn's end is known with no console running."""

from __future__ import annotations

import os

from miadi_tui.backends.agents import turn_log
from miadi_tui.backends.agents.claude import turn_causes
from miadi_tui.backends.agents.claude.own_agent import HookAgent
from miadi_tui.backends.capture import hook_pane
from miadi_tui.backends.platform import fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from miadi_tui.backends.capture.session_folder import SessionFolder

_TEAMS = "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"
_AWAITED = ("subagent", "workflow")  # unlike a command, which may run for ever


def _session(payload: dict[str, Any]) -> str:
    """Nothing for a subagent, or for a run that nobody attends."""
    session = fields.text(payload, "session_id")
    return "" if payload.get("agent_id") or HookAgent(session).headless else session


def prompted(folder: SessionFolder, payload: dict[str, Any]) -> None:
    if session := _session(payload):
        cause = turn_causes.cause(fields.text(payload, "prompt"), fields.text(payload, "transcript_path"))
        if cause == "work":
            turn_log.reported(session)
        else:
            turn_log.began(session, by_user=cause == "user")


def stopped(folder: SessionFolder, payload: dict[str, Any]) -> None:
    if not (session := _session(payload)):
        return
    if payload.get("stop_hook_active"):
        turn_log.prolonged(session)
    tasks = fields.parts(payload, "background_tasks")
    in_team = os.environ.get(_TEAMS) or any(task.get("type") == "teammate" for task in tasks)
    by_user = False if in_team else None  # a teammate's message is the prompt that fires no hook
    if payload.get("hook_event_name") == "StopFailure":
        cause = fields.text(payload, "last_assistant_message", "error")
        turn_log.ended(session, "error", cause, by_user=by_user)
    elif any(task.get("type") in _AWAITED and task.get("status") == "running" for task in tasks):
        turn_log.paused(session, by_user=by_user)
    else:
        words = fields.text(payload, "last_assistant_message")
        turn_log.ended(
            session, "done", words, watched=hook_pane.of_turn(folder, session).watched, by_user=by_user
        )
