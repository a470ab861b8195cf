"""The note on a pane whose agent is not running, in the form that tide also reads and writes."""

import json
from typing import NamedTuple

from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.fields import parse, text
from miadi_tui.backends.platform.tmux import Pane


class PaneNote(NamedTuple):
    kind: str
    state: str
    session_id: str
    name: str
    cwd: str
    command: str
    noted_at: str = ""  # tide's notes have no time

    @property
    def at(self) -> float:
        return clock.parse(self.noted_at) or 0

    def encode(self) -> str:
        return json.dumps(self._asdict(), separators=(",", ":"))


def on(pane: Pane) -> PaneNote | None:
    record = parse(pane.note) if pane.note else None
    if not text(record, "session_id"):
        return None
    return PaneNote._make(text(record, field) for field in PaneNote._fields)
