"""A prompt in the inbox, and the draft that is left when one closes first."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from miadi_tui.backends.network import exchange
from miadi_tui.backends.network.protocol import Json, as_text
from miadi_tui.backends.network.room_records import IncomingPrompt, Stranded
from miadi_tui.backends.platform import clock, drafts
from miadi_tui.items import actions
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import Kind
from miadi_tui.items.preview import GAP, Preview, fact, heading, text
from miadi_tui.items.room import exchanges
from miadi_tui.items.rows import Row
from miadi_tui.items.viewer import Viewer

EARLIER_EXCHANGES = 4


def _parties(asked: IncomingPrompt) -> str:
    return f"{asked.message.sender_name} → {'you' if asked.to_person else asked.message.target_name}"


def _row(asked: IncomingPrompt) -> Row:
    label = asked.message.sender_name if asked.to_person else _parties(asked)
    if asked.holder:
        return Row("◐", "claimed", "info", label, asked.message.expires_at, asked.text)
    shape, word = ("✎", "drafted") if asked.has_draft else ("●", "prompt")
    return Row(shape, word, "accent", label, asked.message.expires_at, asked.text)


def _compact(schema: Json) -> str:
    """A short schema on one line, so that it stays in sight above the composer."""
    line = json.dumps(schema, ensure_ascii=False)
    return line if len(line) < 200 else as_text(schema)


def _preview(ui: Viewer, asked: IncomingPrompt) -> Preview:
    message = asked.message
    blocks = [fact("expires", clock.local(message.expires_at))]
    blocks += [fact("claimed", f"by {asked.holder}", "info")] if asked.holder else []
    blocks += [fact("thread", message.conversation_id)] if message.conversation_id else []
    blocks += [fact("hops", str(message.hops))] if message.hops else []
    blocks += [*exchanges.pane_fact(ui, asked.agent_pid), GAP, text(asked.text)]
    if message.response_schema is not None:
        blocks += [heading("Answer in JSON, to this schema"), text(_compact(message.response_schema))]
    if asked.has_draft:
        blocks += [heading("Your draft"), text(drafts.read(asked.id))]
    thread = exchanges.person(ui).log.thread(asked.thread, EARLIER_EXCHANGES + 1)
    earlier = [entry for entry in thread if entry.message.final]
    return Preview(_parties(asked), blocks + exchanges.exchanges(ui, earlier))


kind = Kind(
    IncomingPrompt,
    "room",
    row=_row,
    preview=_preview,
    words=lambda asked: f"{asked.text} {asked.message.conversation_id}",
    copy=lambda asked: asked.text,
)


@contextmanager
def _writing(ui: Dialogue, asked: IncomingPrompt, verb: str, *, optional: bool = False) -> Iterator[str]:
    you, message = exchanges.person(ui), asked.message
    if asked.holder and asked.holder != you.holder:
        warning = f"It is claimed by {asked.holder}. If both of you answer, the first answer wins."
        ui.confirm("Take this prompt over?", [text(warning)], "take it")
    title = f"{verb} {message.sender_name}" + ("" if asked.to_person else f", as {message.target_name}")
    title += " (a reason is optional)" if optional else "" if message.response_schema is None else " in JSON"
    with you.claiming(asked, asked.holder), ui.compose(asked.id, title, optional=optional) as words:
        ui.working(f"Sending to {message.sender_name}…")
        yield words
    you.drop_draft(message.msg_id)


@kind.action(actions.REPLY, "answer", "Answer this prompt")
def answer(ui: Dialogue, asked: IncomingPrompt) -> str:
    schema = asked.message.response_schema
    with _writing(ui, asked, "Answer") as words:
        exchanges.person(ui).answer(asked, response := exchange.shaped(words, schema))
    as_typed = ", as text: it was not JSON" if schema is not None and response == words else ""
    return f"Answered {asked.message.sender_name}{as_typed}."


@kind.action(actions.DISMISS, "decline", "Decline this prompt, with a reason if you like")
def decline(ui: Dialogue, asked: IncomingPrompt) -> str:
    with _writing(ui, asked, "Decline", optional=True) as reason:
        exchanges.person(ui).answer(asked, None, reason or "declined")
    return f"Declined, and {asked.message.sender_name} was told."


@kind.action(
    actions.OPEN,
    "open",
    "Jump to the local agent's pane, or else read the prompt",
    needs="jump",
    footer=False,
)
def open_prompt(ui: Dialogue, asked: IncomingPrompt) -> str | None:
    return exchanges.jump_or_read(ui, asked.agent_pid)


def _stranded_preview(ui: Viewer, draft: Stranded) -> Preview:
    entry = exchanges.person(ui).log.find(draft.message.msg_id)
    blocks = [text(f"Not delivered: {draft.why}.", "warn"), GAP, text(draft.text)]
    blocks += [heading("The prompt"), text(entry.prompt)] if entry else []
    blocks += [heading("The answer it got"), text(got)] if (got := as_text(draft.message.response)) else []
    return Preview(f"Your draft to {draft.message.sender_name}", blocks)


stranded = Kind(
    Stranded,
    "room",
    row=lambda draft: Row(
        "✎", "draft", "warn", draft.message.sender_name, draft.message.created_at, draft.text
    ),
    preview=_stranded_preview,
    words=lambda draft: draft.text,
    copy=lambda draft: draft.text,
)


@stranded.action(actions.REPLY, "send anyway", "Edit the draft, and send it to that peer as a new prompt")
def send_anyway(ui: Dialogue, draft: Stranded) -> str:
    message = draft.message
    said = exchanges.ask(ui, draft.id, message.sender_session, message.sender_name, message.conversation_id)
    exchanges.person(ui).drop_draft(message.msg_id)
    return said


@stranded.action(actions.DISMISS, "discard", "Discard the draft")
def discard(ui: Dialogue, draft: Stranded) -> str:
    you = exchanges.person(ui)
    you.drop_draft(draft.message.msg_id)

    def restore() -> str:
        you.restore_draft(draft.message.msg_id, draft.text)
        return "The draft is back."

    ui.undoable("room", restore)
    return actions.hinted("Discarded.", f"{actions.UNDO.key} brings it back.")
