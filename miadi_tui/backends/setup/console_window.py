"""The window and the popup, which are views of the resident console."""

import os
from contextlib import suppress

import psutil

from miadi_tui.backends.platform import clock, files, places, resident, tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.tmux import Pane
from miadi_tui.backends.setup import resident_start, resurrect
from miadi_tui.backends.terminals import shell_prompt

NAME = places.APP
OPENED = "@miadi-window"  # a global option: the id of the pane that opened by itself
_STARTUP_SECONDS = 5  # for the programs that a new shell runs first
_ATTACH = f'"$(command -v tmux)" -u -N -T RGB -S {resident.SOCKET_IN_SHELL}'
# For `sh`. Python starts only if the console is not running. An open popup sets the size, not a window.
VIEW = (
    f'{_ATTACH} has-session 2>/dev/null || "$MIADI_CONSOLE_BIN" tmux resident --now; '
    f"exec {_ATTACH} attach-session -E ${{TMUX_PANE:+-f ignore-size}} >/dev/null"
)
IS_VIEW = f"#{{m:*{resident.SUFFIX}*attach-session*,#{{pane_start_command}}}}"


def _idle(pane: Pane) -> bool:
    """A shell with no job, not even in the background."""
    with suppress(psutil.Error, ValueError):
        return (
            not shell_prompt.occupant(pane) and not psutil.Process(shell_prompt.foreground(pane)).children()
        )
    return False


def _matching(condition: str) -> list[Pane]:
    found = tmux.text("list-panes", "-a", "-f", condition, "-F", "#{pane_id}").split()
    return [pane for pane in tmux.panes() if pane.pane_id in found]


def _restored_shells() -> list[Pane]:
    """tmux-resurrect brings each window back with a shell in it."""
    named = f"#{{&&:#{{==:#{{window_name}},{NAME}}},#{{==:#{{window_panes}},1}}}}"
    candidates = _matching(f"#{{?{IS_VIEW},0,{named}}}")
    clock.until(lambda: all(map(_idle, candidates)), _STARTUP_SECONDS, step=0.1)
    return list(filter(_idle, candidates))


def ensure(*, restored: bool = False) -> Pane:
    """With `restored`, the shells that tmux-resurrect left in place of views give way to new ones."""
    with files.Lock(places.state("locks", "tmux-window.lock")):
        command = ("-e", f"MIADI_CONSOLE_BIN={places.command(places.APP)}", "/bin/sh", "-c", VIEW)
        for left in _restored_shells() if restored else ():
            tmux.run("respawn-pane", "-k", "-t", left.pane_id, *command)
        if not _matching(IS_VIEW):
            home = os.path.expanduser("~").replace("#", "##")
            tmux.run(
                "new-window", "-d", "-t", f"{tmux.nearest().session_id}:", "-n", NAME, "-c", home, *command
            )
        for pane in _matching(IS_VIEW):
            tmux.run("set-option", "-g", OPENED, pane.pane_id)
            return pane
        raise Problem("the console's window closed at once", resident_start.ADVICE)


def close() -> None:
    """Unless its session would end with it."""
    panes, opened = tmux.panes(), tmux.option(OPENED)
    for pane in panes:
        if pane.pane_id == opened and sum(each.session_id == pane.session_id for each in panes) > 1:
            tmux.run("kill-pane", "-t", opened)
    tmux.run("set-option", "-gu", OPENED)


def open_behind(*, restored: bool) -> None:
    """Not while a layout is about to return: tmux-resurrect keeps whatever it finds in a pane's place."""
    if not tmux.option(resident_start.WANTED) or (not restored and resurrect.layout_is_due()):
        return
    ensure(restored=restored or not tmux.option(OPENED))
