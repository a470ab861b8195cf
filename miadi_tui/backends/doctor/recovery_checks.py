"""Whether the agents would return after a reboot, and whether they did after the last one."""

import glob
import os
import re
import shlex
from collections.abc import Iterator

from miadi_tui.backends.doctor.finding import Finding, State
from miadi_tui.backends.platform import clock, jsonl, places, tmux, user_file
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.restore import pane_survey
from miadi_tui.backends.setup import boot_part, resurrect, systemd, tmux_config, tmux_part
from miadi_tui.backends.setup.resurrect import HOOK, SAVE_SCRIPT
from miadi_tui.backends.terminals import restore_state, settings, tide
from miadi_tui.backends.terminals.terminal_records import Terminals

_SETUP = "Run `miadi-console setup boot`."
_UNFINISHED: dict[str, State] = {"failed": "broken", "typed": "warning"}
_RESTORE = "Run `miadi-console terminals restore`."


def _units(on_kit_host: bool) -> Iterator[Finding]:
    if on_kit_host:
        names = [systemd.KIT_SERVER, systemd.KIT_TIMER]
    else:
        names = [name for name in (systemd.SERVER, systemd.TIMER) if os.path.exists(systemd.unit_path(name))]
    if not systemd.available():
        fix = "Run doctor from a login session, or see `systemctl --user status`."
        yield Finding("units", "warning", "no systemd user manager answers, so they were not checked", fix)
        return
    if off := [name for name in names if not systemd.enabled(name)]:
        fix = f"Run `systemctl --user enable {' '.join(off)}`."
        yield Finding("units", "broken", f"not enabled: {', '.join(off)}", fix)
    elif names:
        yield Finding("units", "ok", f"enabled: {', '.join(names)}")
    else:
        yield Finding("units", "broken", f"{systemd.SERVER} and {systemd.TIMER} are missing", _SETUP)
    if systemd.lingers():
        yield Finding("linger", "ok", "on")
    else:
        evidence = "off, so tmux starts at login and may end at logout"
        yield Finding("linger", "warning", evidence, f"Run `{systemd.linger_command()}`.")


def _hook(ours: bool) -> Finding:
    check, text = "restore hook", user_file.read(boot_part.path()).text
    variable, root = boot_part.root_assignment()
    if ours and tmux_config.quote(f"={shlex.quote(root)}")[1:-1] not in text:
        evidence = f"it would not read the hooks' capture root, {root} ({variable})"
        return Finding(check, "broken", evidence, _SETUP)
    if ours and tmux_config.quote(shlex.quote(places.command(places.APP)))[1:-1] not in text:
        return Finding(check, "warning", "it runs another install", _SETUP)
    if not tmux_part.running():
        if ours and tmux_config.sourcing("boot", boot_part.path()):
            evidence = f"your tmux configuration has no line for {places.shorten(boot_part.path())}"
            return Finding(check, "broken", evidence, _SETUP)
        return Finding(check, "ok", "it is in your tmux configuration; no server is running to ask")
    hook = tmux.option(HOOK)
    if (boot_part.OUR_HOOK if ours else boot_part.TIDE_HOOK) in hook:
        return Finding(check, "ok", f"it runs {'our' if ours else 'tide’s'} restore")
    fix = (
        f"{_SETUP} Keep our line last in your tmux.conf." if ours else "Run `miadi-terminal enable restore`."
    )
    return Finding(check, "broken", f"{HOOK} is {hook!r}, which restores no agent of ours", fix)


