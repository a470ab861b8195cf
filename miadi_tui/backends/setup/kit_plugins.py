"""The kit's plugins: which are enabled, what a switch would lose, and the voices it keeps."""

import os

from miadi_tui.backends.agents.claude import capture_health, claude_plugins
from miadi_tui.backends.chronicle.settings import VOICE_GUIDE
from miadi_tui.backends.diary.settings import CARD, PROMPT
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.setup import settings_part
from miadi_tui.backends.setup.change import Part
from miadi_tui.backends.takes import voice_guide

_VOICES = {
    "ava-companion": ((CARD, "skills/ava-companion/SKILL.md"), (PROMPT, "diary/system.md")),
    "mia-episode-companion": ((VOICE_GUIDE, "skills/mia-episode-companion/SKILL.md"),),
}
# What no listing of the folder shows.
_UNLISTED = {
    capture_health.PLUGIN: [
        "what its later releases add: guards other than git's, steering, notices of neighbouring "
        "sessions, and ledgers of written files, images, publications and memory"
    ],
    "mia-episode-companion": [
        "what its later releases add: the Jev check, prosody, rulings, and replies with steps or to a mark",
        "these, if you switch its phone service too: thumbs, diagram marks, links to the loom and the room, "
        "recording from a canvas or a chart on another site, and the page on a phone that is not paired",
    ],
}


def rivals(name: str) -> list[str]:
    """The enabled plugins of that name from other marketplaces."""
    return [
        plugin
        for plugin, on in claude_plugins.enabled().items()
        if on and plugin.startswith(f"{name}@") and plugin != f"{name}@{places.APP}"
    ]


def losses(plugin: str) -> list[str]:
    name = plugin.partition("@")[0]
    ours = set(claude_plugins.pieces(places.plugin_file(name)))
    theirs = claude_plugins.pieces(top) if (top := claude_plugins.folder(plugin)) else ()
    return [*(piece for piece in theirs if piece not in ours), *_UNLISTED.get(name, ())]


def carry_over(part: Part, plugin: str) -> None:
    """Point our settings at the kit's own texts and keys, unless the user has chosen others."""
    top = claude_plugins.folder(plugin)
    for setting, relative in _VOICES.get(plugin.partition("@")[0], ()):
        if top and not setting() and os.path.isfile(text := os.path.join(top, relative)):
            try:
                if setting is VOICE_GUIDE:
                    voice_guide.read(text)
            except Problem as problem:
                part.notes.append(f"{problem.cause}, so Mia keeps our voice until you set voice_guide.")
            else:
                part.changes.append(settings_part.written(setting, text))
    if plugin.startswith("mia-episode-companion@"):
        settings_part.keep_phone_keys(part)
