"""What the commit of a take looks like: its subject, and the files that it may hold."""

import re
from collections.abc import Sequence

from miadi_tui.backends.platform.text import storable

TEXT_FILE = re.compile(r"(capture|transcription|purpose)\.json|transcription_[^/]*\.txt")
_IN_A_TAKE = re.compile(r"(?:.*/)?captures/([^/]+)/(.+)", re.DOTALL)


def subject(take: str, episode: str) -> str:
    """As git will give it back, whatever the folders are called."""
    return " ".join(storable(f"Store {take} in Episode {episode}").split())


def is_one_take(said: str, paths: Sequence[str], asked: Sequence[str]) -> bool:
    """Whether each path is a text of the take that this subject names, or a file of it that was `asked`."""
    return all(
        (found := _IN_A_TAKE.fullmatch(path))
        and said.startswith(subject(found[1], ""))
        and (path in asked or TEXT_FILE.fullmatch(found[2]))
        for path in paths
    )