def _layout(on_kit_host: bool) -> Iterator[Finding]:
    lines, live = tmux_config.lines(), tmux_part.running()
    loads = [line for line in lines if re.search(r"\brun(-shell)?\b.*\btpm/tpm\b", line)]
    loads += [line for line in lines if on_kit_host and "session-continuity.conf" in line]
    if loads[1:]:
        evidence = f"tpm loads {len(loads)} times, so the layout is restored as often: {'; '.join(loads)}"
        yield Finding("tpm", "broken", evidence, "Comment out all but the last of those lines.")
    elif loads:
        yield Finding("tpm", "ok", "it loads once")
    last = resurrect.last_save(ask_tmux=live)
    folder = shlex.quote(os.path.dirname(last))
    loaded = live and resurrect.script(SAVE_SCRIPT)
    fix = "Run `miadi-terminal enable restore`." if on_kit_host else _SETUP
    if not (loaded or resurrect.installed()):
        yield Finding("layout", "warning", "without tmux-resurrect, nothing returns by itself", fix)
    elif live and not loaded:
        yield Finding("layout", "broken", "tmux-resurrect is installed, but tmux has not loaded it", fix)
    elif os.path.exists(last):
        yield Finding("layout", "ok", f"it last changed {clock.age(os.path.getmtime(last))} ago")
    elif os.path.islink(last):
        fix = f'Run `cd {folder} && ln -sf "$(ls -t tmux_resurrect_*.txt | head -1)" last`.'
        yield Finding("layout", "broken", f"{places.shorten(last)} points at nothing", fix)
    else:
        fix = "With tmux running, run `miadi-console tmux save`."
        yield Finding("layout", "warning", f"there is no save yet in {places.shorten(last)}", fix)


def at_boot() -> Iterator[Finding]:
    ours, on_kit_host = os.path.exists(boot_part.path()), boot_part.kit_host()
    if not (ours or on_kit_host):
        yield Finding("restore at boot", "unused", "it is not set up", _SETUP)
        return
    yield from _units(on_kit_host)
    yield _hook(ours)
    yield from _layout(on_kit_host)


def memory() -> Iterator[Finding]:
    if room := pane_survey.room():
        yield Finding("memory", "ok", f"a restore has room for {count(room, 'agent')}")
    else:
        fix = f"Free some memory, or lower {settings.MEMORY_FLOOR_GB.how}."
        yield Finding(
            "memory", "warning", "what is free is at the floor: a restore would start no agent", fix
        )


def _tide_steps(server: tmux.Server) -> dict[str, tuple[str, str]]:
    """By session, the outcome and its reason, which tide writes as one text."""
    logs = glob.glob(os.path.join(glob.escape(tide.home("restore")), "agents-*.jsonl"))
    if not logs or os.path.getmtime(latest := max(logs)) < server.started:
        return {}
    return {
        str(step.get("session_id")): str(step.get("done")).partition(": ")[::2] for step in jsonl.read(latest)
    }


def last_restore(terminals: Terminals) -> Iterator[Finding]:
    """A step that failed no longer counts once its agent has run since, or has been dismissed."""
    if lost := [need for need in terminals.needs if need.why == "lost"]:
        yield Finding("lost agents", "warning", f"{count(len(lost), 'agent')} ended with no exit", _RESTORE)
    if not terminals.running:
        return
    server, tried = tmux.server(), restore_state.read()
    outcomes = _tide_steps(server) | {
        session: (attempt.outcome, attempt.reason)
        for session in tried.attempts
        if (attempt := tried.on(server, session))
    }
    settled = {each.session_id for each in terminals.terminals if each.live or each.state == "exited"}
    unfinished = {
        session: (outcome, reason)
        for session, (outcome, reason) in outcomes.items()
        if outcome in _UNFINISHED and session not in {*settled, *tried.dismissed}
    }
    for session, (outcome, reason) in unfinished.items():
        fix = f"Run `miadi-console terminals restore --only {shlex.quote(session)}`."
        evidence = f"{session[:8]} {outcome}" + (f": {reason}" if reason else "")
        yield Finding("last restore", _UNFINISHED[outcome], evidence, fix)
    if outcomes and not unfinished:
        yield Finding("last restore", "ok", f"{count(len(outcomes), 'step')}, none left failed or typed")
