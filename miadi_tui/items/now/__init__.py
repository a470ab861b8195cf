"""Now: one queue of everything that awaits the user. Each item brings its own preview and actions."""

import time
from collections.abc import Sequence
from itertools import groupby

from miadi_tui.backends.approvals.requests import Request
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.platform.text import count
from miadi_tui.items import (
    actions,
    pushing,  # noqa: F401 - registers its kind
    snoozes,
    systems,
)
from miadi_tui.items.actions import Role
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.feeds import Readings, all_loaded, problems
from miadi_tui.items.kinds import Content, View, row_of
from miadi_tui.items.now import request_item, unfinished_item  # noqa: F401 - register their kinds
from miadi_tui.items.queue import EXPIRING_SECONDS, queue_of, section
from miadi_tui.items.rows import Heading, Row
from miadi_tui.items.viewer import ViewOptions

SNOOZE = actions.Action("snooze", "z", role=Role.WRITE)
SNOOZES = {"1 hour": 3600, "15 minutes": 900, "4 hours": 14_400, "1 day": 86_400, "1 week": 604_800}


class NowView(View):
    name, spans_systems = "now", True

    def content(self, readings: Readings, options: ViewOptions) -> Content:
        queue = queue_of(readings)
        items: list[Item] = []
        for name, needs in groupby(queue.waiting, section):
            items += [Heading(name), *(need.item for need in needs)]
        if options.snoozed and queue.snoozed:
            first = clock.span(min(until for _, until in queue.snoozed) - time.time() + 30)
            items += [
                Heading(f"snoozed, the first back in {first}"),
                *(need.item for need, _ in queue.snoozed),
            ]
        asleep = {need.item.id for need, _ in queue.snoozed}
        stale = {need.item.id for reading in readings.values() if reading.failure for need in reading.needs}

        # The time left matters only near the end.
        soon = time.time() + EXPIRING_SECONDS
        asked = {need.item.id: need.since for need in queue.waiting if (need.expires or 0) > soon}

        def row(item: Item) -> Row:
            row = row_of(item)
            row = row._replace(when=asked.get(item.id, row.when), figures="")
            if item.id in stale:
                return row._replace(tone="dim", text=f"stale · {row.text}")
            return row._replace(tone="dim") if item.id in asleep else row

        waiting = len(queue.waiting)
        title = [
            f"{waiting:,} {'needs' if waiting == 1 else 'need'} you" if waiting else "now",
            f"{len(queue.snoozed)} snoozed" if queue.snoozed else "",
        ]
        wrong = [f"{name.title()}: {each}" for name, found in problems(readings).items() for each in found]
        return Content(
            items, " · ".join(filter(None, title)), _empty(readings, len(queue.snoozed)), wrong, row=row
        )

    def continues(self, old: Item, new: Item) -> bool:
        """A waiting agent's row gives way to its request."""
        from miadi_tui.backends.terminals.terminal_records import Terminal  # after the first rows

        return isinstance(old, Terminal) and isinstance(new, Request) and old.pid == new.pid


def _empty(readings: Readings, snoozed: int) -> str:
    if not all_loaded(readings):
        return "Reading…"
    from miadi_tui.backends.setup import first_steps  # the first rows do not wait for the kinds of agent

    failing = any(reading.failure for reading in readings.values())
    lines = ["Nothing awaits you" + (" in what can be read." if failing else ".")]
    lines += [f"{actions.SHOW_ALL.key} shows {count(snoozed, 'snoozed item')}."] if snoozed else []
    if first_steps.plugin_advice():
        lines.append(
            "Start with `miadi-console setup`. It shows its plan, and asks before it acts. "
            "Once you have restarted your agents, you can answer them from here."
        )
    if unused := [name.title() for name in systems.SYSTEMS if readings[name].unused]:
        lines.append(f"Not set up yet: {', '.join(unused)}. Go to a screen to see what it needs.")
    return "\n\n".join(lines)


view = NowView()


def _nothing_listed(items: Sequence[Item]) -> str:
    return "" if items else "there is no item here"


@view.action(SNOOZE, "snooze", "Put this item aside for a while, or bring it back", unless=_nothing_listed)
def snooze(ui: Dialogue) -> str:
    chosen = {item.id for item in ui.items}
    queue = queue_of(ui.feeds.readings)
    before = {need.key: 0.0 for need in queue.waiting if need.item.id in chosen}
    if before:
        label = ui.choose("Snooze for", [(Row("", "", "plain", "", None, label), label) for label in SNOOZES])
        after, done = dict.fromkeys(before, time.time() + SNOOZES[label]), f"Snoozed for {label}"
    else:
        stored, asleep = snoozes.read(), [need for need, _ in queue.snoozed if need.item.id in chosen]
        before = {key: stored[key] for need in asleep for key in snoozes.keys_of(need) if key in stored}
        after, done = dict.fromkeys(before, 0.0), "Back in the queue"
    snoozes.change(after)

    def undo() -> str:
        snoozes.change(before)
        return "The snooze is as it was."

    ui.undoable("now", undo)
    return f"{done}: {count(len(after), 'item')}."


@view.action(actions.SHOW_ALL, "snoozed", "Show or hide snoozed items", footer=False)
def toggle_snoozed(ui: Dialogue) -> None:
    ui.options.snoozed = not ui.options.snoozed
