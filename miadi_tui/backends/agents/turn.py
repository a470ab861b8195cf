"""An agent's latest turn."""

from typing import Literal, NamedTuple

Outcome = Literal["done", "error", "interrupted", ""]  # empty while it runs, and before the first


class Turn(NamedTuple):
    outcome: Outcome = ""
    end: str = ""  # names this ending: no other turn of the session has the same
    at: float = 0  # when it ended
    last_message: str = ""  # the agent's last words, or the error's cause. Not redacted
    unprompted: bool = False  # something other than the user began it, such as a take or a peer
    prompted_at: float = 0  # when the user last wrote
    title: str = ""  # of the session's task
    tool: str = ""  # the call under way
    cut_at: float = 0  # when the user interrupted it, if that was the last thing to happen
    context: int | None = None  # how full it is, in percent
