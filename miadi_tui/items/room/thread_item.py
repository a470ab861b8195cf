"""A conversation from the message log."""

from miadi_tui.backends.network import awaited_answers
from miadi_tui.backends.network.room_records import Thread
from miadi_tui.backends.platform.text import count
from miadi_tui.items import actions
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import Kind
from miadi_tui.items.preview import Preview, text
from miadi_tui.items.room import exchanges
from miadi_tui.items.rows import Row
from miadi_tui.items.viewer import Viewer

SHOWN_EXCHANGES = 100


def _preview(ui: Viewer, thread: Thread) -> Preview:
    entries = exchanges.person(ui).log.thread(thread.key, SHOWN_EXCHANGES + 1)
    order = "Newest first" + (f", the last {SHOWN_EXCHANGES}" if entries[SHOWN_EXCHANGES:] else "")
    blocks = [text(order, "dim")] if entries[1:] else []
    title = " · ".join(filter(None, (thread.names, thread.conversation)))
    return Preview(title, blocks + exchanges.exchanges(ui, entries[:SHOWN_EXCHANGES]))


def _row(thread: Thread) -> Row:
    if thread.unseen:
        return Row("●", "answer", "accent", thread.names, thread.at, thread.last_words)
    return Row(*exchanges.state(thread.status), thread.names, thread.at, thread.last_words)


kind = Kind(
    Thread,
    "room",
    row=_row,
    preview=_preview,
    words=lambda thread: f"{thread.conversation} {thread.words}",
    copy=lambda thread: thread.last_words,
)


@kind.action(actions.REPLY, "follow up", "Send a new prompt in this conversation")
def follow_up(ui: Dialogue, thread: Thread) -> str:
    said = exchanges.ask(ui, thread.id, thread.other_session, thread.other_name, thread.conversation)
    awaited_answers.change(thread.unseen, awaited=False)
    return said


@kind.batch(
    actions.MARK,
    "seen",
    "Mark the answer as seen",
    unless=lambda thread: "" if thread.unseen else "it has no answer that you have not seen",
)
def mark_seen(ui: Dialogue, threads: list[Thread]) -> str:
    answered = [msg_id for thread in threads for msg_id in thread.unseen]

    def undo() -> str:
        awaited_answers.change(answered, awaited=True)
        return "Back in the queue."

    awaited_answers.change(answered, awaited=False)
    ui.undoable("room", undo)
    return actions.hinted(
        f"Marked {count(len(answered), 'answer')} as seen.", f"{actions.UNDO.key} undoes it."
    )
