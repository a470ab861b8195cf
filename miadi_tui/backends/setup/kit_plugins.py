"""The kit's plugins: which are enabled, what a switch would lose, and the voices it keeps."""

import glob
import os
from collections.abc import Iterator
from typing import Any

from miadi_tui.backends.agents.claude import capture_health, claude_settings
from miadi_tui.backends.agents.claude.claude_settings import table
from miadi_tui.backends.chronicle.settings import VOICE_GUIDE
from miadi_tui.backends.diary.settings import CARD, PROMPT
from miadi_tui.backends.platform import places
from miadi_tui.backends.setup import settings_part
from miadi_tui.backends.setup.change import Part
from miadi_tui.backends.takes.wake_text import LARGEST_GUIDE

_VOICES = {
    "ava-companion": ((CARD, "skills/ava-companion/SKILL.md"), (PROMPT, "diary/system.md")),
    "mia-episode-companion": ((VOICE_GUIDE, "skills/mia-episode-companion/SKILL.md"),),
}
_PIECES = {"commands/*.md": "the command /{}", "skills/*": "the skill {}", "agents/*.md": "the agent {}"}
# What no listing of the folder shows.
_UNLISTED = {
    capture_health.PLUGIN: [
        "what its later releases add: guards other than git's, steering, notices of neighbouring "
        "sessions, and ledgers of written files, images, publications and memory"
    ],
    "mia-episode-companion": [
        "what its later releases add: thumbs, related cards, the Jev check, prosody, rulings, diagram marks"
    ],
}


def rivals(name: str) -> list[str]:
    """The enabled plugins of that name from other marketplaces."""
    return [
        plugin
        for plugin, on in claude_settings.enabled().items()
        if on and plugin.startswith(f"{name}@") and plugin != f"{name}@{places.APP}"
    ]


def folder(plugin: str) -> str:
    """Its place in its marketplace, which outlasts an update, else Claude Code's copy."""
    name, _, market = plugin.partition("@")
    if top := claude_settings.marketplace_folder(market):
        listed: Any = claude_settings.read(os.path.join(top, ".claude-plugin/marketplace.json"))
        for entry in listed.get("plugins", []):
            if entry.get("name") == name and os.path.isdir(found := f"{top}/{entry.get('source')}"):
                return os.path.normpath(found)
    return str(claude_settings.installed().get(plugin, {}).get("installPath", ""))


def _pieces(top: str) -> Iterator[str]:
    for pattern, words in _PIECES.items():
        for found in sorted(glob.glob(pattern, root_dir=top)):
            yield words.format(os.path.basename(found).removesuffix(".md"))
    for event in table(claude_settings.read(os.path.join(top, "hooks/hooks.json")), "hooks"):
        yield f"its {event} hook"
    if os.path.exists(os.path.join(top, ".mcp.json")):
        yield "its MCP servers"


def losses(plugin: str) -> list[str]:
    name = plugin.partition("@")[0]
    ours = set(_pieces(places.plugin_file(name)))
    theirs = _pieces(top) if (top := folder(plugin)) else ()
    return [*(piece for piece in theirs if piece not in ours), *_UNLISTED.get(name, ())]


def keep_voices(part: Part, plugin: str) -> None:
    """Point our settings at the kit's own texts, unless the person has chosen others."""
    top = folder(plugin)
    for setting, relative in _VOICES.get(plugin.partition("@")[0], ()):
        if top and not setting() and os.path.isfile(text := os.path.join(top, relative)):
            part.changes.append(settings_part.written(setting, text))
            if setting is VOICE_GUIDE and os.path.getsize(text) > LARGEST_GUIDE:
                limit = f"is over the limit of {LARGEST_GUIDE:,} bytes"
                part.notes.append(f"{places.shorten(text)} {limit}. Point voice_guide at a shorter copy.")
