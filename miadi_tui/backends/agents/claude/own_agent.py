"""The agent that fired this hook: its process, its name and its pane. Asked at every turn, so it is light."""

from __future__ import annotations

import os

from miadi_tui.backends.agents.claude import session_files
from miadi_tui.backends.platform import procfs, spawn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_SEARCHED = 8  # ancestors
_AGENTS = ("claude", "codex", "hermes", "pi")
_FIELDS = (
    "pid",
    "start_time",
    "pane_id",
    "pane_pid",
    "window_index",
    "pane_index",
    "session_name",
    "@miadi-team",
)


def _ancestors(pid: int) -> Iterator[tuple[int, str, str]]:
    """Id, name and start time of a process and those above it."""
    while pid > 0 and (facts := procfs.facts(pid)):
        yield pid, facts[0], facts[2]
        pid = facts[1]


def _registered(pid: int, started: str) -> dict[str, Any] | None:
    """Its session file, unless a killed process with the same id left that behind."""
    record = session_files.session_record(pid)
    claimed = str(record.get("procStart", "")) if record else ""
    return None if claimed.isdigit() and started.isdigit() and claimed != started else record


def _search(session_id: str) -> int | None:
    named = None
    for _, (pid, name, started) in zip(range(_SEARCHED), _ancestors(os.getppid()), strict=False):
        if (record := _registered(pid, started)) is not None:
            if record.get("sessionId", session_id) == session_id:
                return pid
            if named:  # this is the agent that ours is nested in
                break
        if name == "claude":
            named = named or pid
    return named


class HookAgent:
    def __init__(self, session_id: str) -> None:
        given = os.environ.get("CLAUDE_PID", "")
        self.pid = int(given) if given.isdecimal() else _search(session_id)
        facts = procfs.facts(self.pid) if self.pid else None
        self.started = facts[2] if facts else ""
        self.record = _registered(self.pid, self.started) if self.pid else None
        self.argv = [word for word in procfs.argv(self.pid) if word] if self.pid else []
        entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT") or (self.record or {}).get("entrypoint")
        self.headless = (
            str(entrypoint).startswith("sdk") if entrypoint else bool({"-p", "--print"} & {*self.argv})
        )

    def name(self) -> dict[str, Any] | None:
        if self.record is None:
            return None
        return {
            "name": self.record.get("name") or "",
            "source": self.record.get("nameSource") or "",
            "since": self.record.get("nameSince"),
            "former": self.record.get("formerNames") or [],
        }

    def is_guest_of(self, pane_pid: int) -> bool:
        """Whether it only inherited the pane's variables from another agent."""
        if not self.pid:
            return self.headless
        for pid, name, started in _ancestors(self.pid):
            if pid != self.pid and (
                _registered(pid, started) is not None or (self.headless and name in _AGENTS)
            ):
                return True
            if pid == pane_pid:
                return False
        return self.headless  # detached from whatever started it


class HookPane:
    """The agent's pane as tmux has it now. `place` is None outside tmux, and in another agent's pane."""

    def __init__(self, agent: HookAgent, deadline: float) -> None:
        self.place: dict[str, Any] | None = None
        self.server: dict[str, int] | None = None
        self.team = ""
        self.gone = ""  # `pane` or `server`
        self.error: OSError | None = None
        pane, address = os.environ.get("TMUX_PANE"), os.environ.get("TMUX", "").rsplit(",", 2)
        if pane and len(address) == 3:
            try:
                self._ask(agent, pane, address[0], address[1], deadline)
            except OSError as error:
                self.error = error

    def _ask(self, agent: HookAgent, pane: str, socket: str, server: str, deadline: float) -> None:
        token = os.urandom(4).hex()  # names may hold any separator
        wanted = "".join(f"#{{{field}}}{token}" for field in _FIELDS)
        code, printed = spawn.output(
            ["tmux", "-u", "-S", socket, "display-message", "-p", "-t", pane, wanted], deadline
        )
        answer = printed.decode(errors="replace").split(token)[:-1]
        if code or len(answer) != len(_FIELDS) or answer[0] != server:
            self.gone = "server"
            return
        _, started, pane_id, pane_pid, window, position, session, team = answer
        if pane_id != pane:
            self.gone = "pane"
            return
        self.team = team
        if not agent.is_guest_of(int(pane_pid)):
            self.server = {"pid": int(server), "started": int(started)}
            self.place = {
                "session": session,
                "window": int(window),
                "pane": int(position),
                "pane_id": pane,
                "socket": socket,
            }
