"""Turns a preview's blocks into lines, lazily: a long text costs only what is looked at."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme

from miadi_tui.backends.platform.text import one_line, visible
from miadi_tui.items.preview import Block
from miadi_tui.widgets.panel import Line
from miadi_tui.widgets.tones import STYLES

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LABEL_WIDTH, SPEAKER_WIDTH = 11, 6
_PIECE = re.compile(r".{1,3000}(?: |$)|.{1,3000}")  # wrapping is per piece, so one huge line stays cheap
_CHUNK = 500
_LONGEST_CHUNK = 6000
_LONGEST_CODE = 700  # characters of any kind that a QR code holds
_COLOUR = re.compile(r"(\x1b\[[0-9;:]*m)|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]")
_FENCE_LANGUAGE = re.compile(r"^ *(```|~~~)[a-z0-9]{1,12}$", re.MULTILINE)
_DIFF_TONES = {"+": "good", "-": "bad", "@": "info"}


@cache
def _console() -> Console:
    styles = {f"markdown.h{level}": STYLES["accent"] + STYLES["strong"] for level in range(1, 7)}
    styles |= {f"markdown.{name}": STYLES["info"] for name in ("code", "link", "link_url", "item.bullet")}
    styles |= {f"markdown.{name}": STYLES["dim"] for name in ("hr", "block_quote")}
    return Console(theme=Theme(styles), force_terminal=True, legacy_windows=False, width=80, height=25)


def _rendered(renderable: RenderableType, width: int) -> list[Line]:
    return _console().render_lines(renderable, _console().options.update_width(max(width, 2)), pad=False)


def wrap(words: str, tone: str, width: int) -> Iterator[Line]:
    for line in words.replace("\r\n", "\n").split("\n"):
        for piece in (found[0] for found in _PIECE.finditer(line)) if line else [""]:
            shown = visible(piece).expandtabs(4)
            if len(shown) * 2 <= width:
                yield [Segment(shown, STYLES[tone])]
            else:
                for part in Text(shown).wrap(_console(), max(width, 2), overflow="fold"):
                    yield [Segment(part.plain, STYLES[tone])]


def _chunks(source: str) -> Iterator[str]:
    """Markdown in pieces that stand alone: cut before an unindented paragraph, outside any fence."""
    chunk: list[str] = []
    size, fence = 0, ""
    for line in source.split("\n"):
        between = size > _CHUNK and not fence and not chunk[-1].strip() and line[:1].strip()
        if between or size > _LONGEST_CHUNK:
            yield "\n".join(chunk)
            chunk, size = [fence] if fence else [], 0
        if marker := re.match(r" {0,3}(`{3,}|~{3,})", line):
            fence = "" if fence and marker[1].startswith(fence) else fence or marker[1]
        chunk.append(line)
        size += len(line) + 1
    yield "\n".join(chunk)


@cache
def markdown_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from rich.markdown import Heading

    Heading.LEVEL_ALIGN["h1"] = "left"
    # Rich drops HTML and link definitions; as plain text, nothing the author wrote goes missing.
    return MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable("reference")


def _all_there(source: str, lines: list[Line]) -> bool:
    """Rendering drops a link's title, an image's address and a table's spare cells, among others."""
    shown = iter("".join(part.text for line in lines for part in line))
    return all(letter in shown for letter in _FENCE_LANGUAGE.sub("", source) if letter.isalnum())


def _markdown(chunk: str, width: int, *, continued: bool, whole: bool = False) -> Iterator[Line]:
    from rich.markdown import Markdown

    if len(chunk) > 2 * _LONGEST_CHUNK:
        yield from wrap(chunk, "plain", width)
        return
    document = Markdown("", hyperlinks=False, code_theme="ansi_dark")
    document.parsed = markdown_parser().parse(visible(chunk))
    lines = [
        [Segment(visible(words), style) for words, style, _ in line] for line in _rendered(document, width)
    ]
    if whole and not _all_there(chunk, lines):
        lines = list(wrap(chunk, "plain", width))
    if continued and lines and any(part.text.strip() for part in lines[0]):
        yield []
    yield from lines


