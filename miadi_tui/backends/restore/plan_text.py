"""A plan and its outcome in words, the same on the command line and in the console."""

from collections import Counter
from collections.abc import Sequence

from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.restore import planner
from miadi_tui.backends.restore.planner import RestoreStep
from miadi_tui.backends.restore.restore_plan import RestorePlan


def summary(plan: RestorePlan) -> list[str]:
    """The evidence, beside what tmux has brought back."""
    if not plan.steps and not plan.closable:
        return ["Nothing to restore."]
    sessions = sorted({pane.session for pane in plan.panes})
    lines = [f"{basis}." for basis in plan.basis]
    has = f"{count(len(plan.panes), 'pane')} in {', '.join(sessions)}" if sessions else "no pane"
    lines.append(f"tmux now has {has}.")
    if missing := planner.missing_sessions(plan.steps):
        lines.append(f"Missing from tmux: {', '.join(missing)}.")
    if plan.closable:
        lines.append(
            f"Back in tmux, though you had closed them: {', '.join(p.session for p in plan.closable)}."
        )
    return lines


def question(plan: RestorePlan) -> str:
    """The one question, which covers all that the plan does."""
    missing = planner.missing_sessions(plan.steps)
    return "Restore these agents?" + (f" That recreates {', '.join(missing)} in tmux." if missing else "")


def verdict(step: RestoreStep) -> str:
    return step.outcome or step.action


def account(step: RestoreStep) -> str:
    run = step.candidate.run if step.candidate else None
    who = f"{run.name or run.session_id} in {places.shorten(run.cwd)}" if run else ""
    made = f"new {step.create}" if step.create and not step.failed else ""
    why = step.failure or step.reason
    return " · ".join(
        filter(None, (who, "interrupted" * (step.interrupted and step.action != "skip"), made, why))
    )


def tally(steps: Sequence[RestoreStep]) -> str:
    return ", ".join(f"{number} {word}" for word, number in Counter(map(verdict, steps)).items()) + "."
