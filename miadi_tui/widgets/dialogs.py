"""Windows over the console: a page to read or confirm, and a list to choose from."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget

from miadi_tui.backends.platform.problem import explain
from miadi_tui.backends.platform.text import fold, one_line
from miadi_tui.items.front_end import DONE
from miadi_tui.items.preview import Preview
from miadi_tui.items.rows import Row, listed
from miadi_tui.widgets.bars import Hint, KeyBar
from miadi_tui.widgets.item_list import ItemList
from miadi_tui.widgets.keyboard import END, Input, key_name, typed_into
from miadi_tui.widgets.latest import Latest
from miadi_tui.widgets.panel import Panel
from miadi_tui.widgets.preview_panel import PreviewPanel
from miadi_tui.widgets.typeset import typeset

_MOVES = {
    "down": 1,
    "up": -1,
    "ctrl+n": 1,
    "ctrl+p": -1,
    "j": 1,
    "k": -1,
    "G": END,
    "g": -END,
    "end": END,
    "home": -END,
}
_PAGES = {"pagedown": 1, "pageup": -1, "space": 1, "ctrl+d": 0.5, "ctrl+u": -0.5}
AGAIN_SECONDS = 0.25
SECOND_KEY = "ctrl+r"  # where letters are text


def scroll(pane: Panel, key: str) -> None:
    if key in _MOVES:
        pane.move(_MOVES[key])
    elif key in _PAGES:
        pane.page(_PAGES[key])


class Dialog(ModalScreen[None]):
    """Gets its keys one at a time, in order. `answer` resolves when it closes: to None if cancelled."""

    bar: KeyBar

    def __init__(self) -> None:
        super().__init__()
        self.answer: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

    async def take(self, event: Input) -> None:
        raise NotImplementedError

    async def leave(self) -> None:
        # Textual keeps the painted lines of its last thousand widgets; a refresh lets them go.
        for widget in self.walk_children(Widget, with_self=True):
            widget.refresh()
        await self.app.pop_screen()


class Page(Dialog):
    """Something to read. With `verb`, a question: `y` or `enter` says yes; with `whole`, at its end only."""

    def __init__(self, preview: Preview, verb: str = "", whole: bool = False) -> None:
        super().__init__()
        self._preview, self._verb, self._whole, self._panel = preview, verb, whole, PreviewPanel()
        self.bar = KeyBar([Hint("y", verb), Hint("esc", "cancel")] if verb else [Hint("esc", "close")])

    def compose(self) -> ComposeResult:
        width, height = min(self.app.size.width, 104) - 4, self.app.size.height
        lines = sum(1 for _ in zip(typeset(self._preview.blocks, width, height), range(height), strict=False))
        with Vertical() as box:
            box.styles.height = min(lines + 3, height)
            yield self._panel
            yield self.bar

    def on_mount(self) -> None:
        self._panel.show("page", lambda: self._preview)

    def is_stray(self, key: str) -> bool:
        """Whether it is a question, and that is a letter with no meaning in it."""
        return bool(self._verb) and len(key) == 1 and key not in (*_MOVES, *"ynq?")

    async def take(self, event: Input) -> None:
        key = key_name(event)
        if key == "enter" or (key == "y" and self._verb):
            if self._whole and not (self._panel.shown_since("page") and self._panel.seen_whole):
                self._panel.page(1)
                self.bar.warn("There was more to read first.")
            else:
                self.answer.set_result(True)
        elif key in ("escape", "q", "n", "?", "ctrl+c"):
            self.answer.set_result(None)
        else:
            scroll(self._panel, key)


class Choice(NamedTuple):
    id: str
    row: Row
    value: Any


class Chooser(Dialog):
    """Type to narrow, `enter` to choose. `find` runs off the UI thread, for each new text."""

    hints: Sequence[Hint] = (Hint("enter", "choose"), Hint("esc", "close"))

    def __init__(
        self,
        title: str,
        find: Callable[[str], Sequence[Choice]],
        empty: str = "Nothing matches.",
        progress: Callable[[], str] = str,
    ) -> None:
        super().__init__()
        self._title, self._find, self._empty, self._progress = title, find, empty, progress
        self._list, self.bar = ItemList(self._row), KeyBar()
        self._query = self._start_at = ""
        self._worker = Latest()
        self._found = asyncio.Event()
        self._partial = ""

    @property
    def numbered(self) -> bool:
        """Whether a digit would choose."""
        return False

    def _row(self, choice: Choice) -> Row:
        return choice.row

    def compose(self) -> ComposeResult:
        with Vertical():
            yield self._list
            yield self.bar

    def on_mount(self) -> None:
        self._typed("")
        self.set_interval(AGAIN_SECONDS, lambda: self._search() if self._partial else None)

    def _typed(self, query: str, at: str = "") -> None:
        self._query, self._start_at = query, at
        self._found.clear()
        self.bar.show((), self.hints, f"> {query}▏")
        self._search()

    def _search(self) -> None:
        query = self._query

        def show(choices: Sequence[Choice], empty: str, partial: str) -> None:
            if query == self._query:
                title = f"{self._title} · reading {partial}" if partial else self._title
                at = None if self._found.is_set() else self._start_at
                self._list.show(listed(choices, title, empty), at=at)
                self._partial = partial
                self._found.set()

        def find() -> None:
            partial = self._partial
            try:
                partial = self._progress()
                found = self._find(query)  # which may itself have asked for more
                self.call_later(show, found, self._empty, partial or self._progress())
            except Exception as error:
                self.call_later(show, (), explain(error), partial)

        self._worker.submit(find)

    async def take(self, event: Input) -> None:
        key = key_name(event)
        if key in ("escape", "ctrl+c"):
            self.answer.set_result(None)
        elif (query := typed_into(self._query, event)) is not None:
            self._typed(query)
        elif isinstance(event, events.Key):
            await self._found.wait()  # these keys mean the rows of what was just typed
            if key != "enter":
                scroll(self._list, key)
            elif isinstance(self._list.current, Choice):
                self._choose(self._list.current)

    def _choose(self, choice: Choice) -> None:
        self.answer.set_result(choice)


class Finder(Chooser):
    """Its answer is the choice, and whether that was made with the key for `verb`."""

    def __init__(
        self,
        title: str,
        find: Callable[[str], Sequence[Choice]],
        empty: str,
        progress: Callable[[], str],
        verb: str,
    ) -> None:
        super().__init__(title, find, empty, progress)
        self.hints = [Hint("enter", "open"), Hint(SECOND_KEY, verb), Hint("esc", "close")]

    async def take(self, event: Input) -> None:
        if key_name(event) != SECOND_KEY:
            await super().take(event)
            return
        await self._found.wait()
        if self._list.current:
            self.answer.set_result((self._list.current, True))

    def _choose(self, choice: Choice) -> None:
        self.answer.set_result((choice, False))


class Picker(Chooser):
    """A question's options, numbered. Until other text narrows them, `j`, `k` and the digits are keys."""

    def __init__(self, title: str, rows: Sequence[Row], several: bool) -> None:
        self._options = [Choice(str(at + 1), row, at) for at, row in enumerate(rows)]
        super().__init__(title, narrowing(self._options + [Choice("done", DONE, None)] * several))
        self._several = several
        self._ticked: set[int] = set()
        digits = f"1-{min(len(rows), 9)}"
        self.hints = [Hint(f"{digits} enter", "tick" if several else "choose"), Hint("esc", "close")]

    @property
    def numbered(self) -> bool:
        return not self._query

    def _row(self, choice: Choice) -> Row:
        box = "✓" if choice.value in self._ticked else "·"
        if choice.value is None:
            return choice.row._replace(shape="→")
        return choice.row._replace(shape=box if self._several else "", state=choice.id)

    async def take(self, event: Input) -> None:
        key = key_name(event)
        if not (self.numbered and (key in ("j", "k", "space") or key.isdecimal())):
            await super().take(event)
            return
        await self._found.wait()
        if key in ("j", "k"):
            scroll(self._list, key)
        elif key == "space":
            if self._several and isinstance(self._list.current, Choice):
                self._choose(self._list.current)
        elif 0 < int(key) <= len(self._options):
            self._choose(self._options[int(key) - 1])

    def _choose(self, choice: Choice) -> None:
        if not self._several:
            self.answer.set_result([choice.value])
        elif choice.value is not None:
            self._ticked ^= {choice.value}
            self._typed("", at=choice.id)
        elif self._ticked:
            self.answer.set_result(sorted(self._ticked))
        else:
            self.bar.warn("Tick at least one first.")


def narrowing(choices: Sequence[Choice]) -> Callable[[str], list[Choice]]:
    """A `find` over fixed choices: those that hold every word typed, the ones that start with it first."""
    words = [fold(one_line(f"{choice.row.label} {choice.row.text} {choice.row.state}")) for choice in choices]

    def find(query: str) -> list[Choice]:
        wanted = fold(query).split()
        found = [pair for pair in zip(words, choices, strict=True) if all(word in pair[0] for word in wanted)]
        return [choice for _, choice in sorted(found, key=lambda pair: not pair[0].startswith(fold(query)))]

    return find
