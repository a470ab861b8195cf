"""What the keys do to the board itself: at once, on the UI thread."""

from collections.abc import Callable, Iterator
from functools import partial

from miadi_tui.items import actions, systems
from miadi_tui.items.actions import Action
from miadi_tui.items.menu import MenuEntry
from miadi_tui.screens.board import Board
from miadi_tui.widgets.keyboard import END


def moves_on(board: Board) -> Iterator[MenuEntry]:
    def move(action: Action, help: str, run: Callable[[], object]) -> MenuEntry:
        return MenuEntry(action, action.name.replace("_", " "), help, everywhere=True, move=run)

    for name in systems.NAMES:
        yield move(actions.SCREENS[name], f"Go to {name.title()}", partial(board.open, name))
    yield move(actions.DOWN, "Move down", lambda: board.active.move(1))
    yield move(actions.UP, "Move up", lambda: board.active.move(-1))
    yield move(actions.FIRST, "Go to the top", lambda: board.active.move(-END))
    yield move(actions.LAST, "Go to the bottom", lambda: board.active.move(END))
    yield move(actions.PAGE_DOWN, "Move a page down", lambda: board.active.page(1))
    yield move(actions.PAGE_UP, "Move a page up", lambda: board.active.page(-1))
    yield move(actions.READ_ON, "Scroll the preview down", lambda: board.preview.page(0.5))
    yield move(actions.READ_BACK, "Scroll the preview up", lambda: board.preview.page(-0.5))
    yield move(actions.PANE, "Switch between list and preview", board.switch_pane)
    yield move(actions.OPEN, "Move into the preview", lambda: board.activate(board.preview))
    yield move(actions.SELECT, "Select several, then act on them all", board.select)
    yield move(actions.FILTER, "Filter on the items' text", board.start_filter)
    yield move(actions.CLEAR, "Clear the filter and the selection", board.clear)
    yield move(actions.QUIT, "Hide the console" if board.residence else "Quit", board.leave)
