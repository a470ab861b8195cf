"""A conversation from the message log."""

from miadi_tui.backends.network.room_records import Thread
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


kind = Kind(
    Thread,
    "room",
    row=lambda thread: Row(*exchanges.state(thread.status), thread.names, thread.at, thread.last_words),
    preview=_preview,
    words=lambda thread: f"{thread.conversation} {thread.words}",
    copy=lambda thread: thread.last_words,
)


@kind.action(actions.REPLY, "follow up", "Send a new prompt in this conversation")
def follow_up(ui: Dialogue, thread: Thread) -> str:
    return exchanges.ask(ui, thread.id, thread.other_session, thread.other_name, thread.conversation)
