"""From the agents of a crash and the panes there are now, to steps. No I/O."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from miadi_tui.backends.agents.bindings import Place, Run
from miadi_tui.backends.agents.resume_command import Launch
from miadi_tui.backends.platform.tmux import Pane

Action = Literal["relaunch", "type", "note", "skip", "close"]
NO_MEMORY = "there is not enough free memory"
REDACTED = "part of its command was redacted"
DOUBTED = "another account may have written"


class Candidate(NamedTuple):
    run: Run
    running: bool  # at the crash; otherwise it had exited
    launch: Launch
    active: float

    @property
    def place(self) -> Place:
        assert self.run.place
        return self.run.place


class Seat(NamedTuple):
    pane: Pane
    noted: str = ""  # the session that its note names
    taken: bool = False  # by an agent, or by this very command: waiting will not free it
    obstacle: str = ""  # anything else that forbids typing


class Host(NamedTuple):
    seats: Sequence[Seat]
    settled: Mapping[str, str]  # sessions that must not be started, and why
    room: int  # how many more agents memory allows


class Step(NamedTuple):
    action: Action
    address: str
    candidate: Candidate | None = None  # none for a session to close
    pane: Pane | None = None
    create: Literal["", "session", "window", "pane"] = ""
    reason: str = ""
    outcome: str = ""

    @property
    def session_id(self) -> str:
        return self.candidate.run.session_id if self.candidate else ""

    @property
    def failed(self) -> bool:
        return self.outcome.startswith("failed")


def _seated(candidates: Sequence[Candidate], seats: Sequence[Seat]) -> dict[str, Seat]:
    """A pane for each agent that can have one: by its note, else by its address. The running choose first."""
    free = {seat.pane.address: seat for seat in seats if not seat.taken}
    found: dict[str, Seat] = {}
    for running in (True, False):
        wanting = [each for each in candidates if each.running == running]
        noted = {seat.noted: address for address, seat in free.items()}
        for each in wanting:
            if each.run.session_id in noted:
                found[each.run.session_id] = free.pop(noted[each.run.session_id])
        for each in wanting:
            seat = free.get(each.place.address)
            if seat and each.run.session_id not in found and (running or not seat.noted):
                found[each.run.session_id] = free.pop(each.place.address)
    return found


def _step(
    candidate: Candidate,
    seat: Seat | None,
    sessions: Mapping[str, Sequence[Pane]],
    recreate: bool,
    aside: bool,
    read: bool,
) -> Step:
    place = candidate.place
    step = Step("relaunch", seat.pane.address if seat else place.address, candidate, seat and seat.pane)
    if not candidate.running:
        if seat:
            return step._replace(action="note", reason="it had exited")
        return step._replace(action="skip", reason="it had exited, and its pane is gone or taken")
    if candidate.launch.redacted:
        step = step._replace(action="note", reason=REDACTED)
    elif doubt := candidate.launch.doubt:
        step = step._replace(action="relaunch" if read else "note", reason=f"{DOUBTED} {doubt}")
    if seat and (not seat.obstacle or step.action == "note"):
        return step
    if seat and not aside:
        return step._replace(action="skip", reason=seat.obstacle)
    panes = sessions.get((seat.pane if seat else place).session, ())
    if seat or any(pane.address == place.address for pane in panes):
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
    host: Host,
    *,
    recreate: bool = True,
    aside: bool = False,
    read: bool = False,
) -> list[Step]:
    """Launches come first, oldest first. Of two claims to one pane, the earlier candidate's wins.

    With `aside`, an agent whose pane is busy gets a new window instead of being left out. With `read`,
    the person reads each command before it runs, so one in doubt may run too.
    """
    unique: dict[str, Candidate] = {}
    for each in candidates:
        unique.setdefault(each.run.session_id, each)
    refused = {name: host.settled.get(name) or each.launch.refusal for name, each in unique.items()}
    wanted = [each for name, each in unique.items() if not refused[name]]
    seated = _seated(wanted, host.seats)
    sessions: dict[str, list[Pane]] = {}
    for seat in host.seats:
        sessions.setdefault(seat.pane.session, []).append(seat.pane)
    steps = [_step(each, seated.get(each.run.session_id), sessions, recreate, aside, read) for each in wanted]
    steps += [
        Step("skip", each.place.address, each, reason=refused[name])
        for name, each in unique.items()
        if refused[name]
    ]
    steps.sort(key=lambda step: step.candidate.active if step.candidate else 0)
    launches = [step for step in steps if step.action == "relaunch"]
    short = max(0, len(launches) - max(0, host.room))  # the most recently active get the memory
    typed = [step._replace(action="type", reason=NO_MEMORY) for step in launches[:short]]
    others = sorted((step for step in steps if step.action != "relaunch"), key=lambda step: step.action)
    return [*launches[short:], *typed, *others]


def missing_sessions(steps: Collection[Step]) -> list[str]:
    return sorted(
        {step.candidate.place.session for step in steps if step.candidate and step.create == "session"}
    )
