"""An idle agent shows a change of permission mode only on its screen, which a power cut would lose."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from miadi_tui.backends.agents import resume_command
from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.platform import places, tmux, tmux_screen
from miadi_tui.backends.platform.fields import number, part, text
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document

SECONDS = 5  # between a console's looks
_KEPT = 30 * 86_400
_KEY_TIME_STEP = 8  # seconds: how finely Linux records when a terminal was last read


def _document() -> Document:
    return Document(places.state("modes.json"))


def _typed_at_since(run: Run, moment: float) -> bool:
    try:
        return os.stat(f"/proc/{run.pid}/fd/0").st_atime + _KEY_TIME_STEP > moment
    except OSError:  # the system does not tell
        return time.time() - moment > 60


def look(runs: Iterable[Run]) -> None:
    """Only at the agents that have had a key pressed since the last look."""
    known, now = _document().read(), time.time()
    stirred = [
        run
        for run in runs
        if not run.ending and _typed_at_since(run, number(known.get(run.session_id), "at")) and run.process()
    ]
    if not stirred:
        return
    theirs, found = {run.place.pane_id for run in stirred if run.place}, {}
    screens = tmux_screen.captures([pane for pane in tmux.panes() if pane.pane_id in theirs])
    for run in stirred:
        shown = screens.get(run.place.pane_id) if run.place else None
        mode = run.kind.mode_shown(shown) if shown else ""
        # A dialog hides the mode.
        found[run.session_id] = {"mode": mode or text(known.get(run.session_id), "mode"), "at": now}
    kept = {name: each for name, each in known.items() if now - number(each, "at") < _KEPT}
    _document().write(kept | found)


def seen(run: Run) -> str:
    """The mode that its screen showed after its last prompt; empty if nobody looked."""
    with suppress(Problem, OSError):
        sighting = part(_document().read(), run.session_id)
        at = number(sighting, "at")
        if at > run.began and at > run.kind.last_turn(resume_command.transcript(run)).prompted_at:
            return text(sighting, "mode")
    return ""
