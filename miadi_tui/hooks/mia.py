"""SessionStart for mia-episode-companion: the phone service, and a listener lost to a restart."""

import os
from typing import Any

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.chronicle import episodes, listener_records
from miadi_tui.backends.chronicle.settings import CHRONICLE_ROOT
from miadi_tui.backends.platform import hook_failures
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line


def _lost_listeners(session: str) -> list[str]:
    """Background tasks do not survive a restart, though the resumed transcript says one is running."""
    mine = [each for each in listener_records.every() if session and each.session == session]
    lost = {each.episode for each in mine} - {each.episode for each in mine if each.process.alive}
    return [
        f"This session's take listener for {one_line(folder)} is gone, so no take will wake it. "
        "/mia-listen starts it again, and delivers what was recorded meanwhile."
        for folder in sorted(lost)
    ]


def handle(payload: dict[str, Any]) -> dict[str, Any] | None:
    resumed = payload.get("source") == "resume"
    notices = _lost_listeners(str(payload.get("session_id") or "")) if resumed else []
    context = notices[:]
    if CHRONICLE_ROOT():
        from miadi_tui.backends.phone import service_start

        episode = os.path.basename(episodes.folder_around(str(payload.get("cwd") or ".")))
        try:
            ensured = service_start.ensure(episode)
        except (Problem, OSError) as error:  # the news of a lost listener still goes out
            hook_failures.record("mia hook", error)
        else:
            if episode:  # elsewhere the service starts without a word
                notices, context = [*notices, *filter(None, [ensured.notice])], [*context, ensured.context]
    if not context:
        return None
    answer = claude_sessions.added_context("SessionStart", "\n".join(context))
    return answer | ({"systemMessage": "\n".join(notices)} if notices else {})
