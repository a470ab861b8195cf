"""`s`: search everything, and open a hit in its own screen."""

from contextlib import closing

from miadi_tui.backends.platform import child, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.search.search_index import SearchIndex, Text
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.preview import fact, heading, text
from miadi_tui.items.rows import Row

SHOWN_OF_EACH = 30
_SCREENS = {"take": "takes", "diary": "diary", "thread": "room", "session": "terminals"}


def _find(query: str) -> list[tuple[Row, Text]]:
    with closing(SearchIndex()) as index:
        hits = index.search(query, SHOWN_OF_EACH)
    return [
        (Row("", found.kind, "info", found.label[:18], found.at, excerpt), found) for found, excerpt in hits
    ]


def search(ui: Dialogue) -> None:
    # In a process of its own, indexing takes neither keys nor memory from the console.
    command = [places.command("miadi-console"), "search", "--update"]
    updater = child.Background(command, outlives=False)
    try:
        empty = "Takes, replies, diary, peer messages, captured prompts and answers. Nothing matches yet."
        found = ui.front.find("Search", _find, empty, lambda: updater.wait() is None)
    finally:
        code = updater.end() or 0
    _open(ui, found)
    if code > 0:
        raise Problem(
            "the search index could not be brought up to date", "Run `miadi-console search --update`."
        )


def _open(ui: Dialogue, found: Text) -> None:
    prefix, _, name = found.id.partition(":")
    target = found.id
    if prefix == "session" and (snapshot := ui.snapshot(TerminalsSource)):
        target = next(
            (each.id for each in (*snapshot.terminals, *snapshot.lost) if each.session_id == name), target
        )
    # A session's preview is its pane, and an old item may no longer be listed: then show the text itself.
    if not ui.front.go(_SCREENS[prefix], at=target) or prefix == "session":
        ui.page(f"{found.kind} · {found.label}", [fact(prefix, name), heading(found.kind), text(found.text)])
