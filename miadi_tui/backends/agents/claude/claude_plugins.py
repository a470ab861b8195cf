"""Claude Code's plugins: which are installed and enabled, where they are, and what each brings."""

import glob
import os
from collections.abc import Iterator, Sequence

from miadi_tui.backends.agents.claude.claude_settings import Json, edit, read
from miadi_tui.backends.platform import clock, fields, places

_PIECES = {"commands/*.md": "the command /{}", "skills/*": "the skill {}", "agents/*.md": "the agent {}"}


def enabled(source: str = "") -> dict[str, bool]:
    """Each plugin that the settings name, as `name@marketplace`. By default, the user's settings."""
    return {name: bool(on) for name, on in fields.part(read(source), "enabledPlugins").items()}


def put_back(source: str, plugin: str, was_enabled: bool | None, rivals: Sequence[str]) -> None:
    """Name `plugin` as before, or not at all for None, and enable again the rivals that are still named."""
    with edit(source) as content:
        named = fields.part(content, "enabledPlugins")
        if was_enabled is None:
            named.pop(plugin, None)
        else:
            content["enabledPlugins"] = named = named | {plugin: was_enabled}
        named.update({rival: True for rival in rivals if rival in named})


def installed() -> dict[str, Json]:
    plugins = fields.part(read(places.claude_config("plugins", "installed_plugins.json")), "plugins")
    return {
        name: install
        for name, installs in plugins.items()
        for install in (installs if isinstance(installs, list) else [installs])
        if isinstance(install, dict) and install.get("scope", "user") == "user"
    }


def active(plugin: str) -> bool:
    return enabled().get(plugin, False) and plugin in installed()


def marketplace_folder(name: str) -> str:
    known = read(places.claude_config("plugins", "known_marketplaces.json"))
    return str(fields.part(known, name).get("installLocation", ""))


def installed_at(plugin: str) -> float:
    return clock.parse(installed().get(plugin, {}).get("installedAt")) or 0


def folder(plugin: str) -> str:
    """Its place in its marketplace, which outlasts an update, else Claude Code's copy."""
    name, _, market = plugin.partition("@")
    if top := marketplace_folder(market):
        for entry in fields.parts(read(os.path.join(top, ".claude-plugin/marketplace.json")), "plugins"):
            if entry.get("name") == name and os.path.isdir(found := f"{top}/{entry.get('source')}"):
                return os.path.normpath(found)
    return str(installed().get(plugin, {}).get("installPath", ""))


def pieces(top: str) -> Iterator[str]:
    """What the plugin in that folder brings, each in a few words."""
    for pattern, words in _PIECES.items():
        for found in sorted(glob.glob(pattern, root_dir=top)):
            yield words.format(os.path.basename(found).removesuffix(".md"))
    for event in fields.part(read(os.path.join(top, "hooks/hooks.json")), "hooks"):
        yield f"its {event} hook"
    if os.path.exists(os.path.join(top, ".mcp.json")):
        yield "its MCP servers"
