"""`ava-companion`: her card when a session starts, and a job for her diary when it ends."""

import os
from typing import Any

from miadi_tui.backends.diary import settings


def handle(payload: dict[str, Any]) -> dict[str, Any] | None:
    if os.environ.get(settings.WRITER_GUARD) == "1":
        return None
    session, transcript, event = (
        str(payload.get(name) or "") for name in ("session_id", "transcript_path", "hook_event_name")
    )
    if event == "SessionStart":
        from miadi_tui.backends.agents.claude import claude_sessions
        from miadi_tui.backends.diary import ava_card

        ava_card.export(session, transcript)
        if not settings.kept_out() and ava_card.is_due(payload, transcript):
            return claude_sessions.added_context(event, ava_card.card())
    elif event == "SessionEnd" and transcript and not settings.kept_out():
        from miadi_tui.backends.diary import jobs

        # There is no time here to read the transcript: the writer finds out whether she spoke.
        cwd, reason = str(payload.get("cwd") or ""), str(payload.get("reason") or "other")
        jobs.start(jobs.record(session, transcript, cwd, reason, if_she_spoke=True))
    return None
