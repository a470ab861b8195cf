"""PermissionRequest: wait for an answer from a console, beside the dialog in the pane."""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def handle(payload: dict[str, Any]) -> dict[str, Any] | None:
    if os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk"):  # `claude -p`, which has no dialog
        return None
    from miadi_tui.backends.agents.claude import claude_sessions, own_agent, permission_request
    from miadi_tui.backends.approvals import hook_side, requests
    from miadi_tui.backends.platform import fields, processes

    if not (agent := processes.find(own_agent.pid(payload["session_id"]) or os.getppid())):
        return None
    session = claude_sessions.session(agent.pid)
    if session and not session.interactive:
        return None
    request = requests.Request(
        requests.new_id(),
        (session and session.status == "waiting" and session.status_since) or time.time(),
        agent.pid,
        payload["session_id"],
        session.name if session else "",
        fields.text(payload, "cwd"),
        own_agent.PROGRAM,
        fields.text(payload, "transcript_path"),
        permission_request.asked(payload),
    )
    answer = hook_side.ask(request, agent, permission_request.ClaudeDialog(payload, agent))
    return answer and permission_request.output(payload, answer)
