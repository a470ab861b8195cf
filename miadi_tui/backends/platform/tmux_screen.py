"""What a tmux pane shows, and where its cursor is."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from miadi_tui.backends.platform import tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.tmux import Pane

_PANES_A_CALL = 32  # tmux takes at most 1,000 arguments


class Cursor(NamedTuple):
    """Where a pane would put the next key."""

    before: str  # the line up to the cursor, wrapped rows joined
    after: str
    tty: str


class Screen(NamedTuple):
    """What a pane shows, and where its cursor is, at one moment."""

    styled: str
    x: int
    y: int
    takes_input: bool  # not after `select-pane -d`


def screen(pane: Pane, *, colours: bool = True) -> Screen:
    ask = ("display-message", "-p", "-t", pane.pane_id, "#{pid} #{cursor_x} #{cursor_y} #{pane_input_off}")
    output = tmux.text(*ask, ";", "capture-pane", "-p", "-e" if colours else "-J", "-t", pane.pane_id)
    facts, _, shown = output.partition("\n")
    answering, x, y, input_off = facts.split(" ")
    if answering != str(pane.server.pid):
        raise Problem(f"the pane {pane.address} has closed")
    return Screen(shown, int(x), int(y), input_off != "1")


def capture(pane: Pane, *, colours: bool = True) -> str:
    """What the pane shows."""
    return screen(pane, colours=colours).styled


def captures(wanted: Sequence[Pane]) -> dict[str, str]:
    """What each shows, without colours, by pane id. Those that have closed are left out."""
    found, end = dict[str, str](), os.urandom(4).hex()
    for first in range(0, len(wanted), _PANES_A_CALL):
        batch, words = wanted[first : first + _PANES_A_CALL], list[str]()
        for pane in batch:
            target = ("-p", "-t", pane.pane_id)
            words += ("capture-pane", "-J", *target, ";", "display-message", *target, f"{end}#{{pid}}", ";")
        try:
            outputs = tmux.text(*words[:-1]).split(f"{end}{batch[0].server.pid}\n")
            found |= zip((pane.pane_id for pane in batch), outputs[:-1], strict=False)
        except Problem:  # tmux gives up at the first that has closed
            for pane in batch:
                with suppress(Problem):
                    found[pane.pane_id] = capture(pane, colours=False)
    return found


def cursors(wanted: Sequence[Pane]) -> dict[str, Cursor]:
    """By pane id. tmux visits every window for each client, so one client asks about many panes."""
    if not wanted:
        return {}
    scope = ("-a",) if wanted[1:] else ("-t", wanted[0].pane_id)
    fields = ("pane_id", "cursor_x", "cursor_y", "pane_width", "pane_tty")
    facts = {pane_id: rest for pane_id, *rest in tmux.rows(fields, "list-panes", *scope, "-F")}
    found, end = {}, os.urandom(4).hex()
    for first in range(0, len(wanted), _PANES_A_CALL):
        batch, words = wanted[first : first + _PANES_A_CALL], list[str]()
        for pane in batch:
            if pane.pane_id not in facts:
                raise Problem(f"the pane {pane.address} has closed")
            y = facts[pane.pane_id][1]
            grab = ("capture-pane", "-p", "-J", "-E", y, "-t", pane.pane_id, "-S")
            words += (*grab, y, ";", *grab, "-60", ";", "display-message", "-p", "-t", pane.pane_id, end, ";")
        outputs = tmux.text(*words[:-1]).split(f"\n{end}\n")
        for pane, output in zip(batch, outputs[:-1], strict=True):
            x, _, width, tty = facts[pane.pane_id]
            found[pane.pane_id] = _cursor(output, int(x), int(width), tty)
    return found


def cursor(pane: Pane) -> Cursor:
    return cursors([pane])[pane.pane_id]


def _cursor(output: str, x: int, width: int, tty: str) -> Cursor:
    """`output` is the cursor's row, then the lines that end with it."""
    row, *above, line = output.split("\n")
    # fish cuts a long prompt to the pane's width, which leaves the cursor on the next row.
    if x == 0 and not line and above and len(above[-1]) == width and above[-1].endswith(" "):
        line = above[-1]
    at = column = 0
    while at < len(row) and column < x:
        column += 0 if combining(row[at]) else 2 if east_asian_width(row[at]) in "WF" else 1
        at += 1
    return Cursor(line.removesuffix(row) + row[:at] + " " * (x - column), row[at:], tty)
