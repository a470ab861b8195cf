"""What a session has done, from the tail of its capture."""

import time
from functools import lru_cache

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.capture import session_timeline, token_usage
from miadi_tui.backends.platform import clock, files
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items.preview import Block, fact, heading, text
from miadi_tui.items.rows import Tone

_TONES: dict[str, Tone] = {
    "prompt": "accent",
    "reply": "plain",
    "failure": "bad",
    "permission": "warn",
    "subagent": "info",
}


def _amount(tokens: int) -> str:
    return (
        f"{tokens / 1e6:.1f}M" if tokens >= 1e6 else f"{tokens / 1e3:.1f}k" if tokens >= 1e3 else str(tokens)
    )


def _use(*counts: int) -> str:
    return "{} in · {} out · {} cache read · {} cache written".format(*map(_amount, counts))


def _when(at: float | None) -> str:
    if not at:
        return ""
    return time.strftime("%H:%M:%S" if time.time() - at < 72_000 else "%b %d", time.localtime(at))


def blocks(terminal: Terminal) -> list[Block]:
    try:
        folder = capture_paths.session_folder(terminal.session_id)
    except Problem as problem:
        return [text(str(problem), "warn")]
    sources = (folder, f"{folder}/{capture_paths.EVENTS}", terminal.transcript)
    return _blocks(terminal.session_id, terminal.transcript, tuple(map(files.stamp, sources)))


@lru_cache(maxsize=2)  # a live preview asks again and again
def _blocks(session_id: str, transcript: str, stamps: object) -> list[Block]:
    found = []
    if used := token_usage.tokens(session_id, transcript):
        part = "" if used.whole else " (latest turns only)"
        found.append(fact("tokens", _use(used.input, used.output, used.cache_read, used.cache_write) + part))
        if any(used.subagents):
            found.append(fact("subagents", f"of which {_use(*used.subagents)}"))
        found.append(fact("context", " · ".join(filter(None, (_amount(used.context), used.model)))))
    if names := session_timeline.names(session_id):
        since = f" (since {clock.local(at)})" if (at := names[-1].since) and names[1:] else ""
        found.append(fact("names", " → ".join(each.name for each in names) + since))
    found.append(heading("timeline, newest first"))
    moments = session_timeline.timeline(session_id)
    for moment in reversed(moments):
        named = f"{moment.kind} ({moment.label})" if moment.label else moment.kind
        what = moment.label if moment.kind == "tool" else named
        words = f"{what}: {moment.text}" if moment.text else what
        found.append(fact(_when(moment.at), words, _TONES.get(moment.kind, "dim")))
    if not moments:
        found.append(
            text("Nothing was captured. The plugin miadi-session-observability records sessions.", "dim")
        )
    return found
