"""The reference under a click in a tmux pane. tmux hands over only numbers, so no shell sees the text."""

import os
import time
from itertools import accumulate
from unicodedata import category, east_asian_width

from miadi_tui.backends.platform import files, places, tmux
from miadi_tui.backends.references import spelling

WRAPPED_ROWS = 8  # that a reference is followed over, each way
DOUBLE_CLICK_SECONDS = 1.0


def _end_cell(cell: int, character: str) -> int:
    if character == "\t":
        return cell + 8 - cell % 8
    if category(character) in ("Mn", "Me", "Cf"):
        return cell
    return cell + (2 if east_asian_width(character) in "WF" else 1)


def reference_at(pane_id: str, column: int, line: int) -> str:
    """`line` counts from the top of the pane's history, so output that came after the click moves nothing."""
    row = line - int(tmux.text("display-message", "-p", "-t", pane_id, "#{history_size}"))

    def joined(first: int, last: int) -> list[str]:
        rows = tmux.text("capture-pane", "-p", "-J", "-t", pane_id, "-S", str(first), "-E", str(last))
        return rows.removesuffix("\n").split("\n")

    clicked = joined(row, row)[0]
    before = joined(row - WRAPPED_ROWS, row)[-1].removesuffix(clicked)
    ends = list(accumulate(clicked, _end_cell, initial=0))[1:]
    at = len(before) + sum(end <= column for end in ends)
    found = spelling.spans(before + joined(row, row + WRAPPED_ROWS)[0])
    return next((reference for start, reference in found if start <= at < start + len(reference)), "")


def is_repeat(reference: str) -> bool:
    """A double click opens once."""
    last = places.cache("last-click")
    with files.Lock(last + ".lock"):
        recent = os.path.exists(last) and abs(time.time() - os.path.getmtime(last)) < DOUBLE_CLICK_SECONDS
        if recent and files.read_text(last) == reference:
            return True
        files.write(last, reference, sync=False)
    return False
