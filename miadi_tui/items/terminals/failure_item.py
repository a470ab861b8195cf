"""The failures that hooks keep from the agent and leave for the user."""

from miadi_tui.backends.platform import clock, hook_failures
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.terminals.terminal_records import HookFailures
from miadi_tui.items import actions
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import Kind
from miadi_tui.items.preview import Preview, heading, text
from miadi_tui.items.rows import Row
from miadi_tui.items.viewer import Viewer


def _row(hooks: HookFailures) -> Row:
    when, _, cause = hooks.failures[-1]
    return Row("✗", "failed", "bad", "hooks", when, cause)


def _preview(ui: Viewer, hooks: HookFailures) -> Preview:
    blocks = [
        text("The agents went on undisturbed, but these events may be missing from the capture.", "dim")
    ]
    for when, where, cause in reversed(hooks.failures):
        blocks += [heading(f"{clock.local(when)} · {where}"), text(cause, "warn")]
    return Preview(count(len(hooks.failures), "hook failure"), blocks)


kind = Kind(HookFailures, "terminals", row=_row, preview=_preview)


@kind.action(actions.DISMISS, "dismiss", "Forget these failures")
def dismiss(ui: Dialogue, hooks: HookFailures) -> str:
    hook_failures.dismiss()
    return f"Dismissed {count(len(hooks.failures), 'hook failure')}."
