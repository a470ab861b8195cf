"""Sessions that an agent's daemon runs. Each is a job, and a process in a pane may be a viewer of one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from miadi_tui.backends.agents.kind import Session


class Move(NamedTuple):
    """Where a conversation went when it was sent to the background."""

    at: float
    session_id: str
    name: str
    transcript: str


class Daemon(Protocol):
    """A module with these names will do."""

    def moves(self, config: str) -> Mapping[str, Sequence[Move]]:
        """By the id that each conversation had before."""

    def running_job(self, session_id: str, config: str) -> str:
        """The job that runs this session now, if one does."""

    def command_line(self, job: str, config: str) -> Sequence[str]:
        """What would run the job's session in the foreground. Its process shows only the daemon's."""

    def attach_arguments(self, job: str) -> list[str]:
        """What follows the program, for a viewer."""

    def stop_arguments(self, job: str) -> list[str]:
        """The same to end it. The daemon takes a signal for a crash."""


def titled(title: str, sessions: "Iterable[Session]") -> "list[Session]":
    """The jobs on show that a pane's title may mean. A viewer that changes job tells it nowhere else."""
    fitting = [each for each in sessions if each.watched and each.name and title.endswith(each.name)]
    return [each for each in fitting if len(each.name) == max(len(other.name) for other in fitting)]
