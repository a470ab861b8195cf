"""What restore has tried, which agents died before their server, and which the user has dismissed."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import damaged
from miadi_tui.backends.platform.store import Document
from miadi_tui.backends.platform.tmux import Server

Outcome = Literal["launching", "relaunched", "typed", "failed"]
_LATE_LINES = 3  # seconds in which the hooks of a launch that failed may still write
OUTLIVED = 60  # seconds: a server that lasts this long after an agent did not take it down


class Attempt(NamedTuple):
    outcome: Outcome
    reason: str
    server: str
    began: float
    at: float


class RestoreState(NamedTuple):
    attempts: Mapping[str, Attempt] = {}  # the latest of each session
    dismissed: Mapping[str, float] = {}
    servers: Sequence[int] = ()  # start times of those that a restore has run on
    dead: Mapping[str, tuple[float, float]] = {}  # when first and last seen dead under a living server

    def on(self, server: Server | None, session_id: str) -> Attempt | None:
        attempt = self.attempts.get(session_id)
        return attempt if attempt and server and attempt.server == _name(server) else None

    def dismisses(self, session_id: str, last_seen: float) -> bool:
        return self.dismissed.get(session_id, -1) >= last_seen

    def died(self, run: Run) -> bool:
        """Whether it was killed by itself, with no end line, rather than by a crash."""
        first, last = self.dead.get(run.session_id, (0, 0))
        return not run.ending and first >= run.at and last - first >= OUTLIVED

    def failed(self, run: Run) -> bool:
        """Whether the run is only the trace of a relaunch that died."""
        attempt = self.attempts.get(run.session_id)
        if attempt is None or attempt.outcome != "failed" or not attempt.began <= run.began <= attempt.at:
            return False
        return run.at <= attempt.at + _LATE_LINES


def document() -> Document:
    return Document(places.state("restore.json"))


def _name(server: Server) -> str:
    return f"{server.pid}.{server.started}"


def read() -> RestoreState:
    content = document().read()
    try:
        attempts = {name: Attempt(**each) for name, each in content.get("attempts", {}).items()}
        dead = {name: (float(first), float(last)) for name, (first, last) in content.get("dead", {}).items()}
        return RestoreState(
            attempts, dict(content.get("dismissed", {})), list(content.get("servers", [])), dead
        )
    except (TypeError, AttributeError, ValueError):
        raise damaged(document().path) from None


def record(server: Server, session_id: str, outcome: Outcome, reason: str = "", began: float = 0) -> None:
    now = time.time()
    with document().edit() as content:
        attempt = Attempt(outcome, reason, _name(server), began or now, now)
        content.setdefault("attempts", {})[session_id] = attempt._asdict()
        content.setdefault("dismissed", {}).pop(session_id, None)
        content["servers"] = sorted({*content.get("servers", []), server.started})


def witness(runs: Iterable[Run]) -> None:
    """Record which runs of the living server are dead. After a crash, nothing else would tell."""
    known, now = read(), time.time()
    latest = {run.session_id: run for run in runs}.values()  # an earlier run's death is not its session's
    dead = [run for run in latest if run.pid and not (run.ending or known.died(run) or run.process())]
    if dead:
        with document().edit() as content:
            for run in dead:
                first, _ = known.dead.get(run.session_id, (0, 0))
                content.setdefault("dead", {})[run.session_id] = (first if first >= run.at else now, now)


def dismiss(session_ids: Iterable[str]) -> None:
    with document().edit() as content:
        content.setdefault("dismissed", {}).update(dict.fromkeys(session_ids, time.time()))


def undismiss(session_ids: Iterable[str]) -> None:
    with document().edit() as content:
        for session_id in session_ids:
            content.get("dismissed", {}).pop(session_id, None)
