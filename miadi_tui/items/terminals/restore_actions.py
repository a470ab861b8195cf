"""Restore in the console: the plan first, then the launches, then what came of them."""

from collections.abc import Sequence

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.restore import plan_text, relaunch, restore_plan
from miadi_tui.backends.restore.restore_plan import RestoreChoice, RestorePlan
from miadi_tui.backends.terminals.settings import PACE
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items import actions
from miadi_tui.items.actions import Action
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.preview import GAP, Block, fact, text
from miadi_tui.items.rows import Row, Tone

RESTORE, RESTORE_EARLIER = Action("restore", "b"), Action("restore_earlier", "B")
_TONES: dict[str, Tone] = {
    "relaunch": "good",
    "type": "warn",
    "note": "plain",
    "skip": "dim",
    "close": "warn",
}


def _blocks(plan: RestorePlan) -> list[Block]:
    blocks = [*(text(warning, "warn") for warning in plan.warnings), *map(text, plan_text.summary(plan)), GAP]
    for step in plan.steps:
        blocks.append(fact(step.action, f"{step.address} · {plan_text.account(step)}", _TONES[step.action]))
        if step.candidate and step.action != "skip":
            launch = step.candidate.launch
            blocks.append(
                fact("check", launch.command, "warn") if launch.doubt else fact("", launch.command, "dim")
            )
    if plan.closable:
        blocks += [GAP, text("To close those again: miadi-console terminals restore --close", "dim")]
    return blocks


def _restore(ui: Dialogue, choice: RestoreChoice) -> str | None:
    plan = restore_plan.plan(choice._replace(read=True))
    if all(step.action == "skip" for step in plan.steps):
        if not (plan.steps or plan.warnings or plan.closable):
            return "Nothing to restore."
        ui.page("Nothing to restore", _blocks(plan))
        return None
    relaunch.running_server()
    ui.confirm(plan_text.question(plan), _blocks(plan), "restore")
    ui.working("Restoring…")
    steps = relaunch.perform(plan, PACE(), ui.working)
    if failed := [step for step in steps if step.failed]:
        reasons = "\n".join(f"{step.address} · {plan_text.account(step)}" for step in failed)
        tally = actions.hinted(plan_text.tally(steps), f"{actions.RETRY.key} retries a failed agent.")
        raise Problem(f"{tally}\n{reasons}")
    return plan_text.tally(steps)


def restore_last(ui: Dialogue) -> str | None:
    ui.working("Reading the evidence…")
    return _restore(ui, RestoreChoice())


def restore_earlier(ui: Dialogue) -> str | None:
    ui.working("Reading the evidence…")
    _, found, warnings = restore_plan.history()
    if not found:
        raise Problem(" ".join(["No crash is on record.", *warnings]))
    options = [
        (Row("", str(number), "accent", "", crash.at, restore_plan.describe(crash)), number)
        for number, crash in enumerate(found, 1)
    ]
    return _restore(ui, restore_plan.RestoreChoice(crash=ui.choose("Restore from", options)))


def resume(ui: Dialogue, terminals: Sequence[Terminal]) -> str | None:
    if terminals[1:] or terminals[0].pane is None:
        return _restore(ui, restore_plan.RestoreChoice(only=[terminal.session_id for terminal in terminals]))
    ui.working(f"Resuming {terminals[0].name or terminals[0].address}…")
    return relaunch.resume(terminals[0], ui.working)
