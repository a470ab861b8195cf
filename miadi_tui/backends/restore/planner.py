"""From the agents of a crash and the panes there are now, to steps. No I/O."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from miadi_tui.backends.agents.bindings import PaneAddress, Run
from miadi_tui.backends.agents.resume_command import ResumeCommand
from miadi_tui.backends.platform.tmux import Pane

StepAction = Literal["relaunch", "type", "note", "skip", "close"]
StepOutcome = Literal["", "relaunched", "typed", "noted", "skipped", "closed", "failed"]
NO_MEMORY = "there is not enough free memory"
REDACTED = "part of its command was redacted"
DOUBTED = "another account may have written"


class Candidate(NamedTuple):
    run: Run
    running: bool  # at the crash; otherwise it had exited
    launch: ResumeCommand
    active: float
    unfinished: str = ""  # what the crash cut off, in words

    @property
    def place(self) -> PaneAddress:
        assert self.run.place
        return self.run.place


class SurveyedPane(NamedTuple):
    pane: Pane
    noted: str = ""  # the session that its note names
    taken: bool = False  # by an agent, or by this very command: waiting will not free it
    obstacle: str = ""  # anything else that forbids typing


class Survey(NamedTuple):
    panes: Sequence[SurveyedPane]
    settled: Mapping[str, str]  # sessions that must not be started, and why
    room: int  # how many more agents memory allows


class RestoreStep(NamedTuple):
    action: StepAction
    address: str
    candidate: Candidate | None = None  # none for a session to close
    pane: Pane | None = None
    create: Literal["", "session", "window", "pane"] = ""
    reason: str = ""
    outcome: StepOutcome = ""
    failure: str = ""

    @property
    def session_id(self) -> str:
        return self.candidate.run.session_id if self.candidate else ""

    @property
    def interrupted(self) -> bool:
        return bool(self.candidate and self.candidate.unfinished)

    @property
    def failed(self) -> bool:
        return self.outcome == "failed"


def _assigned(
    candidates: Sequence[Candidate], surveyed_panes: Sequence[SurveyedPane]
) -> dict[str, SurveyedPane]:
    """A pane for each agent that can have one: by its note, else by its address. The running choose first."""
    free = {surveyed.pane.address: surveyed for surveyed in surveyed_panes if not surveyed.taken}
    found: dict[str, SurveyedPane] = {}
    for running in (True, False):
        wanting = [each for each in candidates if each.running == running]
        noted = {surveyed.noted: address for address, surveyed in free.items()}
        for each in wanting:
            if each.run.session_id in noted:
                found[each.run.session_id] = free.pop(noted[each.run.session_id])
        for each in wanting:
            surveyed = free.get(each.place.address)
            if surveyed and each.run.session_id not in found and (running or not surveyed.noted):
                found[each.run.session_id] = free.pop(each.place.address)
    return found


def _step(
    candidate: Candidate,
    surveyed: SurveyedPane | None,
    sessions: Mapping[str, Sequence[Pane]],
    recreate: bool,
    aside: bool,
    read: bool,
) -> RestoreStep:
    place = candidate.place
    step = RestoreStep(
        "relaunch",
        surveyed.pane.address if surveyed else place.address,
        candidate,
        surveyed and surveyed.pane,
    )
    if not candidate.running:
        if surveyed:
            return step._replace(action="note", reason="it had exited")
        return step._replace(action="skip", reason="it had exited, and its pane is gone or taken")
    if candidate.launch.redacted:
        step = step._replace(action="note", reason=REDACTED)
    elif doubt := candidate.launch.doubt:
        step = step._replace(action="relaunch" if read else "note", reason=f"{DOUBTED} {doubt}")
    if surveyed and (not surveyed.obstacle or step.action == "note"):
        return step
    if surveyed and not aside:
        return step._replace(action="skip", reason=surveyed.obstacle)
    panes = sessions.get((surveyed.pane if surveyed else place).session, ())
    if surveyed or any(pane.address == place.address for pane in panes):
        return step._replace(pane=None, create="window", reason=step.reason or "its pane is in use")
    if panes:
        return step._replace(
            create="pane" if any(pane.window == place.window for pane in panes) else "window"
        )
    if recreate:
        return step._replace(create="session")
    return step._replace(action="skip", reason=f"its tmux session {place.session} is missing")


def plan(
    candidates: Sequence[Candidate],
    survey: Survey,
    *,
    recreate: bool = True,
    aside: bool = False,
    read: bool = False,
) -> list[RestoreStep]:
    """Launches come first: the interrupted, then the oldest. Of two claims to one pane, the earlier wins.

    With `aside`, an agent whose pane is busy gets a new window instead of being left out. With `read`,
    the user reads each command before it runs, so one in doubt may run too.
    """
    unique: dict[str, Candidate] = {}
    for each in candidates:
        unique.setdefault(each.run.session_id, each)
    refused = {name: survey.settled.get(name) or each.launch.refusal for name, each in unique.items()}
    wanted = [each for name, each in unique.items() if not refused[name]]
    assigned = _assigned(wanted, survey.panes)
    sessions: dict[str, list[Pane]] = {}
    for surveyed in survey.panes:
        sessions.setdefault(surveyed.pane.session, []).append(surveyed.pane)
    steps = [
        _step(each, assigned.get(each.run.session_id), sessions, recreate, aside, read) for each in wanted
    ]
    steps += [
        RestoreStep("skip", each.place.address, each, reason=refused[name])
        for name, each in unique.items()
        if refused[name]
    ]
    steps.sort(key=lambda step: (step.interrupted, step.candidate.active if step.candidate else 0))
    launches = [step for step in steps if step.action == "relaunch"]
    short = max(0, len(launches) - max(0, survey.room))  # the interrupted and most recent get the memory
    typed = [step._replace(action="type", reason=NO_MEMORY) for step in launches[:short]]
    others = sorted((step for step in steps if step.action != "relaunch"), key=lambda step: step.action)
    return [*sorted(launches[short:], key=lambda step: not step.interrupted), *typed, *others]


def missing_sessions(steps: Collection[RestoreStep]) -> list[str]:
    return sorted(
        {step.candidate.place.session for step in steps if step.candidate and step.create == "session"}
    )
