"""`s`: search everything, then open a hit, or resume its session."""

from functools import lru_cache

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.search import finding, past_sessions, query
from miadi_tui.backends.search.finding import Hit
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.hosts import relay
from miadi_tui.items.hosts.far_search import FarSearch, HostHit
from miadi_tui.items.hosts.source import Hosts, HostsSource
from miadi_tui.items.preview import fact, heading, text
from miadi_tui.items.rows import Row
from miadi_tui.items.terminals import past_item

SHOWN_OF_EACH = 30
_SCREENS = {"take": "takes", "diary": "diary", "thread": "room"}
_EMPTY = (
    "Takes, replies, diary, peer messages and your agents' conversations. Nothing matches yet.\n\n"
    "Narrow with kind:command, in:FOLDER, ep:349, since:3d, until:2026-09-20 or on:yesterday."
)


def row_of(found: HostHit) -> Row:
    hit = found.hit
    return Row("", hit.kind, "info", found.label(18), hit.at, hit.excerpt, marks=hit.words)


def search(ui: Dialogue) -> str | None:
    updater, far = past_sessions.start_update(), FarSearch((ui.snapshot(HostsSource) or Hosts()).hosts)
    parse = lru_cache(1)(query.parse)  # `since:3d` must stay one question while its answers arrive

    def find(typed: str) -> list[tuple[Row, HostHit]]:
        found = far.with_theirs(finding.find(typed, SHOWN_OF_EACH), parse(typed), SHOWN_OF_EACH)
        return [(row_of(each), each) for each in found]

    def progress() -> str:
        return past_sessions.progress_of(updater) or ", ".join(far.awaited)

    try:
        (hit, host), resume = ui.front.find("Search", find, _EMPTY, progress, "resume")
    finally:
        far.close()
        code = updater.end() or 0
    said = relay.open_hit(ui, host, hit, resume) if host else open_hit(ui, hit, resume)
    if code > 0:
        raise Problem(*past_sessions.UPDATE_FAILED)
    return said


def open_hit(ui: Dialogue, hit: Hit, resume: bool) -> str | None:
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
