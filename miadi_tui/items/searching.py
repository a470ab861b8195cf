"""`s`: search everything, then open a hit, or resume its session."""

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.search import finding, past_sessions
from miadi_tui.backends.search.finding import Hit
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.preview import fact, heading, text
from miadi_tui.items.rows import Row
from miadi_tui.items.terminals import past_item

SHOWN_OF_EACH = 30
_SCREENS = {"take": "takes", "diary": "diary", "thread": "room"}
_EMPTY = (
    "Takes, replies, diary, peer messages and your agents' conversations. Nothing matches yet.\n\n"
    "Narrow with kind:command, in:FOLDER, ep:349, since:3d, until:2026-09-20 or on:yesterday."
)


def row_of(hit: Hit) -> Row:
    return Row("", hit.kind, "info", hit.label[:18], hit.at, hit.excerpt, marks=hit.words)


def _find(typed: str) -> list[tuple[Row, Hit]]:
    return [(row_of(hit), hit) for hit in finding.find(typed, SHOWN_OF_EACH)]


def search(ui: Dialogue) -> str | None:
    updater = past_sessions.start_update()
    try:
        hit, resume = ui.front.find(
            "Search", _find, _EMPTY, lambda: past_sessions.progress_of(updater), "resume"
        )
    finally:
        code = updater.end() or 0
    said = _open(ui, hit, resume)
    if code > 0:
        raise Problem(*past_sessions.UPDATE_FAILED)
    return said


def _open(ui: Dialogue, hit: Hit, resume: bool) -> str | None:
    prefix, _, name = hit.id.partition(":")
    if prefix != "session":
        if resume:
            raise Problem(f"a {hit.kind} belongs to no session, so there is none to resume")
        if not ui.front.go(_SCREENS[prefix], at=hit.id):  # an old item may no longer be listed
            blocks = [fact(prefix, name), heading(hit.kind), text(finding.whole_text(hit))]
            ui.page(f"{hit.kind} · {hit.label}", blocks)
        return None
    if (session := past_sessions.named(name)) is None:
        raise Problem("that session has just been deleted")
    panes = ui.snapshot(TerminalsSource)
    for terminal in (*panes.terminals, *panes.lost) if panes else ():
        if terminal.session_id == name:
            ui.front.go("terminals", at=terminal.id)
            break
    return past_item.resume(ui, session) if resume else past_item.read(ui, session, hit.row, hit.words)
