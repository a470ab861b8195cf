"""An agent's row."""

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.platform import places
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items.rows import Row, Tone

LOOKS: dict[str, tuple[str, Tone]] = {
    "waiting": ("◆", "warn"),
    "lost": ("✗", "bad"),
    "busy": ("●", "info"),
    "idle": ("○", "good"),
    "unknown": ("?", "plain"),
    "exited": ("–", "dim"),
    "": ("·", "dim"),
}


def row(terminal: Terminal) -> Row:
    shape, tone = LOOKS[terminal.state]
    episode = episodes.undated(terminal.episode)
    about = (terminal.team, episode) if terminal.state else (places.shorten(terminal.cwd),)
    words = " · ".join(filter(None, (terminal.wants, terminal.label, terminal.failure, *about)))
    state = "failed" if terminal.failure else terminal.state or "no agent"
    return Row(shape, state, tone, terminal.address, terminal.since, words)
