"""A fork has no transcript until its first reply, and nothing names its parent. This finds it."""

import os
import time
from typing import Any

from miadi_tui.backends.agents.claude import own_agent, transcripts
from miadi_tui.backends.platform import clock, files, procfs

_TAILS = (files.MIB // 4, 8 * files.MIB)
_HOOK_DELAY = 8  # seconds that may pass between Claude Code's reckoning and ours
_MOST_CANDIDATES = 200


def _on_the_command_line() -> str | None:
    words = procfs.argv(pid) if (pid := own_agent.pid()) else []
    for before, word in zip(words, words[1:], strict=False):  # noqa: RUF007 - hooks import little
        if before in ("--resume", "-r") or word.startswith("--resume="):
            named = word.removeprefix("--resume=")
            return named if named.endswith(".jsonl") else transcripts.of_session(named)
    return None


def _last_reply(path: str) -> tuple[float, int]:
    """Its time, and the size of the context with it."""
    for tail in _TAILS if os.path.isfile(path) else ():
        if replies := [
            each for each in transcripts.records(path, last=tail) if each.get("type") == "assistant"
        ]:
            counts = next((used[2] for each in reversed(replies) if (used := transcripts.usage(each))), [])
            return clock.parse(replies[-1].get("timestamp")) or 0, sum(counts)
    return 0, 0


def _by_last_reply(moment: float, tokens: object, folder: str) -> str | None:
    """Of those that last replied at about `moment`: by token count, then in `folder`, then the nearest."""
    changed = sorted(
        (transcripts.modified(path), path)
        for path in {*transcripts.within(folder), *transcripts.everywhere()}
    )
    ranked = []
    for path in [path for at, path in changed if at > moment - _HOOK_DELAY][:_MOST_CANDIDATES]:
        replied, size = _last_reply(path)
        if (gap := abs(moment - replied)) < _HOOK_DELAY:
            ranked.append((size != tokens, os.path.dirname(path) != folder, gap, path))
    return min(ranked)[-1] if ranked else None


def parent(payload: dict[str, Any], transcript: str) -> str:
    """When nothing tells, it is the folder's latest: the one that `--continue` takes."""
    folder, quiet_for = os.path.dirname(transcript), payload.get("seconds_since_last_response")
    found = _on_the_command_line()
    if not found and isinstance(quiet_for, int | float):
        found = _by_last_reply(time.time() - quiet_for, payload.get("context_tokens"), folder)
    return found or max(transcripts.within(folder), key=transcripts.recency, default="")
