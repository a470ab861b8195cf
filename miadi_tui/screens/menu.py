"""What can be done here and now. Keys, footer, help and palette are all drawn from this."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from miadi_tui.backends.platform.source import Item
from miadi_tui.items import actions, systems
from miadi_tui.items.actions import Action
from miadi_tui.items.kinds import Offer, kind_of
from miadi_tui.screens import everywhere
from miadi_tui.screens.board import Board
from miadi_tui.screens.ui import Ui
from miadi_tui.widgets.keyboard import END

Step = Callable[[Ui], str | None]


class Entry(NamedTuple):
    action: Action
    label: str
    help: str
    steps: Sequence[Step] = ()  # run in turn on a thread of their own
    move: Callable[[], object] | None = None  # or this, at once, on the UI thread
    refusal: str = ""
    footer: bool = False
    everywhere: bool = True
    left_out: int = 0  # selected items that it does not apply to


def _moves(board: Board) -> Iterator[Entry]:
    def move(action: Action, help: str, run: Callable[[], object]) -> Entry:
        return Entry(action, action.name.replace("_", " "), help, move=run)

    for name in systems.NAMES:
        yield move(actions.SCREENS[name], f"Go to {name.title()}", partial(board.open, name))
    yield move(actions.DOWN, "Move down", lambda: board.active.move(1))
    yield move(actions.UP, "Move up", lambda: board.active.move(-1))
    yield move(actions.FIRST, "Go to the top", lambda: board.active.move(-END))
    yield move(actions.LAST, "Go to the bottom", lambda: board.active.move(END))
    yield move(actions.PAGE_DOWN, "Move a page down", lambda: board.active.page(1))
    yield move(actions.PAGE_UP, "Move a page up", lambda: board.active.page(-1))
    yield move(actions.READ_ON, "Scroll the reader down", lambda: board.reader.page(0.5))
    yield move(actions.READ_BACK, "Scroll the reader up", lambda: board.reader.page(-0.5))
    yield move(actions.PANE, "Switch between list and reader", board.switch_pane)
    yield move(actions.OPEN, "Move into the reader", lambda: board.activate(board.reader))
    yield move(actions.SELECT, "Select several, then act on them all", board.select)
    yield move(actions.FILTER, "Filter on the items' text", board.start_filter)
    yield move(actions.CLEAR, "Clear the filter and the selection", board.clear)
    yield move(actions.QUIT, "Quit", lambda: board.app.exit())


def _step(offer: Offer, items: list[Item]) -> Step:
    return lambda ui: offer.run(ui, items)


def _for_one(item: Item) -> Iterator[Entry]:
    for offer in kind_of(item).offers:
        steps, refusal = [_step(offer, [item])], offer.unless(item)
        yield Entry(offer.action, offer.label, offer.help, steps, None, refusal, offer.footer, False)


def _for_several(selected: Sequence[Item]) -> Iterator[Entry]:
    """An action that takes several items gets them kind by kind. Any other is refused."""
    batches: dict[Action, dict[Offer, list[Item]]] = {}
    for item in selected:
        usable = {
            offer.action: offer
            for offer in reversed(kind_of(item).offers)
            if offer.many and not offer.unless(item)
        }
        for action, offer in usable.items():
            batches.setdefault(action, {}).setdefault(offer, []).append(item)
    for action, batch in batches.items():
        offer, steps = next(iter(batch)), [_step(*pair) for pair in batch.items()]
        label = offer.label if len(batch) == 1 else action.name
        left_out = len(selected) - sum(map(len, batch.values()))
        yield Entry(action, label, offer.help, steps, None, "", offer.footer, False, left_out)
    one_only = f"that takes one item, and {len(selected)} are selected ({actions.CLEAR.key} clears them)"
    for kind in dict.fromkeys(map(kind_of, selected)):
        for offer in kind.offers:
            refusal = "that applies to none of the selected items" if offer.many else one_only
            yield Entry(offer.action, offer.label, offer.help, refusal=refusal, everywhere=False)


def entries(ui: Ui) -> list[Entry]:
    """One for each action: the nearest that is enabled, or else the nearest, with its reason."""
    board, items = ui.board, ui.board.items.chosen()
    found = list(_for_one(items[0]) if len(items) == 1 else _for_several(items))
    if ui.undos:  # the last change is undone before the item's own mark
        found = [entry for entry in found if entry.action is not actions.UNDO]
    for offers in (board.view, everywhere.offers):
        for offer in offers.offers:
            shared = offers is everywhere.offers
            found.append(
                Entry(
                    offer.action,
                    offer.label,
                    offer.help,
                    [_step(offer, [])],
                    None,
                    offer.unless(ui),
                    offer.footer,
                    shared,
                )
            )
    chosen: dict[Action, Entry] = {}
    for entry in (*found, *_moves(board)):
        if entry.action not in chosen or (
            chosen[entry.action].refusal and not entry.refusal and not entry.everywhere
        ):
            chosen[entry.action] = entry
    return list(chosen.values())
