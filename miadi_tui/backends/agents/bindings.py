"""The binding lines, folded into runs."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Literal, NamedTuple

from miadi_tui.backends.agents import registry
from miadi_tui.backends.agents.binding_line import ATTACHED, BindingLine
from miadi_tui.backends.agents.binding_log import BindingLog, RunLines
from miadi_tui.backends.agents.kind import AgentKind, Session
from miadi_tui.backends.agents.provider import Provider
from miadi_tui.backends.platform import clock, processes
from miadi_tui.backends.platform.fields import text, whole
from miadi_tui.backends.platform.tmux import Server, session_name

_CLOCK_SLACK = 2  # a process's start time is known to about a second
_JOB_STARTS = 5  # seconds by which a background session may start after its viewer has left

Ending = Literal[
    "",  # no end line
    "exit",  # the user left the agent
    "replaced",  # the same process went on with another session
    "closed",  # its pane was closed
    "hangup",  # a signal, from a closed pane or a dying server
    "crash",  # a signal, and no server answered
    "lost",  # seen dead, with no end line
]
_GONE: dict[str, Ending] = {"pane": "closed", "server": "crash"}


class PaneAddress(NamedTuple):
    socket: str
    session: str
    window: int
    position: int
    pane_id: str
    server_pid: int = 0  # the kit's lines name no server
    server_started: int = 0
    group: str = ""  # the session whose windows this one shares

    @property
    def address(self) -> str:
        return f"{self.session}:{self.window}.{self.position}"


class Run(NamedTuple):
    """One session in one process, from its first line to its last."""

    session_id: str
    began: float
    at: float
    ending: Ending = ""
    place: PaneAddress | None = None
    agent: str = registry.DEFAULT.name
    name: str = ""
    unnamed: bool = False  # the agent made `name` up
    cwd: str = ""  # where it was started
    argv: tuple[str, ...] = ()
    alias: str = ""
    config: str = ""
    team: str = ""
    declared: tuple[tuple[str, str], ...] = ()  # variables that named its team and episode
    provider: Provider = Provider()
    episode: str = ""
    transcript: str = ""
    pid: int = 0
    pid_start: str = ""
    attached: bool = False  # the process only shows a background session, and writes no end line
    # Their numbers in the log, which keep their order when the clock steps back. 0 if it has no line.
    first_line: int = 0
    last_line: int = 0

    @property
    def kind(self) -> AgentKind:
        return registry.named(self.agent)

    @property
    def config_folder(self) -> str:
        """The agent's own folder: as recorded, else as its transcript's path shows."""
        return self.config or self.kind.config_of(self.transcript)

    def on(self, server: Server) -> bool:
        """Whether it ran under this very server."""
        if self.place is None or self.place.socket != server.socket:
            return False
        if self.place.server_started:
            return (self.place.server_pid, self.place.server_started) == (server.pid, server.started)
        return self.began >= server.started

    def process(self) -> processes.Process | None:
        """Its process, if that still runs. One that took its pid later is none."""
        found = None if self.ending or not self.pid else processes.find(self.pid)
        if found is None:
            return None
        if self.pid_start:
            return found if found.started == self.pid_start else None
        return found if 0 < processes.launch(self.pid).at <= self.began + _CLOCK_SLACK else None


def _place(line: BindingLine) -> PaneAddress | None:
    pane, server = line.tmux, line.tmux_server
    if not text(pane, "session"):
        return None
    where = (session_name(text(pane, "session")), whole(pane, "window"), whole(pane, "pane"))
    under = (whole(server, "pid"), whole(server, "started"), session_name(text(server, "group")))
    return PaneAddress(text(pane, "socket"), *where, text(pane, "pane_id"), *under)


def _ending(line: BindingLine) -> Ending:
    if line.event != "session.end":
        return ""
    reason = line.source
    if reason == "other":
        return _GONE.get(line.tmux_gone, "hangup")
    return "replaced" if reason in ("clear", "resume") else "exit"


def _run(line: BindingLine, at: float) -> Run:
    team, env, kind = line.team, line.env, registry.named(line.agent)
    team_id = "" if team.get("id") == "unassigned" else text(team, "id")
    declared = {
        "MIADI_TEAM": team_id if team.get("source") == "declared" else "",
        "MIADI_CHRONICLE_PROD_EPISODE": text(env, "MIADI_CHRONICLE_PROD_EPISODE"),
    }
    return Run(
        line.session_id,
        began=at,
        at=at,
        ending=_ending(line),
        place=_place(line),
        agent=kind.name,
        name=text(line.name, "name"),
        unnamed=text(line.name, "source") == "derived",
        cwd=line.project_dir or line.cwd,
        argv=line.argv,
        alias=line.launch_alias,
        config=kind.config_variable and text(env, kind.config_variable),
        team=team_id,
        declared=tuple(pair for pair in declared.items() if pair[1]),
        provider=Provider(
            tuple((name, text(env, name)) for name in env if name in kind.provider.names), line.withheld
        ),
        episode=text(line.episode, "id"),
        transcript=line.transcript_path,
        pid=line.pid,
        pid_start=line.pid_start,
        attached=line.source == ATTACHED,
    )


def _continued(earlier: Run, later: Run) -> Run:
    """A later line knows more, but one written as the pane dies has lost some facts."""
    merged = Run._make(new or old for old, new in zip(earlier, later, strict=True))
    # A line's `cwd` follows the agent's own `cd`, and a session resumes only where it began.
    merged = merged._replace(provider=earlier.provider if any(earlier.provider) else later.provider)
    return merged._replace(began=earlier.began, first_line=earlier.first_line, cwd=earlier.cwd or later.cwd)


def _folded(lines: RunLines) -> Run | None:
    runs = [
        _run(line, at)._replace(first_line=number, last_line=number)
        for number, stored in lines.lines
        if (at := clock.parse((line := BindingLine.read(stored)).at)) is not None
    ]
    return reduce(_continued, runs) if runs else None


def _followed(runs: Sequence[Run]) -> tuple[Run, ...]:
    """A pane's run goes on as the background session that its conversation became, in place of that one's."""
    paneless = sorted(run.began for run in runs if not run.place)
    found, taken = [], {run.session_id for run in runs if run.attached}
    for run in runs:
        until = run.at + _JOB_STARTS if run.ending else float("inf")
        # Its transcript is opened only if a session began without a pane while it ran.
        if (
            run.place
            and bisect(paneless, run.began) < bisect(paneless, until)
            and (daemon := run.kind.daemon)
        ):
            move = daemon.move(run.transcript, run.config_folder)
            if move and run.began <= move.at <= until:
                taken.add(move.session_id)
                run = run._replace(session_id=move.session_id, transcript=move.transcript)
                run = run._replace(name=move.name, unnamed=False) if move.name else run
        found.append(run)
    return tuple(run for run in found if run.place or run.session_id not in taken)


class Bindings:
    """Every agent that runs, may be owed a restore or was its pane's last. With `complete`, all others."""

    def __init__(self, *, complete: bool = False, following: bool = True) -> None:
        self._log, self._following = BindingLog(complete), following
        self._known: dict[RunLines, Run | None] = {}
        self._runs: tuple[Run, ...] = ()

    def read(self, path: str) -> tuple[Run, ...]:
        """In the order of their first lines. The same object while the file stands still."""
        if self._log.catch_up(path):
            self._known = {lines: self._current(lines) for lines in self._log.runs}
            runs = tuple(filter(None, self._known.values()))
            self._runs = _followed(runs) if self._following else runs
        return self._runs

    def _current(self, lines: RunLines) -> Run | None:
        known = self._known.get(lines)
        return known if known and known.last_line == lines.lines[-1][0] else _folded(lines)


def config_folders(runs: Iterable[Run] = ()) -> set[tuple[str, str]]:
    """Where to look for sessions, by kind: each kind's folder here, and those that the runs name."""
    found = {(kind.name, kind.config()) for kind in registry.KINDS.values()}
    return found | {(run.agent, config) for run in runs if (config := run.config_folder)}


def sessions_in(folders: Iterable[tuple[str, str]]) -> list[Session]:
    return [session for agent, config in folders for session in registry.named(agent).sessions(config)]
