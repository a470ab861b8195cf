"""What is wrong with capture on this host, with the fix. Nothing here changes a file."""

import json
import re
import shutil
from typing import Any, NamedTuple

from miadi_tui.backends.agents import capture_paths, teams
from miadi_tui.backends.capture import settings
from miadi_tui.backends.capture.events import text
from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem

PLUGIN = "miadi-session-observability"
OURS = f"{PLUGIN}@{places.APP}"
# The kit's capture is the scripts of this folder, wherever it is installed.
_KIT_COMMAND = re.compile(r"\bclaude_hooks/")


class KitHook(NamedTuple):
    file: str
    event: str
    command: str


def _settings_file() -> str:
    return places.claude_config("settings.json")


def _settings() -> dict[str, Any]:
    try:
        content = json.loads(files.read_text(_settings_file(), 8 * files.MIB))
    except (OSError, ValueError, Problem):  # Claude Code reports its own settings
        return {}
    return content if isinstance(content, dict) else {}


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _kit_command(handler: object) -> str:
    command = " ".join([text(handler, "command"), *map(str, _items(_table(handler).get("args")))])
    return command if _KIT_COMMAND.search(command) else ""


def kit_hooks() -> list[KitHook]:
    """Each handler in Claude Code's settings that runs the kit's capture."""
    return [
        KitHook(_settings_file(), event, command)
        for event, groups in _table(_settings().get("hooks")).items()
        for group in _items(groups)
        for handler in _items(_table(group).get("hooks"))
        if (command := _kit_command(handler))
    ]


def kit_plugins() -> list[tuple[str, str]]:
    """The settings file and the name of each enabled copy of this plugin from another marketplace."""
    enabled = _table(_settings().get("enabledPlugins"))
    return [
        (_settings_file(), name)
        for name, on in enabled.items()
        if on and name != OURS and name.startswith(f"{PLUGIN}@")
    ]


def without_kit_hooks(content: dict[str, Any]) -> dict[str, Any]:
    """Those settings less the kit's capture handlers, and any group or event that this leaves empty."""
    hooks = dict(_table(content.get("hooks")))
    for event, groups in list(hooks.items()):
        kept = []
        for group in _items(groups):
            handlers = _items(_table(group).get("hooks"))
            others = [handler for handler in handlers if not _kit_command(handler)]
            if others == handlers:
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        if kept:
            hooks[event] = kept
        elif _items(groups):
            del hooks[event]
    if hooks == _table(content.get("hooks")):
        return content
    return {
        key: hooks if key == "hooks" else value for key, value in content.items() if key != "hooks" or hooks
    }


def watched() -> list[str]:
    return [path for path in (_settings_file(), settings.teams_file()) if path]


def problems() -> list[Problem]:
    twice = "so with ours every event is written twice, and its copy is not fully redacted"
    found = [
        Problem(
            f"the kit's capture plugin is also enabled, {twice}",
            f"Run `claude plugin uninstall {name}`, then restart each running session.",
        )
        for _, name in kit_plugins()
    ]
    if wired := kit_hooks():
        found.append(
            Problem(
                f"the kit's capture is also wired in {places.shorten(wired[0].file)}, {twice}",
                "Run `miadi-console setup`, or remove the hooks that run claude_hooks/ from that file; "
                "then restart each running session.",
            )
        )
    if capture_paths.root() == capture_paths.own_root() and shutil.which("tide"):
        found.append(
            Problem(
                f"tide does not look for binding lines in {places.shorten(capture_paths.own_root())}",
                f"Set {capture_paths.ROOT_VARIABLES[0]} to that folder, in your shell and in tide's service.",
            )
        )
    return [*found, *teams.load().problems]
