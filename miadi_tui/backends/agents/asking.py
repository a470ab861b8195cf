"""What an agent asks of the user, and the answer, in terms that fit any kind of agent."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Protocol


class Question(NamedTuple):
    text: str
    options: tuple[tuple[str, str], ...]  # label and description
    several: bool


class Edit(NamedTuple):
    path: str
    old: str | None  # None if `new` is the whole file
    new: str
    everywhere: bool = False


class Asked(NamedTuple):
    """Every part of the tool's input is in `edit`, `plan`, `questions` or `details`."""

    tool: str
    subject: str  # what a row says of it: the command, the file, a plan's first line
    details: Mapping[str, Any] = {}
    command: str = ""
    edit: Edit | None = None
    plan: str = ""
    questions: tuple[Question, ...] = ()
    lasting: tuple[str, ...] = ()  # in sentences, what a lasting allow would change; empty if none is offered
    subagent: str = ""
    auto_choice: str = ""  # a pattern that its dialog matches if it offers a mode that decides for the user

    @property
    def form(self) -> Literal["question", "permission"]:
        return "question" if self.questions else "permission"


class Answer(NamedTuple):
    verdict: Literal["allow", "always", "auto", "deny", "stop"]  # `stop` denies, and ends the turn
    message: str = ""  # with a denial
    choices: Mapping[str, str] = {}  # by the text of their question


class PaneDialog(Protocol):
    """The same request in the agent's pane, where the user may answer first."""

    def watched(self) -> list[str]:
        """The paths that change when it opens or closes."""

    def closed(self, attended: bool) -> bool:
        """Whether to withdraw the request. `attended` if a console lists it."""

    def patience(self) -> float | None:
        """Seconds after which to ask `closed` again, though nothing has changed."""
