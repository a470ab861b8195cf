"""A long text that opens in its middle, with some words marked. Only what is scrolled to is typeset."""

from collections.abc import Sequence
from itertools import islice

from textual.app import ComposeResult
from textual.containers import Vertical

from miadi_tui.items.actions import RETRY
from miadi_tui.items.preview import Block
from miadi_tui.widgets.bars import Hint, KeyBar
from miadi_tui.widgets.dialogs import SECOND_KEY, Dialog, scroll
from miadi_tui.widgets.keyboard import Input, key_name
from miadi_tui.widgets.panel import Line, Panel, marked
from miadi_tui.widgets.typeset import typeset, upwards

_CONTEXT = 4  # lines in sight above the place where it opens
_FURTHEST_LEAP = 500


class _ReadingPanel(Panel):
    margin = 1

    def __init__(
        self, title: str, above: Sequence[Block], below: Sequence[Block], words: tuple[str, ...]
    ) -> None:
        super().__init__()
        self._title, self._blocks, self._words = title, (above, below), words
        self._top, self._width = -_CONTEXT, 0  # lines count from the first of `below`

    def move(self, lines: int) -> None:
        self._top += max(-_FURTHEST_LEAP, min(lines, _FURTHEST_LEAP))
        self.redraw()

    def body(self) -> tuple[str, list[Line], str]:
        width, height = self.inner
        if width != self._width:
            self._width, self._above, self._below = width, list[Line](), list[Line]()
            self._up = upwards(reversed(self._blocks[0]), width, height)
            self._down = typeset(self._blocks[1], width, height)
        self._below += islice(self._down, max(0, self._top + height + 1 - len(self._below)))
        self._top = min(self._top, len(self._below) - height)
        self._above += islice(self._up, max(0, 1 - self._top - len(self._above)))
        self._top = max(self._top, -len(self._above))
        self._below += islice(self._down, max(0, self._top + height + 1 - len(self._below)))
        span = range(self._top, min(self._top + height, len(self._below)))
        lines = [marked(self._below[at] if at >= 0 else self._above[-at - 1], self._words) for at in span]
        arrows = "↑" * (self._top > -len(self._above)) + "↓" * (span.stop < len(self._below))
        return self._title, lines, f"more {arrows}" if arrows else ""


class ReadingPage(Dialog):
    """Its answer is true if the user pressed the key for `verb`."""

    def __init__(
        self, title: str, above: Sequence[Block], below: Sequence[Block], words: tuple[str, ...], verb: str
    ) -> None:
        super().__init__()
        self._panel, self._verb = _ReadingPanel(title, above, below, words), verb
        self.bar = KeyBar([*([Hint(RETRY.key, verb)] if verb else []), Hint("esc", "close")])

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.styles.height = "100%"
            yield self._panel
            yield self.bar

    async def take(self, event: Input) -> None:
        key = key_name(event)
        if self._verb and key in (*RETRY.keys, SECOND_KEY):
            self.answer.set_result(True)
        elif key in ("escape", "enter", "q", "ctrl+c"):
            self.answer.set_result(None)
        else:
            scroll(self._panel, key)
