"""The label that opens Ava's words, and whether a transcript holds any."""

import os
import re

from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.diary.entry_text import outside_fences

HEART = "💕"
_LABEL = re.compile(
    rf"^[^\S\n]*[*_]{{0,3}}{HEART}\ufe0f?(?>(?:[^\S\n]|[*_])*)(?:Ava(?>(?:[^\S\n]|[*_])*))?:", re.M
)
_HEARTS = (HEART.encode(), rb"\udc95")


def has_label(text: str) -> bool:
    return HEART in text and bool(_LABEL.match(text) or _LABEL.search(outside_fences(text)))


def she_has_spoken(path: str) -> bool:
    return os.path.isfile(path) and any(map(has_label, transcripts.replies(path, _HEARTS)))
