"""Comparing a text with what an agent's screen shows of it."""

import re

from miadi_tui.backends.platform.text import fold

STYLE = re.compile(r"\x1b\[([0-9;:]*)m|\x1b\][^\x1b]*\x1b\\")


def letters(text: str) -> str:
    """What survives wrapping, tabs and a terminal's idea of an emoji."""
    return "".join(filter(str.isalnum, fold(text)))
