"""The binding lines, folded into runs."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from miadi_tui.backends.agents import registry
from miadi_tui.backends.agents.binding_line import BindingLine
from miadi_tui.backends.agents.kind import AgentKind, Session
from miadi_tui.backends.platform import clock, files, jsonl, processes
from miadi_tui.backends.platform.fields import part, text, whole
from miadi_tui.backends.platform.tmux import Server

RECENT = 4 * files.MIB
HISTORY = 64 * files.MIB
_CHUNK = 256 * 1024
_CLOCK_SLACK = 2  # a process's start time is known to about a second

Ending = Literal[
    "",  # no end line
    "exit",  # the person left the agent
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
    episode: str = ""
    transcript: str = ""
    pid: int = 0
    pid_start: str = ""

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
    where = (text(pane, "session"), whole(pane, "window"), whole(pane, "pane"), text(pane, "pane_id"))
    return PaneAddress(text(pane, "socket"), *where, whole(server, "pid"), whole(server, "started"))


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
        episode=text(line.episode, "id"),
        transcript=line.transcript_path,
        pid=line.pid,
        pid_start=line.pid_start,
    )


def _continued(earlier: Run, later: Run) -> Run:
    """A later line knows more, but one written as the pane dies has lost some facts."""
    merged = Run._make(new or old for old, new in zip(earlier, later, strict=True))
    # A line's `cwd` follows the agent's own `cd`, and a session resumes only where it began.
    return merged._replace(began=earlier.began, cwd=earlier.cwd or later.cwd)


class Bindings:
    """Reads the last `most` bytes of the file once, and after that only what is added."""

    def __init__(self, most: int = RECENT) -> None:
        self._most = most
        self._stamp: tuple[int, int, int] | None = None
        self._offset = 0
        self._sessions: dict[str, list[Run]] = {}
        self._runs: tuple[Run, ...] = ()

    def read(self, path: str) -> tuple[Run, ...]:
        """Every run, in the order they began. The same object while the file stands still."""
        stamp, known = files.stamp(path), self._stamp
        if stamp == known:
            return self._runs
        if not stamp or not known or stamp[0] != known[0] or stamp[1] <= known[1]:
            self._sessions, self._offset = {}, max(0, stamp[1] - self._most) if stamp else 0
        while stamp:
            lines, offset = jsonl.follow(path, self._offset, _CHUNK)
            if offset == self._offset:
                break
            self._offset = offset
            for line in lines:
                self._add(BindingLine.read(line))
        self._stamp = stamp
        self._runs = self._ordered()
        return self._runs

    def holders(self, path: str) -> tuple[Run, ...]:
        """For one quick look: only sessions that have not ended, or were the last in some pane."""
        lines = jsonl.read(path, last=self._most)
        last_in_pane, last_event = {}, {}
        for line in lines:
            session, pane = text(line, "session_id"), part(line, "tmux")
            last_event[session] = line.get("event")
            last_in_pane[text(pane, "socket"), text(pane, "pane_id") or str(pane)] = session
        wanted = {name for name, event in last_event.items() if event != "session.end"}
        wanted.update(last_in_pane.values())
        for line in lines:
            if text(line, "session_id") in wanted:
                self._add(BindingLine.read(line))
        return self._ordered()

    def _ordered(self) -> tuple[Run, ...]:
        return tuple(
            sorted((run for runs in self._sessions.values() for run in runs), key=lambda run: run.began)
        )

    def _add(self, line: BindingLine) -> None:
        at = clock.parse(line.at)
        if at is None or not line.session_id or line.headless:
            return
        run = _run(line, at)
        if run.kind.is_headless(run.argv):
            return
        runs = self._sessions.setdefault(run.session_id, [])
        if line.event != "session.start" or line.source == "compact":
            for index in reversed(range(len(runs))):
                if not run.pid or runs[index].pid in (0, run.pid):
                    runs[index] = _continued(runs[index], run)
                    return
        runs.append(run)


def config_folders(runs: Iterable[Run] = ()) -> set[tuple[str, str]]:
    """Where to look for sessions, by kind: each kind's folder here, and those that the runs name."""
    found = {(kind.name, kind.config()) for kind in registry.KINDS.values()}
    return found | {(run.agent, config) for run in runs if (config := run.config_folder)}


def sessions_in(folders: Iterable[tuple[str, str]]) -> list[Session]:
    return [session for agent, config in folders for session in registry.named(agent).sessions(config)]
