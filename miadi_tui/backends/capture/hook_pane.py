"""The pane of the agent that fired a hook. Asked at every turn, so it is light."""

from __future__ import annotations

import os
import time
from functools import lru_cache

from miadi_tui.backends.agents.claude import session_files
from miadi_tui.backends.agents.claude.own_agent import HookAgent, ancestors
from miadi_tui.backends.platform import attention, child
from miadi_tui.backends.platform.problem import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from miadi_tui.backends.capture.session_folder import SessionFolder

TMUX_SECONDS = 2
_FIELDS = (
    "pid",
    "start_time",
    "pane_id",
    "pane_pid",
    "window_index",
    "pane_index",
    "session_name",
    "session_group",
    "@miadi-team",
)


def _is_agent(program: str) -> bool:
    from miadi_tui.backends.agents import registry

    return program in registry.KINDS


def _is_guest(agent: HookAgent, pane_pid: int) -> bool:
    """Whether it only inherited the pane's variables from another agent."""
    for pid, name, started in ancestors(agent.pid or 0):
        if pid != agent.pid and (
            session_files.own_record(pid, started) is not None or (agent.headless and _is_agent(name))
        ):
            return True
        if pid == pane_pid:
            return False
    return agent.headless  # detached from whatever started it


class HookPane:
    """The agent's pane as tmux has it now. `place` is None outside tmux, and in another agent's pane."""

    def __init__(self, agent: HookAgent, deadline: float, *, with_clients: bool = False) -> None:
        self.watched = False  # whether it is before the user, which only its clients tell
        self._then = (";", "list-clients", "-F", attention.FORMAT) if with_clients else ()
        self.place: dict[str, Any] | None = None
        self.server: dict[str, Any] | None = None
        self.team = ""
        self.gone: Literal["", "pane", "server"] = ""
        self.error: OSError | Problem | None = None
        pane, address = os.environ.get("TMUX_PANE"), os.environ.get("TMUX", "").rsplit(",", 2)
        if pane and len(address) == 3:
            try:
                self._ask(agent, pane, address[0], address[1], deadline)
            except (OSError, Problem) as error:
                self.error = error

    def _ask(self, agent: HookAgent, pane: str, socket: str, server: str, deadline: float) -> None:
        token = os.urandom(4).hex()  # names may hold any separator
        wanted = "".join(f"#{{{field}}}{token}" for field in _FIELDS)
        question = "display-message", "-p", "-t", pane, wanted, *self._then
        ran = child.ask(["tmux", "-u", "-S", socket, *question], seconds=deadline)
        *answer, clients = ran.output.split(token)
        if ran.code or len(answer) != len(_FIELDS) or answer[0] != server:
            self.gone = "server"
            return
        _, started, pane_id, pane_pid, window, position, session, group, team = answer
        if pane_id != pane:
            self.gone = "pane"
            return
        self.team, self.watched = team, pane in attention.panes_among(clients, time.time())
        if not _is_guest(agent, int(pane_pid)):
            self.server = {"pid": int(server), "started": int(started), **({"group": group} if group else {})}
            self.place = {
                "session": session,
                "window": int(window),
                "pane": int(position),
                "pane_id": pane,
                "socket": socket,
            }


@lru_cache(1)
def of_turn(folder: SessionFolder, session_id: str) -> HookPane:
    """Each event opens its `folder` anew, so the steps of one event ask tmux once between them."""
    return HookPane(HookAgent(session_id), TMUX_SECONDS, with_clients=True)
