"""Whether each kind of agent is of a version that has been tested, and Pi, Codex and Gemini connected."""

import re
from collections.abc import Iterator

from miadi_tui.backends.agents import registry
from miadi_tui.backends.agents.hooked.hooked_kind import HookedKind
from miadi_tui.backends.agents.kind import AgentKind
from miadi_tui.backends.doctor.finding import Finding, from_error
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.setup import agents_part, programs
from miadi_tui.backends.setup.change_log import ChangeLog

_CONNECT = "Run `miadi-console setup agents`."


def _numbers(version: str) -> list[int]:
    return list(map(int, version.split(".")))


def _version(kind: AgentKind) -> str:
    ran = programs.attempt(kind.name, "--version", seconds=20)
    return found[0] if not ran.code and (found := re.search(r"\d+(\.\d+)+", ran.output)) else ""


def _untested(kind: AgentKind, version: str) -> Iterator[Finding]:
    if version and _numbers(version) > _numbers(kind.tested):
        named = f"{kind.title} {version}"
        newer = f"{named} is newer than {kind.tested}, the latest that this release was tested with"
        yield Finding(kind.name, "warning", newer, "If its panes show as unknown, upgrade miadi-console.")


def _findings(kind: HookedKind) -> Iterator[Finding]:
    version = _version(kind)
    named = f"{kind.title} {version}".strip()
    if not version:
        yield Finding(kind.name, "warning", f"{named} gives no version", f"Run `{kind.name} --version`.")
    yield from _untested(kind, version)
    if agents_part.plan_one(kind, ChangeLog()).changes:
        yield Finding(kind.name, "warning", f"{named} is not connected, so no crash brings it back", _CONNECT)
    elif hindrance := kind.hindrance(kind.config()):
        yield from_error(kind.name, hindrance, _CONNECT, "warning")
    else:
        yield Finding(kind.name, "ok", f"{named} is connected")


def claude_version() -> Iterator[Finding]:
    yield from _untested(registry.DEFAULT, _version(registry.DEFAULT))


def check() -> Iterator[Finding]:
    if not (kinds := agents_part.installed()):
        names = ", ".join(kind.name for kind in registry.hooked())
        yield Finding("other agents", "unused", f"none of {names} is on PATH")
    for kind in kinds:
        try:
            yield from _findings(kind)
        except (Problem, OSError) as error:
            yield from_error(kind.name, error, _CONNECT)
