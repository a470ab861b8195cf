"""The binding lines, folded into runs. Anyone may have written a line, so every field is checked."""

import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from miadi_tui.backends.platform import clock, files, jsonl, processes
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
    agent: str = "claude"
    name: str = ""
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


def text(record: Mapping[str, Any], key: str) -> str:
    return value if isinstance(value := record.get(key), str) else ""


def number(record: Mapping[str, Any], key: str) -> int:
    return value if isinstance(value := record.get(key), int) and 0 <= value < 2**53 else 0


def part(record: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    return value if isinstance(value := record.get(key), dict) else {}


def words(record: Mapping[str, Any], key: str) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value := record.get(key), list) else ()


def _place(line: Mapping[str, Any]) -> PaneAddress | None:
    pane, server = part(line, "tmux"), part(line, "tmux_server")
    if not text(pane, "session"):
        return None
    where = (text(pane, "session"), number(pane, "window"), number(pane, "pane"), text(pane, "pane_id"))
    return PaneAddress(text(pane, "socket"), *where, number(server, "pid"), number(server, "started"))


def _ending(line: Mapping[str, Any]) -> Ending:
    if line.get("event") != "session.end":
        return ""
    reason = text(line, "source")
    if reason == "other":
        return _GONE.get(text(line, "tmux_gone"), "hangup")
    return "replaced" if reason in ("clear", "resume") else "exit"


def _run(line: Mapping[str, Any], at: float) -> Run:
    team, env = part(line, "team"), part(line, "env")
    team_id = "" if team.get("id") == "unassigned" else text(team, "id")
    declared = {
        "MIADI_TEAM": team_id if team.get("source") == "declared" else "",
        "MIADI_CHRONICLE_PROD_EPISODE": text(env, "MIADI_CHRONICLE_PROD_EPISODE"),
    }
    return Run(
        text(line, "session_id"),
        began=at,
        at=at,
        ending=_ending(line),
        place=_place(line),
        agent=text(line, "agent") or "claude",
        name=text(part(line, "name"), "name"),
        cwd=text(line, "project_dir") or text(line, "cwd"),
        argv=words(line, "argv"),
        alias=text(line, "launch_alias"),
        config=text(env, "CLAUDE_CONFIG_DIR"),
        team=team_id,
        declared=tuple(pair for pair in declared.items() if pair[1]),
        episode=text(part(line, "episode"), "id"),
        transcript=text(line, "transcript_path"),
        pid=number(line, "pid"),
        pid_start=text(line, "pid_start"),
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
                self._add(line)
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
                self._add(line)
        return self._ordered()

    def _ordered(self) -> tuple[Run, ...]:
        return tuple(
            sorted((run for runs in self._sessions.values() for run in runs), key=lambda run: run.began)
        )

    def _add(self, line: Mapping[str, Any]) -> None:
        at = clock.parse(line.get("at"))
        if at is None or not text(line, "session_id") or line.get("headless") is True:
            return
        run = _run(line, at)
        if run.agent == "claude" and not {"-p", "--print"}.isdisjoint(run.argv):
            return
        runs = self._sessions.setdefault(run.session_id, [])
        if line.get("event") != "session.start" or line.get("source") == "compact":
            for index in reversed(range(len(runs))):
                if not run.pid or runs[index].pid in (0, run.pid):
                    runs[index] = _continued(runs[index], run)
                    return
        runs.append(run)


def config_of(run: Run) -> str:
    """Claude Code's folder for this run: as recorded, else as its transcript's path shows."""
    projects = os.path.dirname(os.path.dirname(run.transcript))
    return run.config or (os.path.dirname(projects) if os.path.basename(projects) == "projects" else "")
