"""What the keys do to an agent."""

from miadi_tui.backends.approvals.source import ApprovalsSource
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.terminals import restore_state
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items import actions, agent_panes
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.terminals import queued_item, restore_actions
from miadi_tui.items.terminals.agent_item import kind


@kind.action(
    actions.OPEN,
    "jump",
    "Jump to the pane, or open a background session in one",
    needs="jump",
    unless=agent_panes.unreachable,
)
def jump(ui: Dialogue, terminal: Terminal) -> str | None:
    return agent_panes.jump(ui, terminal)


def _no_request(terminal: Terminal) -> str:
    if terminal.state != "waiting":
        return "this agent is not waiting"
    elsewhere = f"{terminal.kind.title} takes its answer in its pane, and {actions.OPEN.key} jumps there"
    return "" if terminal.kind.hands_over_requests else elsewhere


@kind.action(
    actions.ALLOW,
    "request",
    "Go to what it asks, to allow or answer it",
    needs="go",
    unless=_no_request,
)
def show_request(ui: Dialogue, terminal: Terminal) -> str | None:
    request = next((each for each in ui.source(ApprovalsSource).requests if each.pid == terminal.pid), None)
    if request is None:
        raise Problem(
            "this request did not reach the console: it came from a background subagent, "
            "or without the plugin",
            f"{actions.OPEN.key} jumps to its dialog.",
        )
    return None if ui.front.go("now", at=request.id) else f"It is snoozed: {actions.SHOW_ALL.key} shows it."


@kind.batch(
    actions.REPLY, "reply", "Write to the agent: now, or once it is idle", unless=agent_panes.unwritable
)
def prompt(ui: Dialogue, terminals: list[Terminal]) -> str:
    return agent_panes.compose(ui, terminals)


kind.action(actions.EDIT, "queue", "Edit a prompt that is queued for it", footer=False)(queued_item.edit_for)


def _not_resumable(terminal: Terminal) -> str:
    return (
        "it is running" if terminal.live else "" if terminal.session_id else "this pane has held no session"
    )


@kind.batch(actions.RETRY, "resume", "Start this agent again, or those selected", unless=_not_resumable)
def resume(ui: Dialogue, terminals: list[Terminal]) -> str | None:
    return restore_actions.resume(ui, terminals)


def _not_lost(terminal: Terminal) -> str:
    return "" if terminal.state == "lost" else "only a lost agent can be dismissed"


@kind.action(
    restore_actions.RESTORE,
    "restore all",
    "Plan how to bring back the agents of the last crash",
    unless=lambda each: "this agent has a pane" if each.pane else "it is running" if each.live else "",
)
def restore_all(ui: Dialogue, terminal: Terminal) -> str | None:
    return restore_actions.restore_last(ui)


@kind.batch(actions.DISMISS, "dismiss", "Stop asking about a lost agent", unless=_not_lost)
def dismiss(ui: Dialogue, terminals: list[Terminal]) -> str:
    sessions, agents = [terminal.session_id for terminal in terminals], count(len(terminals), "lost agent")

    def undo() -> str:
        restore_state.undismiss(sessions)
        return f"Asking again about {agents}."

    restore_state.dismiss(sessions)
    ui.undoable("terminals", undo)
    return actions.hinted(f"Dismissed {agents}.", f"{actions.UNDO.key} undoes it.")
