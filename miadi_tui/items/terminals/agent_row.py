"""An agent's row: who it is, and what it is at."""

import re

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.platform import places
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items.rows import Row, Tone

# Those that need the user come first.
LOOKS: dict[str, tuple[str, Tone]] = {
    "waiting": ("◆", "warn"),
    "error": ("✗", "bad"),
    "interrupted": ("✗", "warn"),
    "lost": ("✗", "bad"),
    "done": ("●", "accent"),
    "busy": ("◐", "info"),
    "idle": ("○", "good"),
    "unknown": ("?", "plain"),
    "exited": ("–", "dim"),
    "": ("·", "dim"),
}


def look(terminal: Terminal) -> str:
    """Its key in `LOOKS`."""
    return terminal.unseen or terminal.state


def last_sentence(message: str) -> str:
    """Without Markdown's marks. A closing question counts for more than the list of options after it."""
    prose = re.sub(r"(?s)```.*?(```|\Z)", "", message)[-2000:].strip() or message[-2000:]
    lines = [re.sub(r"^\s*([-*>#]+|\d+[.)])\s+|\*\*|`", "", line).strip() for line in prose.splitlines()]
    sentences = [each for line in lines for each in re.split(r"(?<=[.!?])\s+(?![a-z])", line)]
    worded = [each for each in sentences if any(map(str.isalnum, each))] or [message.strip()]
    listed = re.match(r"\s*([-*]|\d+[.)])\s", prose.rpartition("\n")[2])
    return next((each for each in reversed(worded[-8:]) if listed and each.endswith("?")), worded[-1])


def _doing(terminal: Terminal) -> tuple[str, ...]:
    turn = terminal.turn
    if terminal.unseen == "done":
        return (last_sentence(turn.last_message) or turn.title,)
    if terminal.unseen:
        return (turn.last_message or turn.title,)
    tool = turn.tool if terminal.state in ("busy", "waiting") else ""
    doing = terminal.asks or tool or turn.title or last_sentence(turn.last_message)
    return terminal.wants, terminal.failure, doing


def _figures(terminal: Terminal) -> str:
    added, removed = terminal.changed or (0, 0)
    context = terminal.turn.context if terminal.live else None
    changed = f"+{added} −{removed}" if added or removed else ""
    return " ".join(filter(None, (changed, "" if context is None else f"{context}%")))


def row(terminal: Terminal) -> Row:
    shape, tone = LOOKS[look(terminal)]
    if not terminal.state:
        words = f"{terminal.address} · {places.shorten(terminal.cwd)}"
        return Row(shape, "no agent", tone, terminal.label, terminal.since, words)
    where = () if terminal.unseen else (terminal.address, terminal.team, episodes.undated(terminal.episode))
    words = " · ".join(filter(None, (*_doing(terminal), *where)))
    state = "failed" if terminal.failure else look(terminal)
    since = terminal.turn.at if terminal.unseen else terminal.since
    return Row(shape, state, tone, terminal.label, since, words, _figures(terminal))
