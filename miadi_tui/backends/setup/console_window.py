"""The console's own window: one for the whole tmux server."""

import os
import time
from contextlib import suppress

import psutil

from miadi_tui.backends.platform import clock, files, places, tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.tmux import Pane
from miadi_tui.backends.setup import resurrect
from miadi_tui.backends.terminals import shell_prompt

NAME = places.APP
WANTED = "@miadi-console"  # set by our tmux file
OPENED = "@miadi-window"  # a global option: the id of its pane
_STARTUP_SECONDS = 5  # for the programs that a new shell runs first
# Through the person's own shell, whose startup files export the room's token and the editor.
CONSOLE = """exec "$SHELL" -l -i -c 'exec "$MIADI_CONSOLE_BIN"'"""


def _idle(pane: Pane) -> bool:
    """A shell with no job, not even in the background."""
    with suppress(psutil.Error, ValueError):
        return (
            not shell_prompt.occupant(pane) and not psutil.Process(shell_prompt.foreground(pane)).children()
        )
    return False


def _restored_shell(panes: list[Pane]) -> Pane | None:
    """tmux-resurrect brings the window back with a shell in it."""
    alone = f"#{{&&:#{{==:#{{window_name}},{NAME}}},#{{==:#{{window_panes}},1}}}}"
    named = tmux.text("list-panes", "-a", "-f", alone, "-F", "#{pane_id}").split()
    candidates = [pane for pane in panes if pane.pane_id in named]
    if not candidates:
        return None
    return clock.until(lambda: next(filter(_idle, candidates), None), _STARTUP_SECONDS, step=0.1)


def ensure(*, restored: bool = False) -> Pane:
    """With `restored`, the shell that tmux-resurrect left in its place gives way to it."""
    with files.Lock(places.state("locks", "tmux-window.lock")):
        panes, opened = tmux.panes(), tmux.option(OPENED)
        if found := next((pane for pane in panes if pane.pane_id == opened), None):
            return found
        command = ("-e", f"MIADI_CONSOLE_BIN={places.command(places.APP)}", CONSOLE)
        if restored and (left := _restored_shell(panes)):
            tmux.run("respawn-pane", "-k", "-t", opened := left.pane_id, *command)
        else:
            home = os.path.expanduser("~").replace("#", "##")
            place = ("-t", f"{tmux.nearest().session_id}:", "-n", NAME, "-c", home)
            opened = tmux.text("new-window", "-dP", "-F", "#{pane_id}", *place, *command).strip()
        tmux.run("set-option", "-g", OPENED, opened)
        for pane in tmux.panes():
            if pane.pane_id == opened:
                return pane
        raise Problem("the console's window closed at once", "Run `miadi-console` in a pane to see why.")


def close() -> None:
    """Unless its session would end with it."""
    panes, opened = tmux.panes(), tmux.option(OPENED)
    for pane in panes:
        if pane.pane_id == opened and sum(each.session_id == pane.session_id for each in panes) > 1:
            tmux.run("kill-pane", "-t", opened)
    tmux.run("set-option", "-gu", OPENED)


def open_behind(*, restored: bool) -> None:
    """Not while a layout is about to return: tmux-resurrect keeps whatever it finds in a pane's place."""
    starting = time.time() - tmux.server().started < resurrect.STARTING_SECONDS
    if not tmux.option(WANTED) or (starting and not restored and resurrect.continuum_restores()):
        return
    ensure(restored=restored or not tmux.option(OPENED))
