"""An agent's latest turn, as its own files tell it."""

from typing import Literal, NamedTuple

Outcome = Literal["done", "error", "interrupted", ""]  # empty while it runs, and before the first


class Turn(NamedTuple):
    outcome: Outcome = ""
    end: str = ""  # names this ending: no other turn of the session has the same
    at: float = 0  # when it ended
    last_message: str = ""  # the agent's last words, or the error's cause. Not redacted
    unprompted: bool = False  # something other than the user began it, such as a take or a peer
    title: str = ""  # of the session's task
    tool: str = ""  # the call under way
    model: str = ""
    context: float | None = None  # how full it is, from 0 to 1
