"""tide, where it is installed: its program, its daemon, its snapshots and the bindings it reads."""

import os
import shlex
import shutil
import socket
import struct
import time
from collections.abc import Iterator, Mapping

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import claude_settings
from miadi_tui.backends.doctor.finding import Finding, State, from_error
from miadi_tui.backends.platform import clock, fields, places, processes
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.setup import boot_part, programs, systemd
from miadi_tui.backends.terminals import tide
from miadi_tui.backends.terminals.terminal_records import Terminals

_INSTALLS = ("~/.local/share/tide-runtime/venv/bin/tide", "/usr/lib/miadi-tide/tide-runtime/bin/tide", "tide")
_STALE_SECONDS = 180
_RESTART = f"Run `systemctl --user restart {systemd.TIDE}`."


def _program() -> str:
    """The one that the kit's hook would pick."""
    named = (os.path.expanduser(each) for each in (os.environ.get("MIADI_TIDE_BIN"), *_INSTALLS) if each)
    return next(filter(None, map(shutil.which, named)), "")


def _daemon() -> int | None:
    """Its pid (0 where the system does not tell), if it answers a ping."""
    try:
        with socket.socket(socket.AF_UNIX) as line:
            line.settimeout(2)
            line.connect(tide.home("daemon.sock"))
            line.sendall(b'{"action":"ping"}\n')
            answer = fields.parse(line.makefile("rb").readline(4096))
            if (answer.get("ok"), answer.get("data")) != (True, "pong"):
                return None
            if not hasattr(socket, "SO_PEERCRED"):
                return 0
            return int(struct.unpack("3i", line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])
    except OSError:
        return None


def _root(environment: Mapping[str, str], whose: str, state: State) -> Finding:
    hooks, its = (
        claude_settings.capture_root(),
        claude_settings.named_root(environment) or capture_paths.SHARED_ROOT,
    )
    if os.path.realpath(hooks) == os.path.realpath(its):
        return Finding("tide's root", "ok", f"{whose} reads the hooks' bindings")
    variable = capture_paths.ROOT_VARIABLES[0]
    fix = (
        f"Run `systemctl --user edit {systemd.TIDE}`, add `{systemd.assignment(variable, hooks)}` under "
        f"[Service], and restart it. For tide in a shell, `export {variable}={shlex.quote(hooks)}`."
    )
    return Finding("tide's root", state, f"the hooks write under {hooks}, and {whose} looks in {its}", fix)


def _snapshot(terminals: Terminals, state: State) -> Finding:
    check = "tide's snapshot"
    try:
        latest = tide.chosen_snapshot(clock.iso())
    except Problem as problem:
        return from_error(check, Problem(problem.cause), _RESTART, state)
    if time.time() - latest.at > _STALE_SECONDS:
        return Finding(check, state, f"the newest is {clock.age(latest.at)} old", _RESTART)
    named = {run.session_id for run in latest.runs}
    missing = [
        each.address
        for each in terminals.terminals
        if each.pane and each.pid and not each.job and each.session_id and each.session_id not in named
        if processes.launch(each.pid).at < latest.at - 10  # a later one had no time to be seen
    ]
    if missing:
        evidence = f"the newest lacks the agents in {', '.join(missing)}"
        return Finding(check, "warning", evidence, "Run `tide agents list` to see what it makes of them.")
    return Finding(check, "ok", f"{clock.age(latest.at)} old, with {count(len(named), 'agent')}")


def check(terminals: Terminals) -> Iterator[Finding]:
    program, daemon, has_unit = _program(), _daemon(), systemd.enabled(systemd.TIDE)
    restores = not os.path.exists(boot_part.path()) and boot_part.kit_host()
    state: State = "broken" if restores or has_unit else "warning"
    if not (program or restores or has_unit or daemon is not None):
        yield Finding("tide", "unused", "it is not installed, and restore works without it")
        return
    fix = "Run `sudo apt install miadi-tide`, or `miadi-console setup boot --switch` to do without it."
    if not program:
        yield Finding("tide", "broken" if restores else "warning", "its program was not found", fix)
    elif programs.attempt(program, "agents", "--help").code:
        yield Finding("tide", "broken" if restores else "warning", f"{program} has no `agents` command", fix)
    else:
        yield Finding("tide", "ok", places.shorten(program))
    if daemon is not None:
        yield Finding("tide's daemon", "ok", "it answers")
        if terminals.terminals:
            yield _snapshot(terminals, state)
    elif state == "broken":
        evidence = f"nothing answers on {places.shorten(tide.home('daemon.sock'))}, so no snapshot is taken"
        yield Finding(
            "tide's daemon", state, evidence, f"Run `systemctl --user enable --now {systemd.TIDE}`."
        )
    else:
        yield Finding("tide's daemon", "unused", "it is not running", "Run `tide daemon` for snapshots.")
    if daemon:
        yield _root(processes.launch(daemon, capture_paths.ROOT_VARIABLES).variables, "its daemon", "broken")
    elif has_unit:
        yield _root(systemd.environment(systemd.TIDE), systemd.TIDE, "broken")
    else:
        yield _root(os.environ, "tide", state)
