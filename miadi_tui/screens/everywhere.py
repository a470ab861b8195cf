"""Actions that every screen of the console has, and that depend on what it shows."""

from collections.abc import Sequence

from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.source import Item
from miadi_tui.items import actions, references
from miadi_tui.items.common_actions import common
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.feeds import problems
from miadi_tui.items.kinds import Offers, kind_of
from miadi_tui.items.preview import heading, text
from miadi_tui.items.queue import queue_of
from miadi_tui.screens.board import Board


def offers_on(board: Board) -> Offers:
    offers = Offers()

    @offers.action(actions.NEXT, "next", "Go to the next item that awaits you", footer=False)
    def next_need(ui: Dialogue) -> str | None:
        item = board.items.current
        waiting = [need.item for need in queue_of(ui.feeds.readings).waiting]
        if not waiting:
            return "Nothing awaits you."
        ids = [each.id for each in waiting]
        following = waiting[(ids.index(item.id) + 1) % len(ids) if item and item.id in ids else 0]
        ui.front.go("now" if board.wanted == "now" else kind_of(following).screen, at=following.id)
        return None

    offers.offers += common.offers

    @offers.action(
        actions.MESSAGES, "messages", "Show every problem and recent message in full", footer=False
    )
    def messages(ui: Dialogue) -> None:
        blocks = [text(problem, "warn") for problem in board.standing]
        for name, found in problems(ui.feeds.readings).items():
            blocks += [heading(name.title()), *(text(problem, "warn") for problem in found)]
        for when, words, tone in reversed(board.messages):
            blocks += [heading(f"{clock.age(when)} ago"), text(words, tone)]
        ui.page("Problems and messages", blocks or [text("Nothing is wrong.", "good")])

    def nothing_to_follow(_: Sequence[Item]) -> str:
        if board.items.selected:
            return f"that does not take a selection ({actions.CLEAR.key} clears it)"
        return "" if references.within(board.preview.shown) else "this text holds no Miadi reference"

    @offers.action(
        actions.FOLLOW,
        "open reference",
        "Open a reference such as miadi-chronicle:349",
        unless=nothing_to_follow,
    )
    def follow(ui: Dialogue) -> str | None:
        found = references.within(board.preview.shown)
        return references.open_one(ui, found) if found else None

    return offers
