"""JSON lines, written whole and read forgivingly. Hooks import this: keep its imports light."""

from __future__ import annotations

import json
import os

from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_DECODER = json.JSONDecoder()


def encode(record: object) -> bytes:
    """One compact line. Unicode's own line breaks are escaped, because tide splits on them."""
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    if not text.isascii():
        text = text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
    # A lone surrogate becomes its JSON escape.
    return text.encode(errors="backslashreplace") + b"\n"


def append(path: files.AnyPath, record: object, *, mode: int = files.PRIVATE, sync: bool = False) -> None:
    files.append(path, encode(record), mode=mode, sync=sync)


def parse(data: bytes, skipped: list[int] | None = None) -> Iterator[dict[str, Any]]:
    """Every whole object in `data`: glued, indented and blank lines pass, half-written ones are skipped.

    `skipped` receives the number of each line at which that happened.
    """
    text, start = decode(data), 0
    while start >= 0:
        # A parse error counts the lines before it, so each record is parsed from its own slice.
        following = _next_record(text, start)
        piece = text[start:following] if following >= 0 else text[start:]
        at = 0
        while piece.startswith("{", at):
            try:
                record, at = _DECODER.raw_decode(piece, at)
            except (ValueError, RecursionError):
                break
            yield record
        if skipped is not None and (rest := piece[at:].lstrip()):
            skipped.append(text.count("\n", 0, start + len(piece) - len(rest)) + 1)
        start = following


def _next_record(text: str, start: int) -> int:
    found = text.find("\n{", start)
    return found + 1 if found >= 0 else -1


def read(
    path: files.AnyPath, *, last: int | None = None, skipped: list[int] | None = None
) -> list[dict[str, Any]]:
    """The records of a file, or of its `last` bytes. A missing file has none."""
    try:
        with open(path, "rb") as file:
            unread = 0 if last is None else os.fstat(file.fileno()).st_size - last
            if unread > 0:
                file.seek(unread - 1)
                file.readline()
            return list(parse(file.read(), skipped))
    except FileNotFoundError:
        return []


def follow(path: files.AnyPath, offset: int, most: int = -1) -> tuple[list[dict[str, Any]], int]:
    """The records on whole lines after `offset` (about `most` bytes of them), and the next offset."""
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            data = file.read(most) + file.readline()
    except FileNotFoundError:
        return [], offset
    whole = data.rfind(b"\n") + 1
    return list(parse(data[:whole])), offset + whole
