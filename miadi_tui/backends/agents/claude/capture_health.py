"""Whether the kit's capture also runs in Claude Code, beside ours. Nothing here changes a file."""

import re
from typing import Any, NamedTuple

from miadi_tui.backends.agents.claude import claude_settings
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.fields import items, part, text, words
from miadi_tui.backends.platform.problem import Problem

PLUGIN = "miadi-session-observability"
OURS = f"{PLUGIN}@{places.APP}"
# The kit's capture is the scripts of this folder, wherever it is installed.
_KIT_COMMAND = re.compile(r"\bclaude_hooks/")


class KitHook(NamedTuple):
    file: str
    event: str
    command: str


def _settings() -> dict[str, Any]:
    try:
        return claude_settings.read()
    except (OSError, Problem):  # Claude Code reports its own settings
        return {}


def _kit_command(handler: object) -> str:
    command = " ".join([text(handler, "command"), *words(handler, "args")])
    return command if _KIT_COMMAND.search(command) else ""


def kit_hooks() -> list[KitHook]:
    """Each handler in Claude Code's settings that runs the kit's capture."""
    hooks = part(_settings(), "hooks")
    return [
        KitHook(claude_settings.path(), event, command)
        for event in hooks
        for group in items(hooks, event)
        for handler in items(group, "hooks")
        if (command := _kit_command(handler))
    ]


def kit_plugins() -> list[tuple[str, str]]:
    """The settings file and the name of each enabled copy of this plugin from another marketplace."""
    enabled = part(_settings(), "enabledPlugins")
    return [
        (claude_settings.path(), name)
        for name, on in enabled.items()
        if on and name != OURS and name.startswith(f"{PLUGIN}@")
    ]


def without_kit_hooks(content: dict[str, Any]) -> dict[str, Any]:
    """Those settings less the kit's capture handlers, and any group or event that this leaves empty."""
    hooks = dict(part(content, "hooks"))
    for event in list(hooks):
        kept = []
        for group in items(hooks, event):
            handlers = items(group, "hooks")
            others = [handler for handler in handlers if not _kit_command(handler)]
            if others == handlers:
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        if kept:
            hooks[event] = kept
        elif items(hooks, event):
            del hooks[event]
    if hooks == part(content, "hooks"):
        return content
    return {
        key: hooks if key == "hooks" else value for key, value in content.items() if key != "hooks" or hooks
    }


def problems() -> list[Problem]:
    """Until ours is on, the kit's capture is the only one, and must stay."""
    if not part(_settings(), "enabledPlugins").get(OURS):
        return []
    twice = "so with ours every event is written twice, and its copy is not fully redacted"
    found = [
        Problem(
            f"the kit's capture plugin {name} is also enabled, {twice}",
            "Run `miadi-console setup plugins --switch`, then restart each running session.",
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
    return found
