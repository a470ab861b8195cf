"""An agent's row, its preview, and what the keys do to it."""

from miadi_tui.backends.approvals.source import ApprovalsSource
from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.platform import clock, places, tmux_screen
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.terminals import prompting, restore_state
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items import actions, agent_panes, preview
from miadi_tui.items.actions import Action
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import Kind
from miadi_tui.items.preview import Block, Preview, fact, heading, text
from miadi_tui.items.rows import Row, Tone
from miadi_tui.items.terminals import restore_actions, timeline_blocks
from miadi_tui.items.viewer import Viewer

TIMELINE = Action("timeline", "t")
LOOKS: dict[str, tuple[str, Tone]] = {
    "waiting": ("◆", "warn"),
    "lost": ("✗", "bad"),
    "busy": ("●", "info"),
    "idle": ("○", "good"),
    "unknown": ("?", "plain"),
    "exited": ("–", "dim"),
    "": ("·", "dim"),
}


def _name(terminal: Terminal) -> str:
    return terminal.name or terminal.agent or (terminal.pane.command if terminal.pane else "")


def _row(terminal: Terminal) -> Row:
    shape, tone = LOOKS[terminal.state]
    episode = episodes.undated(terminal.episode)
    about = (terminal.team, episode) if terminal.state else (places.shorten(terminal.cwd),)
    words = " · ".join(filter(None, (terminal.wants, _name(terminal), terminal.failure, *about)))
    state = "failed" if terminal.failure else terminal.state or "no agent"
    return Row(shape, state, tone, terminal.address, terminal.since, words)


def _facts(terminal: Terminal) -> list[Block]:
    facts = []
    if terminal.state:
        # Seconds would repaint a still pane for ever.
        age = (
            "" if not terminal.since else age if (age := clock.age(terminal.since))[-1] != "s" else "under 1m"
        )
        state = " · ".join(filter(None, (terminal.waiting_for, age, terminal.evidence)))
        facts.append(fact(terminal.state, state, LOOKS[terminal.state][1]))
    if terminal.failure:
        facts.append(fact("failed", terminal.failure, "bad"))
    if terminal.episode or terminal.team:
        team = f"team {terminal.team}" if terminal.episode and terminal.team else terminal.team
        facts.append(
            fact(
                "episode" if terminal.episode else "team", " · ".join(filter(None, (terminal.episode, team)))
            )
        )
    if not (terminal.episode and terminal.cwd.endswith(terminal.episode)):
        facts.append(fact("folder", places.shorten(terminal.cwd)))
    return facts


def _preview(ui: Viewer, terminal: Terminal) -> Preview:
    blocks = _facts(terminal)
    if terminal.session_id and (ui.options.timeline or terminal.pane is None):
        blocks += [fact("session", terminal.session_id), *timeline_blocks.blocks(terminal)]
    elif terminal.pane:
        try:
            blocks += [heading("pane"), preview.terminal(tmux_screen.capture(terminal.pane))]
        except Problem as problem:
            blocks.append(text(str(problem), "warn"))
    return Preview(f"{terminal.address} · {_name(terminal)}", blocks)


kind = Kind(
    Terminal,
    "terminals",
    row=_row,
    preview=_preview,
    words=lambda terminal: f"{terminal.episode} {terminal.cwd} {terminal.session_id}",
    copy=lambda terminal: terminal.session_id or terminal.address,
    live=True,
)


@kind.action(
    actions.OPEN,
    "jump",
    "Jump to the pane",
    needs="jump",
    unless=lambda each: "" if each.pane else "it has no pane",
)
def jump(ui: Dialogue, terminal: Terminal) -> str | None:
    return agent_panes.jump(ui, terminal)


@kind.action(
    actions.ALLOW,
    "request",
    "Go to what it asks, to allow or answer it",
    needs="go",
    unless=lambda terminal: "" if terminal.state == "waiting" else "this agent is not waiting",
)
def show_request(ui: Dialogue, terminal: Terminal) -> str | None:
    request = next(
        (each for each in ui.source(ApprovalsSource).socket.requests if each.pid == terminal.pid), None
    )
    if request is None:
        raise Problem(
            "this request did not reach the console: it came before the console opened, from a "
            "background subagent, or without the plugin",
            f"{actions.OPEN.key} jumps to its dialog.",
        )
    return None if ui.front.go("now", at=request.id) else f"It is snoozed: {actions.SHOW_ALL.key} shows it."


@kind.action(actions.REPLY, "prompt", "Write to the agent, if it is idle", unless=prompting.unreceptive)
def prompt(ui: Dialogue, terminal: Terminal) -> str:
    with ui.compose(f"agent:{terminal.session_id}", f"To {_name(terminal)} in {terminal.address}") as words:
        agent_panes.send(ui, terminal, words)
    return f"Sent to {_name(terminal)}."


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
    unless=lambda terminal: "" if terminal.pane is None else "this agent has a pane",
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
    return f"Dismissed {agents}. {actions.UNDO.key} undoes it."


@kind.action(
    TIMELINE,
    "timeline",
    "Switch between the pane and the session's timeline, names and tokens",
    unless=lambda terminal: "" if terminal.session_id else "this pane has held no session",
)
def toggle_timeline(ui: Dialogue, terminal: Terminal) -> None:
    ui.options.timeline = not ui.options.timeline
