"""What the kinds of Room have in common: an exchange as blocks, a new prompt, and an agent's pane."""

from collections.abc import Iterable

from miadi_tui.backends.network.message_log import LoggedMessage
from miadi_tui.backends.network.person import Person
from miadi_tui.backends.network.protocol import as_text
from miadi_tui.backends.network.source import RoomSource
from miadi_tui.backends.platform import clock
from miadi_tui.items import agent_panes
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.preview import GAP, Block, fact, heading, text
from miadi_tui.items.rows import Tone
from miadi_tui.items.viewer import Viewer

_STATES: dict[str, tuple[str, str, Tone]] = {
    "complete": ("✓", "answered", "dim"),
    "error": ("✗", "declined", "warn"),
    "timeout": ("✗", "expired", "warn"),
    "forgotten": ("?", "unknown", "dim"),
}


def state(status: str) -> tuple[str, str, Tone]:
    return _STATES.get(status, ("◐", "awaiting", "info"))


def person(ui: Viewer) -> Person:
    return ui.source(RoomSource).person


def exchanges(ui: Viewer, entries: Iterable[LoggedMessage | None]) -> list[Block]:
    you, blocks = person(ui), []
    for message, prompt, *_ in filter(None, entries):
        sender, target = (
            "you" if session == you.profile.session_id else name
            for session, name in (
                (message.sender_session, message.sender_name),
                (message.target_session, message.target_name),
            )
        )
        _, word, tone = state(message.status)
        blocks += [heading(f"{sender} → {target} · {clock.local(message.created_at)}", "info")]
        blocks += [text(prompt) if prompt else text("Another client sent this, and kept its text.", "dim")]
        outcome = {
            "complete": f"{target} answered",
            "error": f"{target} declined: {message.error}",
            "timeout": "It expired with no answer.",
            "forgotten": "The hub dropped it before we learnt how it ended.",
        }.get(message.status, f"Awaiting {target}…")
        blocks += [GAP, text(f"↳ {outcome}", "good" if word == "answered" else tone)]
        blocks += [text(answer)] if (answer := as_text(message.response)) else []
        for response, error in you.log.undelivered(message.msg_id):
            blocks += [GAP, text("↳ Not delivered", "warn"), text(as_text(response) or error)]
    return blocks


def ask(ui: Dialogue, about: str, session_id: str, name: str, conversation: str = "") -> str:
    with ui.compose(about, f"Prompt {name}") as words:
        ui.working(f"Sending to {name}…")
        person(ui).ask(session_id, words, conversation)
    return f"Sent to {name}."


def pane_fact(ui: Viewer, agent_pid: int | None) -> list[Block]:
    agent = agent_panes.of_process(ui, agent_pid) if agent_pid else None
    return [fact("pane", " · ".join(filter(None, (agent.address, agent.name, agent.state))))] if agent else []


def jump_or_read(ui: Dialogue, agent_pid: int | None) -> str | None:
    if agent_pid and (agent := agent_panes.of_process(ui, agent_pid)):
        return agent_panes.jump(ui, agent)
    ui.front.read_on()
    return None
