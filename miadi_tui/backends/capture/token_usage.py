"""A session's token use, from the archive's running count and what the transcript has gained since."""

import os
from typing import NamedTuple

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.capture import token_tally
from miadi_tui.backends.platform import files, jsonl
from miadi_tui.backends.platform.problem import Problem

TAIL = files.MIB


class Tokens(NamedTuple):
    input: int
    output: int
    cache_read: int
    cache_write: int
    context: int  # the size of the latest request
    model: str
    whole: bool  # False: only the end of a long transcript was counted


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def tokens(session_id: str, transcript_path: str = "") -> Tokens | None:
    """None until the model has answered."""
    try:
        folder = capture_paths.session_folder(session_id)
        count = token_tally.load(folder)
        if count["offset"]:
            behind = _size(count["transcript"]) - count["offset"]
            if behind > 0:
                token_tally.add(count, jsonl.read(count["transcript"], last=min(behind, TAIL)))
        else:
            sources = (
                transcript_path,
                *(os.path.join(folder, name) for name in (capture_paths.RESPONSES, capture_paths.ARCHIVE)),
            )
            source = next(filter(_size, sources), "")
            behind = _size(source)
            token_tally.add(count, jsonl.read(source, last=TAIL))
    except (Problem, OSError):
        return None
    if not any(count["total"]):
        return None
    sent, received, read, written = count["total"]
    return Tokens(
        sent, received, read, written, sum(count["last"]) - count["last"][1], count["model"], behind <= TAIL
    )
