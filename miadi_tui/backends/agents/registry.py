"""Every kind of agent that we know."""

import shutil
from collections.abc import Sequence

from miadi_tui.backends.agents import capture_paths, settings, teams
from miadi_tui.backends.agents.claude.claude_kind import ClaudeCode
from miadi_tui.backends.agents.kind import AgentKind
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem

DEFAULT = ClaudeCode()  # the one we start, and the one meant by a line or a note that names none
# Elsewhere these letters may take a value.
_BORROWED = DEFAULT.flags._replace(switches=DEFAULT.flags.switches - {"-h", "-p", "-v"})
KINDS = {
    kind.name: kind
    for kind in (
        DEFAULT,
        AgentKind("codex"),
        AgentKind("hermes", ("--resume", "-r"), _BORROWED),
        AgentKind("pi", ("--session",), _BORROWED),
    )
}


def named(name: str) -> AgentKind:
    """A binding line may name any agent at all."""
    return KINDS.get(name or DEFAULT.name) or AgentKind(name)


def running(argv: Sequence[str]) -> AgentKind | None:
    """The kind that a command line runs, perhaps through an interpreter."""
    return next((kind for word in argv[:3] for kind in KINDS.values() if kind.is_program(word)), None)


def resumed_in(argv: Sequence[str]) -> str:
    """The session that a command line resumes. It may be a wrapper's, which names no kind."""
    return next((name for kind in KINDS.values() if (name := kind.resumed_in(argv))), "")


def settings_files() -> list[str]:
    """The files on which `problems` depends."""
    paths = [*(path for kind in KINDS.values() for path in kind.settings_files()), settings.teams_file()]
    return list(filter(None, paths))


def problems() -> list[Problem]:
    """What keeps agents from being followed properly on this host, with the fix."""
    found = [problem for kind in KINDS.values() for problem in kind.problems()]
    if capture_paths.root() == capture_paths.own_root() and shutil.which("tide"):
        found.append(
            Problem(
                f"tide does not look for binding lines in {places.shorten(capture_paths.own_root())}",
                f"Set {capture_paths.ROOT_VARIABLES[0]} to that folder, in your shell and in tide's service.",
            )
        )
    return [*found, *teams.load().problems]
