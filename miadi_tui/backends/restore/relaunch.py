"""Carries out a plan, or resumes the agent of one pane. It never starts a tmux server."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from miadi_tui.backends.agents import binding_trust, bindings, capture_paths, resume_command
from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.agents.command_words import quote
from miadi_tui.backends.agents.resume_command import ResumeCommand
from miadi_tui.backends.platform import clock, files, places, tmux, tmux_screen
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.tmux import Pane
from miadi_tui.backends.restore import interruptions, pane_survey, restore_plan
from miadi_tui.backends.restore.agent_launch import Launched, leave_note, type_command
from miadi_tui.backends.restore.planner import DOUBTED, NO_MEMORY, Candidate, RestoreStep
from miadi_tui.backends.restore.restore_plan import RestoreChoice, RestorePlan
from miadi_tui.backends.terminals import mode_witness, pane_notes, restore_state, shell_prompt, tide
from miadi_tui.backends.terminals.settings import PROMPT_WAIT
from miadi_tui.backends.terminals.terminal_records import Terminal

Tell = Callable[[str], object]
LONGEST_WAIT = 3600
LOAD_WAIT = 10  # seconds: a machine that stays busy must still get its agents


def running_server() -> tmux.Server:
    try:
        return tmux.server()
    except tmux.NoServer as absent:
        folders = (places.xdg_config("systemd/user"), "/etc/systemd/user", "/usr/lib/systemd/user")
        names = ("miadi-tmux.service", "tmux-server.service")  # ours, and the kit's
        units = [name for name in names if any(os.path.exists(f"{folder}/{name}") for folder in folders)]
        by_unit = f"`systemctl --user start {units[0]}`, or " if units else ""
        fix = f"Start it with {by_unit}`tmux` in a terminal of your own, then try again."
        raise Problem(absent.cause, fix) from None


@contextmanager
def _turn(tell: Tell) -> Iterator[None]:
    """One restore at a time, ours or tide's."""
    lock = places.state("restore.lock")
    try:
        with files.Lock(lock, wait=0):
            pass
    except files.Busy:
        tell("Waiting for another restore to end…")
    with files.Lock(lock, wait=LONGEST_WAIT):
        if tide.restoring():
            tell("Waiting for tide's restore to end…")
            if not clock.until(lambda: not tide.restoring(), LONGEST_WAIT, step=0.5):
                raise Problem("tide's restore has run for an hour", "End it, then restore again.")
        yield


def _new_pane(candidate: Candidate) -> Pane:
    """By what exists now, since an earlier step may have made the session or the window."""
    place, panes = candidate.place, tmux.panes()
    cwd = "/" if candidate.launch.redacted or candidate.launch.doubt else candidate.run.cwd
    session = [pane for pane in panes if pane.session == place.session]
    window = [pane for pane in session if pane.window == place.window]
    if not session:
        return tmux.new_session(place.session, cwd, place.window)
    if not window:
        return tmux.new_window(session[0], cwd, index=place.window)
    if any(pane.position == place.position for pane in window):
        return tmux.new_window(session[0], cwd)
    return tmux.split(window[-1], cwd)


class _Restore:
    def __init__(self, plan: RestorePlan, server: tmux.Server, pace: float, tell: Tell) -> None:
        self.steps, self._server, self._tell = list(plan.steps), server, tell
        self._pace, self._census = pace, pane_survey.Census()
        self._launches = [at for at, step in enumerate(self.steps) if step.action == "relaunch"]
        self._launched: dict[int, Launched] = {}

    @contextmanager
    def _trying(self, index: int) -> Iterator[None]:
        """One failure costs one step."""
        try:
            yield
        except (Problem, OSError) as error:
            step, launched = self.steps[index], self._launched.pop(index, None)
            self.steps[index] = step._replace(outcome="failed", failure=explain(error))
            if step.session_id:
                restore_state.record(
                    self._server, step.session_id, "failed", explain(error), launched.began if launched else 0
                )

    def run(self) -> None:
        # Every pane is made and noted first: if we are killed, each agent can still be resumed by hand.
        placed = [(step.candidate.place[1:4], at) for at, step in enumerate(self.steps) if step.candidate]
        for _, index in sorted(placed):
            with self._trying(index):
                self.steps[index] = self._prepared(self.steps[index])
        for index, step in enumerate(self.steps):
            if not step.outcome:
                if step.action == "relaunch" and self._launched:
                    self._pause()
                with self._trying(index):
                    self.steps[index] = self._performed(index, step)
        for index, launched in list(self._launched.items()):
            with self._trying(index):
                self.steps[index] = self.steps[index]._replace(reason=launched.verify(), outcome="relaunched")

    def _pause(self) -> None:
        if self._pace >= 0:
            time.sleep(max(0, self._pace - min(each.age for each in self._launched.values())))
        elif pane_survey.overloaded():
            self._tell("Waiting for the load to fall…")
            clock.until(lambda: not pane_survey.overloaded(), LOAD_WAIT)

    def _prepared(self, step: RestoreStep) -> RestoreStep:
        assert step.candidate
        if step.action == "skip":
            return step._replace(outcome="skipped")
        pane = step.pane or _new_pane(step.candidate)
        state = "lost" if step.candidate.running else "exited"
        leave_note(pane, step.candidate.run, step.candidate.launch.command, state)
        interruptions.queue(step.candidate.run, step.candidate.unfinished)
        return step._replace(
            pane=pane, address=pane.address, outcome="noted" if step.action == "note" else ""
        )

    def _performed(self, index: int, step: RestoreStep) -> RestoreStep:
        assert step.pane
        if step.candidate is None:
            session = [pane for pane in tmux.panes() if pane.session_id == step.pane.session_id]
            if any(map(shell_prompt.occupant, session)):
                return step._replace(outcome="skipped", reason="something runs in it now")
            tmux.kill_session(step.pane)
            return step._replace(outcome="closed")
        run, line = step.candidate.run, step.candidate.launch.command
        if where := self._census.whereabouts([run], tmux.panes()).get(run.session_id):
            return step._replace(action="skip", outcome="skipped", reason=f"it already runs in {where}")
        if step.action == "type" or not pane_survey.room():
            restore_state.record(self._server, run.session_id, "typed", NO_MEMORY)
            type_command(step.pane, line)
            return step._replace(action="type", outcome="typed", reason=NO_MEMORY)
        progress = f"{self._launches.index(index) + 1} of {len(self._launches)}"
        self._tell(f"Starting {run.name or run.session_id} in {step.address} ({progress})…")
        self._launched[index] = Launched(step.pane, run, line, self._census)
        self._launched[index].wait_until_started(up=self._pace < 0)
        return step


