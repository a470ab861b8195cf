"""The list that every screen shares."""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from rich.cells import cell_len
from rich.segment import Segment
from textual import events

from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import explain
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.platform.text import one_line
from miadi_tui.items.rows import Heading, Listed, Row
from miadi_tui.widgets.panel import Line, Panel, cell, length, marked
from miadi_tui.widgets.tones import STYLES
from miadi_tui.widgets.typeset import wrap

_LEAST_TEXT = 20  # cells that a row's figures leave to its text
_AMPLE_TEXT = 44  # with less than this left for the text, columns fit most rows rather than all
_MARGIN = 2  # rows kept in sight beyond the cursor


def _age(when: float | None) -> str:
    if not when:
        return ""
    past = time.time() - when
    return f"in {clock.span(-past)}" if past < -5 else "now" if past < 60 else clock.span(past)


def _columns(rows: list[Row], width: int) -> list[int]:
    """The widths of state, label and age."""
    sizes = [(cell_len(row.state), min(cell_len(row.label), width // 4), len(_age(row.when))) for row in rows]
    columns = [sorted(filter(None, column)) or [0] for column in zip((0, 0, 0), *sizes, strict=True)]
    widest = [column[-1] for column in columns]
    if width - sum(widest) - 9 >= _AMPLE_TEXT:
        return widest
    return [column[len(column) * 4 // 5] for column in columns]


@lru_cache(maxsize=300)
def _drawn(row: Row, age: str, widths: tuple[int, ...], width: int, current: bool, selected: bool) -> Line:
    quiet = "dim" if row.tone == "dim" else "plain"
    line = [
        cell("+" if selected else "▌" if current else " ", "accent"),
        cell(row.shape and f"{row.shape} ", row.tone),
    ]
    stop, label = length(line), cell(row.label, quiet, min(cell_len(row.label), width // 4)).text
    for words, tone, size in zip((row.state, label, age), (row.tone, quiet, "dim"), widths, strict=True):
        stop += size and size + 2  # as at a tab stop: what is too long takes from the padding after it
        line += [cell(words and f"{words} ", tone)]
        line += [cell(" " * (stop - length(line)))]
    room = width - length(line)
    figures = f" {row.figures} " if row.figures and room - cell_len(row.figures) >= _LEAST_TEXT else ""
    line += marked([cell(row.text, "plain" if current else quiet, room - cell_len(figures))], row.marks)
    line += [cell(figures, "dim")] if figures else []
    return list(Segment.apply_style(line, STYLES["cursor"])) if current else line


class ItemList(Panel):
    def __init__(self, row: Callable[[Any], Row], moved: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self.listed = Listed()
        self.selected: set[str] = set()
        self._row, self._moved = row, moved
        self._cursor = self._top = 0
        self._rows: dict[int, Row] = {}
        self._widths = [0, 0, 0]

    @property
    def current(self) -> Item | None:
        return self.listed.items[self._cursor] if self.listed.positions else None

    def chosen(self) -> list[Item]:
        """The selected items in list order, or else the one under the cursor."""
        positions = sorted(self.listed.positions[name] for name in self.selected)
        return [self.listed.items[at] for at in positions] or ([self.current] if self.current else [])

    def show(self, new: Listed, at: str | None = None) -> None:
        """New rows. The cursor goes to `at`, or by default stays on its item."""
        if at is None:
            cursor = self._successor(new)
            self._top += cursor - self._cursor if self._top else 0
        else:
            cursor, self._top, self._widths = new.positions.get(at, 0), 0, [0, 0, 0]
        self.listed, self._rows = new, {}
        self._place(cursor, 1)

    def _successor(self, new: Listed) -> int:
        """The cursor's item; if that has gone, a newcomer in its place, or else the next that remains."""
        old, here = self.listed, self._cursor
        remaining = (at for at in range(here, len(old.items)) if old.items[at].id in new.positions)
        following = next(remaining, None)
        in_place = new.items[here].id if here < len(new.items) else ""
        newcomer = in_place in new.positions and in_place not in old.positions
        if following is None or (following > here and newcomer):
            return here
        return new.positions[old.items[following].id]

    def move(self, lines: int) -> None:
        self._place(self._cursor + lines, 1 if lines >= 0 else -1)

    def _place(self, cursor: int, direction: int) -> None:
        items = self.listed.items
        cursor = max(0, min(cursor, len(items) - 1))
        onward = range(cursor, len(items) if direction > 0 else -1, direction)
        back = range(cursor, -1 if direction > 0 else len(items), -direction)
        nearest = (at for way in (onward, back) for at in way if items and not isinstance(items[at], Heading))
        self._cursor = next(nearest, 0)
        self._moved()
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if 0 < event.y <= min(self.inner.height, len(self.listed.items) - self._top):
            self._place(self._top + event.y - 1, 1)

    def body(self) -> tuple[str, list[Line], str]:
        items, (width, height) = self.listed.items, self.inner
        if not self.listed.positions:
            advice = ([cell(" "), *line] for line in wrap(self.listed.empty, "dim", width - 2))
            return self.listed.title, [[], *advice], ""
        margin = min(_MARGIN, (height - 1) // 2)
        self._top = min(max(self._top, self._cursor + margin + 1 - height), self._cursor - margin)
        self._top = max(0, min(self._top, len(items) - height))
        span = range(self._top, min(self._top + height, len(items)))
        self._rows = {at: self._rows.get(at) or self._safe_row(items[at]) for at in span}
        wanted = _columns(
            [row for at, row in self._rows.items() if not isinstance(items[at], Heading)], width
        )
        self._widths = list(
            map(max, self._widths, wanted)
        )  # they only grow, so they hold still under the eye
        chosen = f"{len(self.selected)} selected · " if self.selected else ""
        more = f"{self._cursor + 1:,}/{len(items):,}" if len(items) > height else ""
        return self.listed.title, [self._line(at, width) for at in span], (chosen + more).removesuffix(" · ")

    def _safe_row(self, item: Item) -> Row:
        if isinstance(item, Heading):
            return Row("", "", "dim", "", None, one_line(item.title))
        try:
            row = self._row(item)
        except Exception as error:  # one odd item must not end the console
            row = Row("✗", "unreadable", "bad", "", None, explain(error))
        return row._replace(
            state=one_line(row.state, 14), label=one_line(row.label, 60), text=one_line(row.text, 200)
        )

    def _line(self, at: int, width: int) -> Line:
        row, item = self._rows[at], self.listed.items[at]
        if isinstance(item, Heading):
            return [cell(f" {row.text} ", "info"), cell("─" * width, "rule")]
        row = row._replace(tone="dim") if self.listed.stale else row
        return _drawn(
            row, _age(row.when), tuple(self._widths), width, at == self._cursor, item.id in self.selected
        )