def _terminal(capture: str, room: int) -> Iterator[Line]:
    from rich.ansi import AnsiDecoder

    lines = _COLOUR.sub(lambda found: found[1] or "", capture).split("\n")
    while lines and not _COLOUR.sub("", lines[-1]).strip():
        lines.pop()
    decoder = AnsiDecoder()  # a colour carries over from line to line, so all are decoded
    for line in [decoder.decode_line(line) for line in lines][-max(room, 5) :]:
        yield [Segment(visible(words).expandtabs(), style) for words, style, _ in line.render(_console())]


def _qr(link: str) -> Iterator[Line]:
    import segno

    rows = [list(row) for row in segno.make(link, error="l", micro=False).matrix_iter(border=2)]
    rows.append([0] * len(rows[0]))
    ink = Style(color="#000000", bgcolor="#ffffff")
    for upper, lower in zip(rows[::2], rows[1::2], strict=False):
        yield [Segment("".join(" ▄▀█"[2 * a + b] for a, b in zip(upper, lower, strict=True)), ink)]


def _block(block: Block, width: int, room: int, first: bool) -> Iterator[Line]:
    match block.form:
        case "text":
            yield from wrap(block.text, block.tone, width)
        case "fact" | "speech":
            indent = LABEL_WIDTH if block.form == "fact" else SPEAKER_WIDTH
            for number, line in enumerate(wrap(block.text, block.tone, width - indent)):
                label = "" if number else one_line(block.label, indent - 1)
                yield [Segment(label.ljust(indent), STYLES["dim"]), *line]
        case "heading":
            if not first:
                yield []
            title = Segment(f"{one_line(block.text)} ".lstrip(), STYLES[block.tone] + STYLES["strong"])
            yield [title, Segment("─" * (width - title.cell_length), STYLES["rule"])]
        case "markdown":
            for number, chunk in enumerate(_chunks(block.text)):
                yield from _markdown(chunk, width, continued=number > 0, whole=block.label == "whole")
        case "diff":
            for change in block.text.split("\n"):
                yield from wrap(change, _DIFF_TONES.get(change[:1], "plain"), width)
        case "terminal":
            yield from _terminal(block.text, room)
        case "qr" if len(block.text) > _LONGEST_CODE:
            yield from wrap(block.text, "plain", width)
        case "qr":
            yield from _qr(block.text)


def numbered(blocks: Iterable[Block], width: int, height: int) -> Iterator[tuple[int, Line]]:
    """Each line, after the position of its block."""
    used = 0
    for at, block in enumerate(blocks):
        for line in _block(block, width, height - used, first=not used):
            used += 1
            yield at, line


def typeset(blocks: Iterable[Block], width: int, height: int) -> Iterator[Line]:
    return (line for _, line in numbered(blocks, width, height))


def _pieces(block: Block) -> list[Block]:
    """Wrapped text as blocks that read the same, each short enough to be set at once."""
    lines = block.text.replace("\r\n", "\n").split("\n")
    pieces = (piece for line in lines for piece in _PIECE.findall(line) or [""])
    return [
        Block(block.form, piece, block.tone, "" if at else block.label) for at, piece in enumerate(pieces)
    ]


def upwards(blocks: Iterable[Block], width: int, height: int) -> Iterator[Line]:
    """The lines of blocks that come last first, from the foot up. A long text is set a piece at a time."""
    for block in blocks:
        if block.form != "markdown":
            for piece in reversed(_pieces(block) if block.form in ("text", "speech") else [block]):
                yield from reversed(list(_block(piece, width, height, first=True)))
            continue
        for number, chunk in reversed(list(enumerate(_chunks(block.text)))):
            if len(chunk) > 2 * _LONGEST_CHUNK:
                yield from upwards([Block("text", chunk)], width, height)
            else:
                yield from reversed(list(_markdown(chunk, width, continued=number > 0, whole=True)))
