"""What doctor reports."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from miadi_tui.backends.platform.problem import Problem, explain

State = Literal["ok", "unused", "warning", "broken"]
MARKS: dict[State, str] = {"ok": "✓", "unused": "·", "warning": "!", "broken": "✗"}


class Finding(NamedTuple):
    check: str
    state: State
    evidence: str
    fix: str = ""


def from_error(check: str, error: BaseException, fix: str, state: State = "broken") -> Finding:
    """`fix` serves where the error names none."""
    if isinstance(error, Problem):
        return Finding(check, state, error.cause, error.fix or fix)
    return Finding(check, state, explain(error), fix)


def tally(findings: Sequence[Finding]) -> str:
    words = {"broken": "broken", "warning": "to look at", "ok": "in order", "unused": "not in use"}
    counts = {state: sum(finding.state == state for finding in findings) for state in words}
    return " · ".join(f"{number} {words[state]}" for state, number in counts.items() if number)
