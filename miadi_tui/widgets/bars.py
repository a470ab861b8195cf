"""The lines above and below the panes: tabs and status, messages, and the keys of the moment."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.segment import Segment
from textual import events
from textual.geometry import Size

from miadi_tui.backends.platform.text import one_line
from miadi_tui.items.rows import Tab, Tone
from miadi_tui.widgets.panel import Line, Lines, cell, fit, length
from miadi_tui.widgets.tones import STYLES
from miadi_tui.widgets.typeset import wrap


def _spread(left: Line, right: Line, width: int) -> list[Line]:
    """`right` at the right edge; `left` is cut if they would meet."""
    return [[*fit(left, width - length(right)), *right]]


class TabBar(Lines):
    def __init__(self, chosen: Callable[[str], object]) -> None:
        super().__init__()
        self._chosen = chosen
        self._tabs: Sequence[Tab] = ()
        self._current = self._label = ""
        self._status: Sequence[str] = ()

    def show(self, tabs: Sequence[Tab], current: str, status: Sequence[str], label: str) -> None:
        self._tabs, self._current, self._status, self._label = tabs, current, status, label
        self.redraw()

    def _tab(self, tab: Tab) -> Line:
        here = tab.name == self._current
        cells = [cell("▌" if here else " ", "accent"), cell(f"{tab.key} ", "dim")]
        cells.append(cell(tab.name.title(), "strong" if here else "plain"))
        cells += [cell(f" {tab.waiting:,}", "accent")] if tab.waiting else []
        cells += [cell(" !", "bad")] if tab.failing else []
        return list(Segment.apply_style([*cells, cell(" ")], STYLES["cursor" if here else "plain"]))

    def lines(self) -> list[Line]:
        tabs = [part for tab in self._tabs for part in self._tab(tab)]
        label = cell(f" {one_line(self._label, 20)} " if self._label else " ", "warn")
        status = [one_line(part) for part in self._status if part]
        while status and length(tabs) + len(" · ".join(status)) + label.cell_length >= self.size.width:
            status.pop()
        return _spread(tabs, [cell(" · ".join(status), "dim"), label], self.size.width)

    def on_click(self, event: events.Click) -> None:
        edge = 0
        for tab in self._tabs:
            edge += length(self._tab(tab))
            if event.x < edge:
                self._chosen(tab.name)
                return


class MessageBar(Lines):
    """A few wrapped lines, or nothing at all."""

    def __init__(self, most: int, *, id: str) -> None:
        super().__init__(id=id)
        self._most = most
        self.words = ""
        self.tone: Tone = "plain"
        self.display = False

    def show(self, words: str, tone: Tone = "plain") -> None:
        if (words, tone) != (self.words, self.tone):
            self.words, self.tone, self.display = words, tone, bool(words)
            self.refresh(layout=True)
            self.redraw()

    def _wrapped(self, width: int) -> list[Line]:
        lines = list(wrap(self.words[:4000], self.tone, width - 2))
        if len(lines) > self._most:
            lines[self._most - 1 :] = [[cell("… ! shows all of it", "dim")]]
        return [[cell(" "), *line] for line in lines]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._wrapped(width))

    def lines(self) -> list[Line]:
        return self._wrapped(self.size.width)


class Hint(NamedTuple):
    key: str
    label: str
    enabled: bool = True


class KeyBar(Lines):
    """As many `hints` as fit, then those that must always show. While typing, the text comes first."""

    def __init__(self, always: Sequence[Hint] = ()) -> None:
        super().__init__()
        self._hints: Sequence[Hint] = ()
        self._always, self._typed, self._warning = always, "", ""

    def warn(self, words: str) -> None:
        """In place of the hints, until it is called with no words."""
        if words != self._warning:
            self._warning = words
            self.redraw()

    def show(self, hints: Sequence[Hint], always: Sequence[Hint], typed: str = "") -> None:
        self._hints, self._always, self._typed = hints, always, typed
        self.redraw()

    @staticmethod
    def _cells(hint: Hint) -> Line:
        key, label = ("accent", "plain") if hint.enabled else ("dim", "dim")
        return [cell(f" {hint.key} ", key), cell(f"{hint.label} ", label)]

    def lines(self) -> list[Line]:
        right = [part for hint in self._always for part in self._cells(hint)]
        if self._warning:
            return _spread([cell(f" {self._warning}", "warn")], right, self.size.width)
        room = self.size.width - length(right)
        left = [cell(f" {one_line(self._typed[-max(room - 3, 1) :])} ", "strong")] if self._typed else []
        for hint in self._hints:
            if length(longer := left + self._cells(hint)) <= room:
                left = longer
        return _spread(left, right, self.size.width)
