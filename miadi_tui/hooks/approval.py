"""PermissionRequest: let a running console answer, beside the dialog in the pane."""

from __future__ import annotations

import os

from miadi_tui.backends.approvals import consoles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def handle(payload: dict[str, Any]) -> dict[str, Any] | None:
    if os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk") or not consoles.running(".sock"):
        return None
    from miadi_tui.backends.approvals.hook_side import ask

    decision = ask(payload)
    return decision and {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}
