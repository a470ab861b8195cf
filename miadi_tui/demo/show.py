"""`miadi-console demo`: the ordinary console, inside the sample world's own tmux server."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo import chronicle, panes, permission, room, second_host, stand_in, whole_world
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.terminal import SandboxTerminal

_ENDINGS = (signal.SIGHUP, signal.SIGTERM, signal.SIGINT)
_TMUX_OPTIONS = {
    "escape-time": "10",
    "status-style": "bg=colour236,fg=colour179",
    "status-format[0]": " Sample data, gone when you quit. After a jump, F12 or Alt+0 returns here.",
}
ARRIVAL_SECONDS = 4
TURN_SECONDS = 6
NEW_TAKE = (
    "Just back from the bridge. The water is over the path, and miadi-chronicle://350 may have to wait."
)


def show(screen: str) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("the demo needs a terminal")
    for program in ("git", "tmux"):
        if not shutil.which(program):
            raise Problem(f"the demo needs {program}", "Install it.")
    for ending in _ENDINGS:
        signal.signal(ending, _leave)
    print("Building a sample world…", flush=True)
    with Sandbox() as sandbox:
        try:
            sandbox.env[stand_in.PACE] = str(TURN_SECONDS)
            whole_world.build(sandbox)
            panes.leave_changes(sandbox)
            panes.set_to_work(sandbox)
            _attend(sandbox, screen, second_host.build(sandbox))
        finally:
            _ignore_endings()


def _ignore_endings() -> None:
    """A second signal must not cut the clean-up short."""
    for ending in _ENDINGS:
        signal.signal(ending, signal.SIG_IGN)


def _leave(number: int, _: object) -> None:
    _ignore_endings()
    sys.exit(128 + number)


def _editor() -> str:
    """The user's editor, by its full path, since the sample world has another PATH."""
    for choice in (os.environ.get("VISUAL"), os.environ.get("EDITOR"), "nano", "vi"):
        with suppress(ValueError):
            words = shlex.split(choice or "")
            if words and (program := shutil.which(words[0])):
                return shlex.join([program, *words[1:]])
    return ""


def _attend(sandbox: Sandbox, screen: str, far_agent: StandIn) -> None:
    own = {
        name: os.environ[name]
        for name in ("TERM", "TERMINFO", "COLORTERM", "NO_COLOR", "TZ")
        if name in os.environ
    }
    env = {name: value for name, value in own.items() if name != "TERM"}  # inside, tmux is the terminal
    env |= {"MIADI_CONSOLE_LABEL": "sample data", "EDITOR": _editor()}
    columns, lines = shutil.get_terminal_size()
    console = SandboxTerminal(
        sandbox, places.command("miadi-console"), "--screen", screen, size=(columns, lines), env=env
    )
    for option in _TMUX_OPTIONS.items():
        sandbox.tmux("set-option", "-g", *option)
    for key in ("F12", "M-0"):
        sandbox.tmux("bind-key", "-n", key, "switch-client", "-t", console.pane)
    client = subprocess.Popen(["tmux", "-u", "attach-session", "-t", console.pane], env=sandbox.env | own)
    permission.play(sandbox)
    for arrive in (
        partial(chronicle.push_take, text=NEW_TAKE),
        room.ask_person,
        lambda _: far_agent.tell(f"/finish {second_host.REPLY}"),
    ):
        with suppress(subprocess.TimeoutExpired):
            client.wait(ARRIVAL_SECONDS)
            return
        arrive(sandbox)
    client.wait()
