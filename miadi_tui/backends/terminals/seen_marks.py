"""Which ending of a session's turns the user has yet to see. The rules are pure; only `mark` writes."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, cast, get_args

from miadi_tui.backends.agents import turn_log
from miadi_tui.backends.agents.turn import Outcome, Turn
from miadi_tui.backends.platform import fields
from miadi_tui.backends.terminals.terminal_records import Terminal


class Marks(NamedTuple):
    """What a turn log comes to."""

    ending: Turn = Turn()  # the latest that was for the user, unless they have written since
    seen: bool = False
    began: str = ""  # `prompted`, `woken` or `reported`, until that turn ends
    had_begun: str = ""  # the same, of the turn that ended last
    stopped_at: float = 0  # the log's latest pause or ending, of any kind


def _ended(marks: Marks, event: Mapping[str, object]) -> Marks:
    outcome, at = fields.text(event, "outcome"), fields.number(event, "at")
    after = marks._replace(began="", had_begun=marks.began, stopped_at=at)
    if outcome not in get_args(Outcome):
        return after
    if outcome == "done" and marks.began == "woken":  # an earlier reply still waits; an earlier error is over
        return after if marks.ending.outcome == "done" else after._replace(ending=Turn())
    ending = Turn(cast(Outcome, outcome), fields.text(event, "end"), at, fields.text(event, "words"))
    return after._replace(ending=ending, seen=outcome == "done" and bool(event.get("watched")))


def marks_of(events: Iterable[Mapping[str, object]]) -> Marks:
    """Only the order of the events counts, never their times."""
    marks = Marks()
    for event in events:
        match event.get("event"):
            case "prompted":
                marks = marks._replace(ending=Turn(), began="prompted")
            case "woken" | "reported" as cause:
                marks = marks._replace(began=marks.began or cause)
            case "prolonged":
                marks = marks._replace(began=marks.began or marks.had_begun)
            case "paused":
                marks = marks._replace(stopped_at=fields.number(event, "at"))
            case "ended" if event.get("end") != marks.ending.end:
                marks = _ended(marks, event)
            case "seen" | "unseen" if event.get("end") == marks.ending.end:
                marks = marks._replace(seen=event["event"] == "seen")
    return marks


def news(marks: Marks, turn: Turn, state: str) -> Turn | None:
    """The ending to show. `turn` is from the agent's own files, which know of prompts that no hook saw."""
    ending = marks.ending
    if not ending.outcome or marks.seen or state not in ("idle", "unknown") or turn.prompted_at > ending.at:
        return None
    return ending


def mark(terminals: Iterable[Terminal], seen: bool = True) -> None:
    """It covers the ending that each record shows, and never a later one."""
    for terminal in terminals:
        if terminal.unseen:
            turn_log.seen(terminal.session_id, terminal.turn.end, seen)
