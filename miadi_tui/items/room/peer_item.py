"""A peer in the room."""

from miadi_tui.backends.network.room_records import Member, draft_to
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.items import actions
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import Kind
from miadi_tui.items.preview import GAP, Preview, fact, text
from miadi_tui.items.room import exchanges
from miadi_tui.items.rows import Row, Tone
from miadi_tui.items.viewer import Viewer

FULL_CONTEXT = 85


def _presence(member: Member) -> tuple[str, str, Tone, str]:
    """Shape, word, tone and meaning. A heartbeat only shows that a process is alive."""
    if member.card.status != "online":
        return "◌", "stale", "dim", "its heartbeats have stopped"
    if member.listener and member.listener.kind == "serve":
        return "◆", "serving", "good", "mpn serve answers, and nobody reads it"
    if member.listener:
        return "◆", "listening", "good", "a prompt wakes its session"
    if member.local:
        return "◇", "online", "plain", "no inbox is waiting, so a prompt stays until it looks"
    return "◇", "online", "plain", "only its own account can tell if anyone reads its inbox"


def _row(member: Member) -> Row:
    card = member.card
    return Row(
        *_presence(member)[:3], card.name, None, f"{card.context_used_pct:>2}% {card.purpose or card.model}"
    )


def _preview(ui: Viewer, member: Member) -> Preview:
    card, (_, word, tone, meaning) = member.card, _presence(member)
    blocks = [
        fact("status", f"{word}: {meaning}", tone),
        fact("model", " · ".join(filter(None, (card.model, card.provider)))),
        fact(
            "context",
            f"{card.context_used_pct}% used",
            "warn" if card.context_used_pct >= FULL_CONTEXT else "plain",
        ),
        *exchanges.pane_fact(ui, member.agent_pid),
        *([fact("folder", card.cwd)] if card.cwd else []),
        fact("joined", f"{clock.age(card.registered_at)} ago, as {card.session_id}", "dim"),
        *([GAP, text(card.purpose)] if card.purpose else []),
    ]
    log = exchanges.person(ui).log
    return Preview(card.name, blocks + exchanges.exchanges(ui, (log.find(name) for name, _ in member.latest)))


kind = Kind(
    Member,
    "room",
    row=_row,
    preview=_preview,
    words=lambda member: f"{member.card.model} {member.card.purpose} {member.card.cwd}",
    copy=lambda member: member.card.name,
)


@kind.batch(actions.REPLY, "prompt", "Prompt this peer, or all those selected")
def prompt(ui: Dialogue, members: list[Member]) -> str:
    names = ", ".join(member.card.name for member in members)
    if len(members) == 1:
        return exchanges.ask(ui, draft_to(members), members[0].card.session_id, names)
    with ui.compose(draft_to(members), f"Prompt {names}") as words:
        ui.working(f"Sending to {names}…")
        failed = exchanges.person(ui).ask_each(members, words)
    if failed:
        reached = ", ".join(member.card.name for member in members if member.card.name not in failed)
        missed = "; ".join(f"{name} ({problem.cause})" for name, problem in failed.items())
        raise Problem(f"Sent to {reached or 'nobody'}, but not to {missed}", "Each of those keeps the draft.")
    return f"Sent to {names}."


@kind.action(
    actions.OPEN,
    "open",
    "Jump to this peer's pane if it has one here, or else read on",
    needs="jump",
    footer=False,
)
def open_peer(ui: Dialogue, member: Member) -> str | None:
    return exchanges.jump_or_read(ui, member.agent_pid)
