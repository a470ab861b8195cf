"""One launch: recorded, typed at a prompt, and watched until there is proof."""

import time
from contextlib import suppress

from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.platform import clock, processes, tmux, tmux_screen
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line
from miadi_tui.backends.platform.tmux import Pane
from miadi_tui.backends.restore.pane_survey import Census
from miadi_tui.backends.terminals import restore_state, shell_prompt, source
from miadi_tui.backends.terminals.pane_notes import PaneNote
from miadi_tui.backends.terminals.settings import PROMPT_WAIT

SURVIVES = 2  # seconds that an agent must outlast its start
UNCONFIRMED = 10  # after this, an agent that runs but names no session is reported as such
LOADS_FOR = 60  # unless it is still loading, as on a busy machine
_AT_REST = 1  # seconds without wanting a processor, after which it is not loading
_UNDER_WAY, _SLOW_START = 1, 5


def leave_note(pane: Pane, run: Run, command: str, state: str) -> None:
    note = PaneNote(run.agent, state, run.session_id, run.name, run.cwd, command, clock.iso())
    tmux.set_note(tmux.fresh(pane), note.encode())


def type_command(pane: Pane, command: str) -> None:
    """Once: a line that an earlier restore left typed is not typed again."""
    if not shell_prompt.holds_line(pane, command):
        shell_prompt.await_prompt(pane, PROMPT_WAIT())
        tmux.paste(pane, command)


class Launched:
    """Creating one starts the agent. Its pane keeps a note until `verify` has seen it run."""

    def __init__(self, pane: Pane, run: Run, command: str, census: Census) -> None:
        self._pane, self._run, self._census = pane, run, census
        restore_state.record(pane.server, run.session_id, "launching")
        leave_note(pane, run, command, "lost")
        type_command(pane, command)
        self.began, self._clock = time.time(), time.monotonic()
        tmux.enter(pane)

    @property
    def age(self) -> float:
        return time.monotonic() - self._clock

    def _confirmed(self) -> bool:
        pid = self._census.confirmed([self._run]).get(self._run.session_id)
        return pid is not None and self._pane.pid in processes.lineage(pid)

    def _ended(self) -> Problem:
        lines = [line for line in tmux_screen.capture(self._pane, colours=False).split("\n") if line.strip()][
            :-1
        ]
        typed = max((at for at, line in enumerate(lines) if " && " in line), default=-1)
        said = one_line(" ".join(lines[typed + 1 :][-3:]))
        return Problem(f"it ended at once: {said}" if said else "it ended at once")

    def _watch(self, confirmed_for: float, running_for: float, loading_for: float = 0) -> bool:
        """Whether it confirmed its session. Raises if it is not running."""
        worked = self.age
        while True:
            age = self.age
            if self._confirmed():
                if age >= confirmed_for:
                    return True
            elif processes.find(self._pane.pid) is None:
                raise Problem("its pane closed")
            elif shell_prompt.occupant(self._pane):
                if age < loading_for and processes.at_work(self._pane.pid):
                    worked = age
                if age >= max(running_for, min(worked + _AT_REST, loading_for)):
                    return False
            elif shell_prompt.readiness(self._pane, probe=False) == "ready" or age >= UNCONFIRMED:
                raise self._ended()
            time.sleep(shell_prompt.STEP)

    def wait_until_started(self, *, up: bool) -> None:
        """With `up`, until it has named its session, unless that takes long."""
        self._watch(0, _SLOW_START if up and self._run.kind.reports_sessions else _UNDER_WAY)

    def verify(self) -> str:
        """Any doubt that remains about an agent that came back."""
        patience = (UNCONFIRMED, LOADS_FOR) if self._run.kind.reports_sessions else (SURVIVES, 0)
        confirmed = self._watch(SURVIVES, *patience)
        doubt = "" if confirmed else "it runs, but has not named its session: look at its pane"
        restore_state.record(self._pane.server, self._run.session_id, "relaunched", doubt, self.began)
        with suppress(Problem, OSError):
            if process := processes.find(self._census.confirmed([self._run]).get(self._run.session_id, 0)):
                kind, config = self._run.kind, self._run.config_folder
                kind.witness(process, config)
                if kind.daemon and (session := kind.session(process.pid, config)) and session.viewer:
                    source.witness()
        with suppress(Problem):
            tmux.set_note(self._pane, "")
        return doubt
