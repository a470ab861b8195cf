"""Sessions that an agent's daemon runs. Each is a job, and a process in a pane may be a viewer of one."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Move(NamedTuple):
    """Where a conversation went when it was sent to the background."""

    at: float
    session_id: str
    name: str
    transcript: str


class Daemon(Protocol):
    """A module with these names will do."""

    def move(self, transcript: str, config: str) -> Move | None:
        """If the conversation in that transcript went on in the background."""

    def running_job(self, session_id: str, config: str) -> str:
        """The job that runs this session now, if one does."""

    def command_line(self, job: str, config: str) -> Sequence[str]:
        """What would run the job's session in the foreground. Its process shows only the daemon's."""

    def attach_arguments(self, job: str) -> list[str]:
        """What follows the program, for a viewer."""

    def stop_arguments(self, job: str) -> list[str]:
        """The same to end it. The daemon takes a signal for a crash."""
