"""What the list and the preview share: a titled box that draws only its visible lines."""

import re
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from textual import events
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from miadi_tui.backends.platform.text import one_line
from miadi_tui.backends.search import matching
from miadi_tui.widgets.tones import STYLES

Line = list[Segment]
# A character, then emoji selectors, keycaps, skin tones or joined emoji. Terminals disagree on its width.
_SEQUENCE = re.compile(
    "(.)(?:[\ufe0f\u20e3\U0001f3fb-\U0001f3ff]|\u200d[\u2190-\u2bff\U0001f000-\U0001faff])+"
)


def cell(words: str, tone: str = "plain", width: int | None = None) -> Segment:
    """Text that is already safe, optionally padded or cut to `width` cells."""
    if width is not None:
        fitted = set_cell_size(words, max(width, 0))
        words = fitted if fitted.startswith(words) else set_cell_size(words, max(width - 1, 0)) + "…"
    return Segment(words, STYLES[tone])


def marked(line: Line, words: tuple[str, ...]) -> Line:
    """With the words that were searched for standing out."""
    found: Line = []
    for part in line:
        done = 0
        for start, end in matching.marks(part.text, words) if words else ():
            style = part.style + STYLES["mark"] if part.style else STYLES["mark"]
            found += [Segment(part.text[done:start], part.style), Segment(part.text[start:end], style)]
            done = end
        found.append(Segment(part.text[done:], part.style))
    return found


def length(line: Line) -> int:
    return sum(cell_len(part.text) for part in line)


def fit(line: Line, width: int) -> Line:
    return Segment.adjust_line_length(line, max(width, 0))


def _steady(part: Segment) -> Segment:
    """Each sequence as its first character, in the cells that were counted for the whole."""
    if part.text.isascii():
        return part
    return part._replace(
        text=_SEQUENCE.sub(lambda found: set_cell_size(found[1], cell_len(found[0])), part.text)
    )


class Lines(Widget):
    """Shows `lines`, and repaints only those that change."""

    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._lines: list[Line] = []
        self._strips: dict[int, Strip] = {}

    def lines(self) -> list[Line]:
        raise NotImplementedError

    def redraw(self) -> None:
        if width := self.size.width:
            before, self._lines = self._lines, self.lines()
            changed = [y for y, (old, new) in enumerate(zip_longest(before, self._lines)) if old != new]
            for y in changed:
                self._strips.pop(y, None)
            if changed:
                self.refresh(Region(0, changed[0], width, changed[-1] - changed[0] + 1))

    def on_resize(self) -> None:
        self.redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        """In place of `render_line`, after which Textual would copy each line several times over."""
        if not self._lines:  # the first paint comes before the first resize
            self._lines = self.lines()
        width, base, paper = self.size.width, self.rich_style, self.background_colors[1]
        for y in crop.line_range:
            if y not in self._strips or self._strips[y].cell_length != width:
                line = fit(self._lines[y] if y < len(self._lines) else [], width)
                line = list(Segment.apply_style(map(_steady, line), base))
                for line_filter in self.get_line_filters():  # NO_COLOR is one
                    line = line_filter.apply(line, paper)
                self._strips[y] = Strip(line, width)
        return [self._strips[y].crop(crop.x, crop.right) for y in crop.line_range]


class Panel(Lines):
    """It draws its own box: with Textual's border, a new title repaints every line."""

    margin = 0
    active = True

    @property
    def inner(self) -> Size:
        return Size(max(self.size.width - 2 - 2 * self.margin, 0), max(self.size.height - 2, 0))

    def body(self) -> tuple[str, list[Line], str]:
        """The title, the lines in sight, and a note for the foot."""
        raise NotImplementedError

    def lines(self) -> list[Line]:
        (width, height), edge = self.inner, "info" if self.active else "rule"
        if not (width and height):
            return []
        title, lines, note = self.body()
        room = self.size.width - 3

        def label(words: str, tone: str) -> Segment:
            words = one_line(words)
            return cell(f" {cell(words, tone, min(cell_len(words), room - 3)).text} " if words else "", tone)

        head, foot = label(title, "title" if self.active else "plain"), label(note, "dim")
        left, right = cell("│" + " " * self.margin, edge), cell(" " * self.margin + "│", edge)
        return [
            [cell("╭─", edge), head, cell("─" * (room - head.cell_length) + "╮", edge)],
            *([left, *fit(lines[y] if y < len(lines) else [], width), right] for y in range(height)),
            [cell("╰" + "─" * (room - foot.cell_length), edge), foot, cell("─╯", edge)],
        ]

    def move(self, lines: int) -> None:
        raise NotImplementedError

    def page(self, pages: float) -> None:
        self.move(int(pages * max(self.inner.height - 1, 2)))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.move(2)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.move(-2)
