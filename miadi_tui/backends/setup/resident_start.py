"""Starts the resident console, and has the user's tmux server start it again whenever it ends."""

import os
import shlex
import shutil
import time

from miadi_tui.backends.platform import child, clock, places, resident, tmux
from miadi_tui.backends.platform.problem import Problem

WANTED = "@miadi-console"  # set by our tmux file
SECONDS = 10
SETTLED_SECONDS, LONGEST_PAUSE = 60, 300  # a console that ends sooner waits longer each time
ADVICE = "Run `miadi-console` in a pane to see why."
# Nothing of this server shows, and every key goes straight through it.
_OPTIONS = {
    "status": "off",
    "prefix": "None",
    "escape-time": "0",
    "window-size": "latest",
    "set-clipboard": "on",
}


def program() -> str:
    """By its full path: tmux-continuum takes any process named `tmux` for a second server."""
    return shutil.which("tmux") or "tmux"


def start(early_ends: int = 0) -> None:
    """Unless it has been started already."""
    server, socket = tmux.server(), resident.socket()
    options = _OPTIONS | {"default-terminal": tmux.option("default-terminal")}
    ran = child.run(
        [
            *(program(), "-u", "-S", socket, "-f", os.devnull),
            *(word for option in options.items() for word in ("set-option", "-g", *option, ";")),
            *("new-session", "-d", "-s", "console", "-x", "120", "-y", "36"),
            *("env", "-u", "TMUX_PANE", f"TMUX={server.socket},{server.pid},0"),
            *resident.through_shell(),
        ],
        seconds=SECONDS,
        cwd=os.path.expanduser("~"),
        env={name: value for name, value in os.environ.items() if name not in ("TMUX", resident.POPUP_CLIENT)}
        | {"MIADI_CONSOLE_BIN": places.command(places.APP)},
    )
    if "duplicate session" in ran.errors:
        return
    # Nothing signals that channel, so the wait ends when the private server does, however it goes.
    watch = (
        f"{shlex.join([program(), '-N', '-S', socket])} wait-for end; "
        f'"$MIADI_CONSOLE_BIN" tmux resident --ended {time.time():.0f} {early_ends}'
    )
    tmux.run("run-shell", "-b", tmux.unheeded(f"({watch})"))
    if ran.code:  # after the watch, which also follows up a start that met a server on its way out
        raise Problem(f"the console could not be started: {ran.errors.strip()}")


def wait_until_running() -> None:
    if not clock.until(resident.running, SECONDS * 3, 0.1):
        raise Problem("the resident console did not start", ADVICE)


def start_if_wanted(early_ends: int = 0) -> None:
    if tmux.option(WANTED):
        start(early_ends)
        if not tmux.option(WANTED):  # setup was undone meanwhile
            stop()


def start_again(started: float, early_ends: int) -> None:
    early_ends = early_ends + 1 if time.time() - started < SETTLED_SECONDS else 0
    time.sleep(min(2 ** max(0, early_ends - 2) - 1, LONGEST_PAUSE))
    start_if_wanted(early_ends)


def stop() -> None:
    """Returns once a new one can be started."""
    resident.stop(socket := resident.socket())

    def gone() -> bool:
        try:
            tmux.run("-S", socket, "show-options", "-s", "exit-empty")
        except tmux.NoServer:
            return True
        return False

    clock.until(gone, SECONDS)
