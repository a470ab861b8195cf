"""Runs every check. None changes anything but our caches, and one that fails leaves the rest working."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from miadi_tui.backends.agents import registry
from miadi_tui.backends.doctor import (
    agent_checks,
    claude_checks,
    disk_checks,
    mode_checks,
    recovery_checks,
    system_checks,
    tide_checks,
    tmux_checks,
    upgrade_checks,
)
from miadi_tui.backends.doctor.finding import Finding, from_error
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem, on_mention
from miadi_tui.backends.platform.redact import redact
from miadi_tui.backends.setup import settings_part, setup_parts
from miadi_tui.backends.setup.change_log import ChangeLog
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.backends.terminals.terminal_records import HookFailures, Terminals

Check = Callable[[], Iterable[Finding]]


def _settings(check_the_console: Callable[[], None]) -> list[Finding]:
    """Both the variables and the file, which counts wherever they are not exported."""
    mistakes: list[Problem] = []
    on_mention(mistakes.append)
    for setting in settings_part.every_setting():
        setting()
        setting.in_file()
    check_the_console()
    shown = places.shorten(places.config_file())
    sound = f"{shown} has no mistake" if os.path.exists(places.config_file()) else f"there is no {shown} yet"
    found = [from_error("settings", problem, f"Correct {shown}.") for problem in mistakes]
    return found or [Finding("settings", "ok", sound)]


def _state(read_console_state: Callable[[], object]) -> Iterable[Finding]:
    """Reading one that is damaged raises."""
    ChangeLog()
    read_console_state()
    return ()


def _agents() -> Iterator[Finding]:
    terminals = Terminals(False, (), (), HookFailures(()), (), ())
    try:
        terminals = TerminalsSource().read()
    except Problem as problem:
        yield from_error("agents", problem, "Run `tmux list-panes -a`.", "warning")
    reported = {*map(str, registry.problems()), terminals.hooks.problem}
    for trouble in terminals.problems:
        if trouble not in reported:
            yield Finding("agents", "broken", trouble, "Run `miadi-console terminals list` after mending it.")
    yield from tide_checks.check(terminals)
    yield from recovery_checks.last_restore(terminals)


_CHECKS: tuple[tuple[str, Check], ...] = (
    ("upgrade", upgrade_checks.files),
    ("upgrade", upgrade_checks.programs),
    ("chronicle", system_checks.chronicle),
    ("diary", system_checks.diary),
    ("voices", system_checks.voices),
    ("hub", system_checks.hub),
    ("phone", system_checks.phone),
    ("plugins", claude_checks.installed),
    ("double capture", claude_checks.capture),
    ("project settings", claude_checks.projects),
    ("hook failures", claude_checks.failed_hooks),
    ("restarts", claude_checks.restarts),
    ("claude", agent_checks.claude_version),
    ("other agents", agent_checks.check),
    ("tmux", tmux_checks.version),
    ("tmux keys", tmux_checks.our_file),
    ("resident console", tmux_checks.resident_console),
    ("tmux options", tmux_checks.options),
    ("restore at boot", recovery_checks.at_boot),
    ("memory", recovery_checks.memory),
    ("agents", _agents),
    ("file modes", mode_checks.check),
    ("disk", disk_checks.check),
)


def _run(named: tuple[str, Check]) -> list[Finding]:
    name, check = named
    found: list[Finding] = []
    try:
        found.extend(check())
    except Exception as error:
        found.append(from_error(name, error, "Correct that, and run `miadi-console doctor` again."))
    return found


def _feasible(findings: list[Finding]) -> Iterator[Finding]:
    """Where a fix is a part of setup that this host cannot have, say what setup would."""
    lacking = cache(setup_parts.lacking)
    for finding in findings:
        advised = re.search(r"`miadi-console setup (plugins|agents|tmux|boot)\b", finding.fix)
        if advised and (lack := lacking(advised[1])):
            finding = finding._replace(evidence=f"{finding.evidence}, and {lack.cause}", fix=lack.fix)
        yield finding


def examine(
    check_the_console: Callable[[], None], read_console_state: Callable[[], object], hosts: Check
) -> list[Finding]:
    """The arguments read the settings, the state and the hosts that only the console can judge."""
    findings = _settings(check_the_console)
    checks = (("state", lambda: _state(read_console_state)), ("hosts", hosts), *_CHECKS)
    with ThreadPoolExecutor(8) as pool:
        findings += [finding for found in pool.map(_run, checks) for finding in found]
    findings = list(_feasible(findings))
    # One cause, such as a broken settings.json, may stop several checks.
    distinct = {(each.evidence, each.fix or each.check): each for each in reversed(findings)}
    return [each._replace(evidence=redact(each.evidence)) for each in findings if each in distinct.values()]
