"""The questions that start an agent: where, how, whether in a worktree, and with which first prompt."""

import os
import shlex
from contextlib import suppress

from miadi_tui.backends.agents import launchers
from miadi_tui.backends.agents.launchers import Launcher
from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.launching import starting
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items import agent_panes
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.rows import Row

_MOST_FOLDERS, _MOST_EPISODES, _MOST_LAUNCHERS = 12, 30, 8


def _option(words: str, what: str = "", when: float | None = None) -> Row:
    return Row("", what, "dim", "", when, words)


def _folder(ui: Dialogue, recent: dict[str, float]) -> str:
    here = [item.cwd for item in ui.items if isinstance(item, Terminal) and item.cwd in recent]
    rows = {
        folder: _option(places.shorten(folder), "recent", recent[folder])
        for folder in [*here[:1], *recent][:_MOST_FOLDERS]
    }
    rows[""] = _option("Another folder, or an episode by its number…")
    with suppress(Problem, OSError):
        for name in episodes.names(root := episodes.root())[:_MOST_EPISODES]:
            episode = episodes.load(os.path.join(root, name))
            words = f"{episode.label} {episode.title or episode.slug}"
            rows[episode.path] = _option(words, "episode", recent.get(episode.path))
    if folder := ui.choose("Start an agent in", [(row, folder) for folder, row in rows.items()]):
        return folder
    with ui.compose("new-agent:folder", "The folder, or an episode's number") as typed:
        if os.path.isdir(folder := os.path.join(os.path.expanduser("~"), os.path.expanduser(typed))):
            return os.path.normpath(folder)
        if not typed.removeprefix("ep").isdecimal():
            raise Problem(f"{folder} is not a folder")
        return episodes.find(typed).path


def choose_launcher(ui: Dialogue, known: dict[str, Launcher]) -> Launcher:
    options = [(_option(label), label) for label in list(known)[:_MOST_LAUNCHERS]]
    if label := ui.choose("Start it with", [*options, (_option("Another command…"), "")]):
        return known[label]
    with ui.compose(
        "new-agent:command", "The command, with its flags", start=options[0][1], once=True
    ) as typed:
        try:
            return launchers.typed(shlex.split(typed))
        except ValueError as error:
            raise Problem(f"that is no command ({error})") from None


def _in_repository(folder: str) -> bool:
    above = os.path.dirname(folder)
    return os.path.exists(os.path.join(folder, ".git")) or (above != folder and _in_repository(above))


def start(ui: Dialogue) -> str:
    habits = starting.habits(agent_panes.live(ui))
    folder = _folder(ui, habits.folders)
    launcher, worktree = choose_launcher(ui, habits.launchers), False
    if launcher.kind.makes_worktrees and _in_repository(folder):
        ways = [(_option("In the folder itself"), False), (_option("In a new git worktree"), True)]
        worktree = ui.choose("It works", ways)
    title = f"First prompt, if any, in {places.shorten(folder)}"
    with ui.compose("new-agent:prompt", title, optional=True) as prompt:
        ui.working("Starting…")
        pane = starting.start(folder, launcher, prompt, worktree=worktree)
    ui.feeds.refresh(["terminals"], 1)
    return f"Started {launcher.program} in {pane.address}."
