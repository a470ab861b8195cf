"""The resident console's home: a private tmux server beside the user's, which the popup and window attach to.

Being no session of the user's server, it is never listed, saved, restored or attached to by mistake.
"""

import os
import signal
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.platform import processes, tmux
from miadi_tui.backends.platform.problem import Problem

FLAG = "--resident"
SUFFIX = ".miadi-console"
SOCKET_IN_SHELL = f'"${{TMUX%,*}}{SUFFIX}"'
POPUP_CLIENT = "MIADI_CONSOLE_CLIENT"  # in a popup: the user's client that it covers
SHELL_FILES = (
    *("~/.profile", "~/.bash_profile", "~/.bash_login", "~/.bashrc", "~/.zshenv", "~/.zprofile", "~/.zshrc"),
    "~/.config/fish/config.fish",
)

ASKED = signal.SIGURG  # ignored by default, so it cannot end a console that is still starting
_EPISODE = "@miadi-episode"


class ResidentView(NamedTuple):
    """A popup or a window that shows the resident console."""

    name: str  # as a client of the private server
    popup_client: str
    pane_id: str  # the window's


def through_shell() -> list[str]:
    """The command that starts it. The shell's startup files export the room's token and the editor."""
    return [os.environ.get("SHELL") or "/bin/sh", "-l", "-i", "-c", f'exec "$MIADI_CONSOLE_BIN" {FLAG}']


def socket() -> str:
    """`TMUX` names the user's server by socket and pid, so a later server never finds an earlier console."""
    server = os.environ.get("TMUX", "").rpartition(",")[0] or "{},{}".format(*tmux.server()[:2])
    return server + SUFFIX


def _rows(fields: tuple[str, ...], *command: str) -> list[list[str]]:
    with suppress(tmux.NoServer):
        return tmux.rows(fields, "-S", socket(), *command)
    return []


def _console() -> processes.Process | None:
    """The console itself, and not the shell that starts it."""
    with suppress(Problem):
        for (pid,) in _rows(("pane_pid",), "list-panes", "-a", "-F"):
            if FLAG in processes.launch(int(pid)).argv:
                return processes.find(int(pid))
    return None


def running() -> bool:
    return _console() is not None


def ask_for_episode(number: int) -> None:
    tmux.run("-S", socket(), "set-option", "-g", _EPISODE, str(number))
    if console := _console():
        console.signal(ASKED)


def episode_asked_for() -> int | None:
    """Each request is given once."""
    with suppress(Problem, ValueError):
        take = ("show-options", "-gqv", _EPISODE, ";", "set-option", "-gu", _EPISODE)
        return int(tmux.text("-S", socket(), *take))
    return None


def _views(*command: str) -> list[ResidentView]:
    found = []
    for name, pid in _rows(("client_name", "client_pid"), *command):
        if name:
            told = processes.launch(int(pid), (POPUP_CLIENT, "TMUX_PANE")).variables
            found.append(ResidentView(name, told.get(POPUP_CLIENT, ""), told.get("TMUX_PANE", "")))
    return found


def views() -> list[ResidentView]:
    return _views("list-clients", "-F")


def view_in_use() -> ResidentView | None:
    """The one that had the latest key."""
    return next(iter(_views("display-message", "-p")), None)


def hide(view: ResidentView) -> None:
    tmux.run("-S", socket(), "detach-client", "-t", view.name)


def stop(path: str) -> None:
    """The console sees its terminal close, and keeps its drafts."""
    with suppress(tmux.NoServer):
        tmux.run("-S", path, "kill-server")
