"""Now: one queue of everything that awaits the person. Each item brings its own preview and actions."""

import time

from miadi_tui.backends.approvals import consoles
from miadi_tui.backends.approvals.requests import Request
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items import (
    actions,
    pushing,  # noqa: F401 - registers its kind
    snoozes,
    systems,
)
from miadi_tui.items import queue as attention
from miadi_tui.items.kinds import Content, Readings, SystemView, kind_of
from miadi_tui.items.now import request_item  # noqa: F401 - registers its kind
from miadi_tui.items.now.source import NowSnapshot, NowSource
from miadi_tui.screens.key_intent import Role
from miadi_tui.screens.ui import Ui
from miadi_tui.widgets.item_list import Heading, Row

SNOOZE = actions.Action("snooze", "z", role=Role.WRITE)
SNOOZES = {"1 hour": 3600, "15 minutes": 900, "4 hours": 14_400, "1 day": 86_400, "1 week": 604_800}


class NowView(SystemView[NowSnapshot]):
    name, source, spans_systems = "now", NowSource, True
    show_snoozed = False
    _asleep: frozenset[str] = frozenset()
    _stale: frozenset[str] = frozenset()

    def content(self, readings: Readings) -> Content:
        queue = attention.queue(readings)
        items: list[Item] = [need.item for need in queue.waiting]
        if self.show_snoozed and queue.snoozed:
            first = clock.span(min(until for _, until in queue.snoozed) - time.time() + 30)
            items += [
                Heading(f"snoozed, the first back in {first}"),
                *(need.item for need, _ in queue.snoozed),
            ]
        self._asleep = frozenset(need.item.id for need, _ in queue.snoozed)
        self._stale = frozenset(name for name, reading in readings.items() if reading.failure)
        title = [
            consoles.summary(queue.counts) or "now",
            f"{len(queue.snoozed)} snoozed" if queue.snoozed else "",
        ]
        problems = [
            f"{name.title()}: {each}" for name, reading in readings.items() for each in reading.problems
        ]
        return Content(items, " · ".join(filter(None, title)), _empty(readings, len(queue.snoozed)), problems)

    def continues(self, old: Item, new: Item) -> bool:
        """A waiting agent's row gives way to its request."""
        return isinstance(old, Terminal) and isinstance(new, Request) and old.pid == new.pid

    def row(self, item: Item) -> Row:
        kind = kind_of(item)
        row = kind.row(item)
        if kind.screen in self._stale:
            return row._replace(tone="dim", text=f"stale · {row.text}")
        return row._replace(tone="dim") if item.id in self._asleep else row


def _empty(readings: Readings, snoozed: int) -> str:
    if not all(name in readings and readings[name].loaded for name in systems.NAMES):
        return "Reading…"
    failing = any(reading.failure for reading in readings.values())
    lines = ["Nothing awaits you" + (" in what can be read." if failing else ".")]
    lines += [f"{actions.SHOW_ALL.key} shows {count(snoozed, 'snoozed item')}."] if snoozed else []
    if unused := [name.title() for name in systems.NAMES if readings[name].unused]:
        lines.append(f"Not set up yet: {', '.join(unused)}. Run `miadi-console setup`, or open that screen.")
    return "\n\n".join(lines)


view = NowView()


def _nothing_listed(ui: Ui) -> str:
    return "" if ui.board.items.current else "there is no item here"


@view.action(SNOOZE, "snooze", "Put this item aside for a while, or bring it back", unless=_nothing_listed)
def snooze(ui: Ui) -> str:
    chosen = {item.id for item in ui.items}
    queue = attention.queue(ui.board.feeds.readings)
    before = {attention.key(need): 0.0 for need in queue.waiting if need.item.id in chosen}
    if before:
        label = ui.choose("Snooze for", [(Row("", "", "plain", "", None, label), label) for label in SNOOZES])
        after, done = dict.fromkeys(before, time.time() + SNOOZES[label]), f"Snoozed for {label}"
    else:
        before = {attention.key(need): until for need, until in queue.snoozed if need.item.id in chosen}
        after, done = dict.fromkeys(before, 0.0), "Back in the queue"
    snoozes.change(after)

    def undo() -> str:
        snoozes.change(before)
        return "The snooze is as it was."

    ui.undoable("now", undo)
    return f"{done}: {count(len(after), 'item')}."


@view.action(actions.SHOW_ALL, "snoozed", "Show or hide snoozed items", footer=False)
def toggle_snoozed(ui: Ui) -> None:
    view.show_snoozed = not view.show_snoozed
