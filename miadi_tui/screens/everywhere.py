"""Actions that every screen has."""

import re

from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count
from miadi_tui.items import actions, queue
from miadi_tui.items.kinds import Offers, kind_of
from miadi_tui.items.preview import heading, text
from miadi_tui.screens.ui import Ui

offers = Offers()
_REFERENCE = r"\b(?:miadi-[a-z]+://|circle:)[\w%][\w%/.:?#=&~+-]*"


@offers.action(actions.NEXT, "next", "Go to the next item that awaits you", footer=False)
def next_need(ui: Ui) -> str | None:
    item = ui.board.items.current
    waiting = [need.item for need in queue.queue(ui.board.feeds.readings).waiting]
    if not waiting:
        return "Nothing awaits you."
    ids = [each.id for each in waiting]
    following = waiting[(ids.index(item.id) + 1) % len(ids) if item and item.id in ids else 0]
    ui.go("now" if ui.board.wanted == "now" else kind_of(following).screen, at=following.id)
    return None


@offers.action(actions.UNDO, "undo", "Undo the last mark", footer=False)
def undo(ui: Ui) -> str:
    if not ui.undos:
        return "Nothing to undo."
    said = []
    for screen, take_back in reversed(ui.undos.pop()):
        said.append(take_back())
        ui.board.feeds.running[screen].refresh()
    return " ".join(said)


@offers.action(actions.COPY, "copy", "Copy the text of this item, or of all those selected", footer=False)
def copy(ui: Ui) -> str:
    words = "\n\n".join(kind_of(item).copy(item) for item in ui.items)
    if not words:
        raise Problem("there is no text to copy here")
    ui.copy(words)
    return f"Copied {count(len(words), 'character')}."


@offers.action(actions.MESSAGES, "messages", "Show every problem and recent message in full", footer=False)
def messages(ui: Ui) -> None:
    blocks = [text(problem, "warn") for problem in ui.board.standing]
    for name, reading in ui.board.feeds.readings.items():
        if reading.problems:
            blocks += [heading(name.title()), *(text(problem, "warn") for problem in reading.problems)]
    for when, words, tone in reversed(ui.board.messages):
        blocks += [heading(f"{clock.age(when)} ago"), text(words, tone)]
    ui.page("Problems and messages", blocks or [text("Nothing is wrong.", "good")])


@offers.action(
    actions.SEARCH, "search", "Search takes, replies, diary, peer messages and captures", footer=False
)
def search(ui: Ui) -> None:
    from miadi_tui.items.searching import search

    search(ui)


@offers.action(actions.DOCTOR, "doctor", "Check this host's set-up", footer=False)
def doctor(ui: Ui) -> None:
    from miadi_tui.items.doctor_page import show

    show(ui)


def _references(ui: Ui) -> list[str]:
    shown = (
        block.text
        for block in ui.board.reader.preview.blocks
        if "miadi-" in block.text or "circle:" in block.text
    )
    return list(
        dict.fromkeys(found.rstrip(".,;:!?_") for words in shown for found in re.findall(_REFERENCE, words))
    )


def _nothing_to_follow(ui: Ui) -> str:
    if ui.board.items.selected:
        return f"that does not take a selection ({actions.CLEAR.key} clears it)"
    return "" if _references(ui) else "this text holds no Miadi reference"


@offers.action(
    actions.FOLLOW,
    "open reference",
    "Open a reference such as miadi-chronicle://349",
    unless=_nothing_to_follow,
)
def follow(ui: Ui) -> str | None:
    from miadi_tui.items.references import open_one

    references = _references(ui)
    return open_one(ui, references) if references else None
