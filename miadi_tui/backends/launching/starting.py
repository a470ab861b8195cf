"""Starting an agent in a new window. It starts from a shell, so it gets the user's own environment."""

import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.agents import binding_trust, capture_paths, launchers, registry
from miadi_tui.backends.agents.bindings import Bindings, Run
from miadi_tui.backends.agents.command_words import is_redacted, quote
from miadi_tui.backends.agents.kind import AgentKind
from miadi_tui.backends.agents.launchers import Launcher
from miadi_tui.backends.platform import clock, processes, tmux, tmux_screen
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line
from miadi_tui.backends.terminals import prompting, shell_prompt, source
from miadi_tui.backends.terminals.settings import PROMPT_WAIT
from miadi_tui.backends.terminals.terminal_records import Terminal

_DECLARED = ("MIADI_TEAM", "MIADI_CHRONICLE_PROD_EPISODE")
_RECENT_RUNS = 200
_SURVIVES = 3  # seconds. One that asks whether to trust a folder names no session until it is answered.


class Habits(NamedTuple):
    """The latest first."""

    folders: dict[str, float]  # with when an agent last worked there
    launchers: dict[str, Launcher]  # by their command


def run_of(terminal: Terminal) -> Run:
    """From the process itself, which no other account can have written."""
    variable = terminal.kind.config_variable
    at, argv, variables = processes.launch(
        terminal.viewer.pid if terminal.viewer else terminal.pid or 0,
        (variable, "MIADI_LAUNCH_ALIAS", *_DECLARED, *terminal.kind.provider.names),
    )
    if terminal.job and (daemon := terminal.kind.daemon):
        argv = tuple(daemon.command_line(terminal.job, terminal.config))
    return Run(
        terminal.session_id,
        began=at,
        at=max(at, terminal.since),
        agent=terminal.kind.name,
        name=terminal.name,
        cwd=terminal.cwd,
        argv=terminal.kind.command_line(terminal.pid or 0, argv),
        alias=variables.get("MIADI_LAUNCH_ALIAS", ""),
        config=variables.get(variable, ""),
        declared=tuple((name, variables[name]) for name in _DECLARED if variables.get(name)),
        provider=terminal.kind.provider.read(variables),
    )


def _restarted(run: Run) -> bool:
    return bool(run.kind.resumed_in(run.argv)) or run.session_id in run.argv


def habits(live: Sequence[Terminal]) -> Habits:
    past: Sequence[Run] = ()
    with suppress(Problem, OSError):
        past = Bindings().read(capture_paths.bindings_path())[-_RECENT_RUNS:]
    if binding_trust.lines_are_shared():
        past = list(filter(binding_trust.vouched_for, past))
    runs = [*map(run_of, live), *past]
    folders: dict[str, float] = {}
    for run in sorted(runs, key=lambda run: -run.at):
        if run.cwd not in folders and os.path.isabs(run.cwd) and os.path.isdir(run.cwd):
            folders[run.cwd] = run.at
    # A restart's or a fork's flags are ours, and may hold a permission mode that the user never typed.
    typed = [run for run in runs if run.argv and not _restarted(run)]
    used = [launchers.of_run(run) for run in sorted(typed, key=lambda run: -run.began)]
    usual = {(kind.config_variable, kind.config()) for kind in registry.KINDS.values()}
    found: dict[str, Launcher] = {}
    plain = [name for name in registry.KINDS if name == registry.DEFAULT.name or shutil.which(name)]
    for each in dict.fromkeys((*used, *launchers.aliases(), *(Launcher(name, name) for name in plain))):
        command = each.command(each.flags)
        if each.agent in registry.KINDS and not is_redacted(command):
            label = each._replace(variables=tuple(set(each.variables) - usual)).command(each.flags)
            found.setdefault(label, each)
    return Habits(folders, found)


def _await_start(pane: tmux.Pane, kind: AgentKind, config: str) -> None:
    began = time.monotonic()

    def started() -> bool:
        age = time.monotonic() - began
        if shell_prompt.occupant(tmux.fresh(pane)):
            return age > _SURVIVES or kind.session(shell_prompt.foreground(pane), config) is not None
        if age > 1 and shell_prompt.readiness(pane, probe=False) == "ready":
            lines = [line for line in tmux_screen.capture(pane, colours=False).split("\n") if line.strip()]
            raise Problem(
                f"the agent in {pane.address} ended at once: {one_line(' '.join(lines[-3:-1]), 300)}"
            )
        return False

    if not clock.until(started, PROMPT_WAIT(), 0.1):
        raise Problem(f"no agent has started in {pane.address}", "Look at that pane.")


def in_folder(folder: str, command: str) -> str:
    if not os.path.isdir(folder):
        raise Problem(f"{folder} is not a folder")
    return f"cd {quote(folder)} && {command}"


def shell_window(folder: str, name: str = "", beside: tmux.Pane | None = None) -> tmux.Pane:
    """A new one, once its shell shows a prompt."""
    pane = tmux.new_window(beside or tmux.nearest(), folder, name=name or os.path.basename(folder))
    shell_prompt.await_prompt(pane, PROMPT_WAIT())
    return pane


def open_window(
    folder: str, launcher: Launcher, arguments: Sequence[str], name: str = "", beside: tmux.Pane | None = None
) -> tmux.Pane:
    """Returns once the agent runs."""
    line = in_folder(folder, launcher.command(arguments))
    pane = shell_window(folder, name, beside)
    tmux.paste(pane, line)
    tmux.enter(pane)
    _await_start(pane, launcher.kind, dict(launcher.variables).get(launcher.kind.config_variable, ""))
    return pane


def attach(terminal: Terminal) -> tmux.Pane:
    """A new window that shows a background session."""
    if not (terminal.job and (daemon := terminal.kind.daemon)):
        raise Problem("this agent has no pane")
    folder = terminal.cwd if os.path.isdir(terminal.cwd) else os.path.expanduser("~")
    launcher = launchers.plain(terminal.kind, terminal.config)
    pane = open_window(folder, launcher, daemon.attach_arguments(terminal.job), terminal.label[:30])
    with suppress(Problem, OSError):  # the next witness tries again
        source.witness()
    return pane


def start(
    folder: str, launcher: Launcher, prompt: str = "", *, worktree: bool = False, name: str = ""
) -> tmux.Pane:
    prompt = prompting.plain(prompt)
    return open_window(
        folder, launcher, launcher.kind.start_arguments(launcher.flags, prompt, worktree), name
    )
