"""What the Terminals screen lists."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from miadi_tui.backends.agents import registry
from miadi_tui.backends.agents.kind import AgentKind, TeamRole
from miadi_tui.backends.agents.turn import Outcome, Turn
from miadi_tui.backends.platform.processes import Process
from miadi_tui.backends.platform.source import Need
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.platform.tmux import Pane

State = Literal["busy", "idle", "waiting", "exited", "lost", "unknown", ""]


class Terminal(NamedTuple):
    """A pane with the agent it holds or held, or an agent that runs or was lost without a pane."""

    id: str
    pane: Pane | None
    address: str
    state: State = ""  # empty for a pane with no agent
    evidence: str = ""
    since: float = 0
    agent: str = ""  # the name of its kind
    session_id: str = ""
    name: str = ""
    cwd: str = ""
    team: str = ""
    episode: str = ""  # the folder's name
    process: Process | None = None
    waiting_for: str = ""
    config: str = ""  # the folder of the agent's own files, if it names one
    transcript: str = ""
    failure: str = ""  # why its last relaunch failed
    unnamed: bool = False  # the agent made `name` up, and will make up another when resumed
    turn: Turn = Turn()
    unseen: Outcome = ""  # how its turn ended, while that is news to the user
    changed: tuple[int, int] | None = None  # lines added and removed in its folder
    branch: str = ""
    asks: str = ""  # the command or question that it waits on, if its kind tells
    job: str = ""  # its name in the daemon, if it runs in the background
    viewer: Process | None = None  # what shows that job in the pane
    role: TeamRole = ""

    @property
    def label(self) -> str:
        """What the user calls it, before a restore and after."""
        if self.state and (self.unnamed or not self.name):
            return os.path.basename(self.cwd) or self.agent
        return self.name or self.agent or (self.pane.command if self.pane else "")

    @property
    def pid(self) -> int | None:
        return self.process.pid if self.process else None

    @property
    def kind(self) -> AgentKind:
        return registry.named(self.agent)

    @property
    def live(self) -> bool:
        return self.process is not None

    @property
    def wants(self) -> str:
        """What it waits for, in a word where we know one."""
        return self.kind.waits.get(self.waiting_for, self.waiting_for)


class HookFailures(NamedTuple):
    """Time, hook and cause of each recent failure, oldest first."""

    failures: Sequence[tuple[float, str, str]]

    @property
    def id(self) -> str:
        return "hook-failures"

    @property
    def problem(self) -> str:
        """Empty if there is none."""
        if not self.failures:
            return ""
        _, hook, cause = self.failures[-1]
        return f"{count(len(self.failures), 'hook failure')}. The latest, {hook}: {cause}"


class Terminals(NamedTuple):
    running: bool  # whether there is a tmux server
    terminals: Sequence[Terminal]  # every pane, then the agents that run without one
    lost: Sequence[Terminal]  # those that a crash left with no pane
    hooks: HookFailures
    needs: Sequence[Need]
    problems: Sequence[str]
