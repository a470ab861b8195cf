"""A session's token use, from the archive's running count and what the transcript has gained since."""

import glob
import os
from typing import Any, NamedTuple

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import transcripts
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
    subagents: tuple[int, ...] = (0, 0, 0, 0)  # their part of the first four


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _sources(folder: str, count: dict[str, Any], transcript: str) -> list[str]:
    """The conversation, then those of its subagents: the agent's own files, else our copies."""
    copies = [os.path.join(folder, name) for name in (capture_paths.RESPONSES, capture_paths.ARCHIVE)]
    main = count["transcript"] if count["offsets"] else next(filter(_size, (transcript, *copies)), "")
    subagents = transcripts.of_subagents(count["transcript"] or transcript or folder)
    if not subagents and len(count["offsets"]) <= 1:
        subagents = sorted(glob.glob(f"{glob.escape(folder)}/agents/*.transcript.jsonl"))
    return [main, *subagents]


def tokens(session_id: str, transcript_path: str = "") -> Tokens | None:
    """None until the model has answered."""
    whole, room = True, 16 * TAIL
    try:
        folder = capture_paths.session_folder(session_id)
        count = token_tally.load(folder)
        for number, path in enumerate(_sources(folder, count, transcript_path)):
            if (behind := _size(path) - count["offsets"].get(path, 0)) > 0:
                read = min(behind, TAIL, room)
                token_tally.add(count, jsonl.read(path, last=read), subagent=number > 0)
                whole, room = whole and read == behind, room - read
    except (Problem, OSError):
        return None
    if not any(count["total"]):
        return None
    sent, received, cached, written = count["total"]
    context = sum(count["last"]) - count["last"][1]
    return Tokens(sent, received, cached, written, context, count["model"], whole, tuple(count["subagents"]))
