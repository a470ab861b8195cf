"""The user's guide to how Mia speaks. Of the kit's skill, only the passages on her voice count."""

import re

from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem

LARGEST = 24 * 1024  # Claude Code cuts the output of a command at 30,000 characters
_KIT_SKILL = re.compile(r"---\s*\n(?:.+\n)*?name: *[\"']?mia-episode-companion\b")
_ON_VOICE = re.compile(r"## .*\b(speaking|speaks|voice|shape of a return)\b", re.IGNORECASE)
_MECHANICS = re.compile(r"--|[/$ ]|[A-Z]_[A-Z]")  # in code: a flag, a path, a command or a variable


def _voice_in(skill: str) -> str:
    """Its other passages give orders for the kit's scripts, which ours would refuse."""
    sections = filter(_ON_VOICE.match, re.split(r"(?m)^(?=## )", skill))
    passages = (each for section in sections for each in re.split(r"(?m)(?<=\n\n)|^(?=[-*] )", section))
    return "".join(each for each in passages if not any(map(_MECHANICS.search, each.split("`")[1::2])))


def read(path: str) -> str:
    words = files.read_text(path).replace("\r\n", "\n")
    if _KIT_SKILL.match(words) and not (words := _voice_in(words)):
        raise Problem(f"{places.shorten(path)} is a skill with no section on Mia's voice")
    if len(words.encode(errors="replace")) > LARGEST:
        raise Problem(f"{places.shorten(path)} is over the limit of {LARGEST:,} bytes")
    return words.strip()
