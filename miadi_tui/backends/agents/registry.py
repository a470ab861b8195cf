"""Every kind of agent that we know."""

from collections.abc import Sequence

from miadi_tui.backends.agents import capture_paths, settings, teams
from miadi_tui.backends.agents.claude.claude_kind import ClaudeCode
from miadi_tui.backends.agents.codex.codex_kind import Codex
from miadi_tui.backends.agents.flags import FlagRules
from miadi_tui.backends.agents.gemini.gemini_kind import Gemini
from miadi_tui.backends.agents.hooked.hooked_kind import HookedKind
from miadi_tui.backends.agents.kind import AgentKind
from miadi_tui.backends.agents.pi.pi_kind import Pi
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem

DEFAULT = ClaudeCode()  # the one we start, and the one meant by a line or a note that names none
_HERMES = FlagRules.of(
    commands="chat",
    switches="--checkpoints --pass-session-id --quiet --tui --verbose --worktree --yolo -Q -v -w",
    values="--model --profile --provider --query --resume --skills --toolsets -m -p -q -r -s -t",
    optional="--continue -c",
    dropped="--continue --query --resume --worktree -c -q -r -w",
    harmless="chat --model --verbose -m -v",
)
KINDS = {
    kind.name: kind
    for kind in (DEFAULT, Codex(), Gemini(), AgentKind("hermes", ("--resume", "-r"), _HERMES), Pi())
}


def named(name: str) -> AgentKind:
    """A binding line may name any agent at all."""
    return KINDS.get(name or DEFAULT.name) or AgentKind(name)


def hooked() -> list[HookedKind]:
    """Those that `setup agents` connects."""
    return [kind for kind in KINDS.values() if isinstance(kind, HookedKind)]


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
    import shutil  # not at the top, for the hooks' sake

    found = [problem for kind in KINDS.values() for problem in kind.problems()]
    if capture_paths.root() == capture_paths.own_root() and shutil.which("tide"):
        found.append(
            Problem(
                f"tide does not look for binding lines in {places.shorten(capture_paths.own_root())}",
                f"Set {capture_paths.ROOT_VARIABLES[0]} to that folder, in your shell and in tide's service.",
            )
        )
    return [*found, *teams.load().problems]
