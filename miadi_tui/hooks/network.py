"""SessionStart: tells the session whether its hub answers. It never joins."""

from typing import Any

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.network import settings
from miadi_tui.backends.platform.problem import Problem

REQUEST_SECONDS = 3  # for each of two requests, within the hook's 10 s


def handle(payload: dict[str, Any]) -> dict[str, Any] | None:
    if not settings.token():
        return None
    from miadi_tui.backends.network import peer_status

    try:
        found = peer_status.read(seconds=REQUEST_SECONDS)
    except Problem as problem:
        return claude_sessions.added_context(
            "SessionStart", f"The Miadi Pi network cannot be used: {problem}"
        )
    opening = "The Miadi Pi network's hub is unreachable, so `mpn` will fail until it is back."
    if found.health:
        opening = "The Miadi Pi network's hub answers. The miadi-pi-network skill says how to use it."
    # A crowded room must not push the context over what Claude Code passes on whole.
    lines = (line if len(line) < 2000 else line[:2000] + "…" for line in found.lines())
    return claude_sessions.added_context("SessionStart", "\n".join([opening, *lines]))