def perform(plan: RestorePlan, pace: float, tell: Tell) -> list[RestoreStep]:
    """The steps, each with what really came of it. Below 0, `pace` follows the machine."""
    server = running_server()
    tide.claim(server)  # so that an unattended restore, ours or tide's, stands down
    with _turn(tell):
        restore = _Restore(restore_plan.refreshed(plan), server, pace, tell)
        restore.run()
    return restore.steps


def at_boot(pace: float, tell: Tell) -> list[RestoreStep] | None:
    """The unattended restore, which recreates and closes nothing. None if this server has had one."""
    if not tide.claim(running_server()):
        return None
    deadline = time.monotonic() + PROMPT_WAIT()
    plan = restore_plan.plan(RestoreChoice(recreate=False))
    # A shell's startup files may run programs of their own, which makes its pane look busy.
    while any(step.action == "skip" and step.pane for step in plan.steps) and time.monotonic() < deadline:
        time.sleep(1)
        plan = restore_plan.refreshed(plan)
    for line in (*plan.basis, *plan.warnings):
        tell(line)
    return perform(plan, pace, tell)


def resumption(terminal: Terminal) -> tuple[Run, ResumeCommand]:
    """The agent that a pane held, and the command that resumes it."""
    if terminal.live or not terminal.session_id or terminal.pane is None:
        what = "already runs an agent" if terminal.live else "has no agent to resume"
        raise Problem(f"{terminal.address} {what}")
    runs = bindings.Bindings().read(capture_paths.bindings_path())
    bound = [run for run in runs if run.session_id == terminal.session_id]
    run = Run(terminal.session_id, 0, 0, agent=terminal.agent, name=terminal.name, cwd=terminal.cwd)
    run = bound[-1] if bound else run._replace(config=terminal.config)
    note, shared = pane_notes.on(terminal.pane), binding_trust.lines_are_shared()
    launch = resume_command.launch(run, shared=shared, seen_mode=mode_witness.seen(run))
    if launch.refusal:
        raise Problem(f"{terminal.name or terminal.session_id} cannot be resumed: {launch.refusal}")
    if note is None or note.session_id != run.session_id or not (note.command and note.command.isprintable()):
        return run, launch
    line = note.command
    if bound and not shared and note.at < run.at:  # tide's note, or an old one, has the first mode and model
        return run, launch
    if not line.startswith("cd "):  # tide's notes leave the folder to chance
        line = f"cd {quote(run.cwd)} && {line}"
    # A note is made from a binding line, perhaps another than the one that we have just judged.
    return run, launch if line == launch.command else ResumeCommand(line, doubt="its note" if shared else "")


def resume(terminal: Terminal, tell: Tell, *, patient: bool = False) -> str:
    """Start the agent that a pane held, and say how it went. `patient` waits for a busy pane."""
    run, launch = resumption(terminal)
    assert terminal.pane
    name, line = run.name or run.session_id, launch.command
    with _turn(tell):
        pane, census = tmux.fresh(terminal.pane), pane_survey.Census()
        if where := census.whereabouts([run], tmux.panes()).get(run.session_id):
            raise Problem(f"{name} already runs in {where}")
        if not patient and (obstacle := pane_survey.obstacle(pane, line, tmux_screen.cursor(pane))):
            raise Problem(obstacle, "Nothing was typed.")
        interruptions.queue(run, interruptions.describe(run))
        if launch.redacted or launch.doubt:
            type_command(pane, line)
            task = "fill in the redacted part" if launch.redacted else f"{DOUBTED} {launch.doubt}"
            return f"Typed in {pane.address}, without Enter: {task}."
        began = time.time()
        try:
            doubt = Launched(pane, run, line, census).verify()
        except Problem as problem:
            restore_state.record(pane.server, run.session_id, "failed", str(problem), began)
            raise Problem(f"{name} did not come back: {problem}") from None
    return f"{name} is back in {pane.address}{f'; {doubt}' if doubt else ''}."
