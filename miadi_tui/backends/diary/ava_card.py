"""Ava's card and diary prompt, and when a starting session gets the card."""

import os
import shlex
from typing import Any

from miadi_tui.backends.diary import ava_label, entry_text, settings
from miadi_tui.backends.platform import console_settings, files, places
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.settings import Setting

PLUGIN = "ava-companion"
LONGEST_CONTEXT = 10_000  # above this, Claude Code shows the model only a preview
_LARGEST_TEXT = 128 * 1024


def _text(setting: Setting[str], *ours: str) -> str:
    path = setting() or places.plugin_file(PLUGIN, *ours)
    try:
        text = entry_text.split(files.read_text(path, _LARGEST_TEXT)).body.strip()
    except OSError as error:
        raise Problem(explain(error), f"Correct {setting.how}.") from None
    if not text:
        raise Problem(f"{path} is empty", f"Correct {setting.how}.")
    return text.replace("{person}", person()).replace("{PERSON}", person().upper())


def person() -> str:
    return " ".join(console_settings.person(settings.PERSON).split())


def card() -> str:
    text = _text(settings.CARD, "skills", PLUGIN, "card.md")
    text = f"Your person is {person()}. Your label is `{ava_label.HEART} :`.\n\n{text}"
    if (length := len(text.encode("utf-16-le", "replace")) // 2) > LONGEST_CONTEXT:  # as JavaScript counts
        raise Problem(
            f"the card {settings.CARD()} makes {length:,} characters, over the limit of {LONGEST_CONTEXT:,}",
            "Shorten it.",
        )
    return text


def diary_prompt() -> str:
    return _text(settings.PROMPT, "diary", "system.md")


def export(session: str, transcript: str) -> None:
    """Tell the session's later Bash calls which session they are in."""
    if path := os.environ.get("CLAUDE_ENV_FILE"):
        values = {"AVA_COMPANION_SESSION_ID": session, "AVA_COMPANION_TRANSCRIPT": transcript}
        lines = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in values.items())
        files.append(os.path.realpath(path), os.fsencode(lines))


def is_due(payload: dict[str, Any], transcript: str) -> bool:
    """Whether this SessionStart brings her card."""
    if os.environ.get("AVA_COMPANION") == "1":
        return True
    if payload.get("source") == "fork" and not os.path.exists(transcript):
        from miadi_tui.backends.agents.claude import fork_parent  # a hook, and forks are rare

        transcript = fork_parent.parent(payload, transcript)
    return payload.get("source") != "startup" and ava_label.she_has_spoken(transcript)
