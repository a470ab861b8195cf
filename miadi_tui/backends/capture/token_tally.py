"""A running count of a transcript's tokens, kept beside its archive so that no reader has to add them up."""

from __future__ import annotations

import json
import os

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.capture.transcript_copy import starts_line
from miadi_tui.backends.platform import files, jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from miadi_tui.backends.capture.session_folder import SessionFolder

VERSION = 1


def fresh(transcript: str = "") -> dict[str, Any]:
    zeros = [0] * len(transcripts.TOKEN_FIELDS)
    return {
        "version": VERSION,
        "transcript": transcript,
        "offset": 0,
        "total": zeros,
        "last": zeros,
        "id": "",
        "model": "",
    }


def load(folder: str) -> dict[str, Any]:
    """Only a cache: a damaged one is counted again."""
    try:
        stored = json.loads(files.read_bytes(os.path.join(folder, capture_paths.TALLY), files.MIB))
    except (OSError, ValueError):
        return fresh()
    sound = isinstance(stored, dict) and stored.keys() == fresh().keys() and stored["version"] == VERSION
    return stored if sound else fresh()


def add(tally: dict[str, Any], records: list[dict[str, Any]]) -> None:
    for reply, model, counts in filter(None, map(transcripts.usage, records)):
        repeated = tally["last"] if reply and reply == tally["id"] else [0] * len(counts)
        tally["total"] = [
            sum_ + new - old for sum_, new, old in zip(tally["total"], counts, repeated, strict=True)
        ]
        tally.update(last=counts, id=reply, model=model)


class TokenTally:
    def __init__(self, folder: SessionFolder, transcript: str) -> None:
        self._folder, self._transcript = folder, transcript

    def _stored(self) -> dict[str, Any]:
        tally = load(self._folder.path)
        same = tally["transcript"] == self._transcript and starts_line(self._transcript, tally["offset"])
        return tally if same else fresh(self._transcript)

    def backlog(self) -> int:
        offset: int = self._stored()["offset"]
        return os.path.getsize(self._transcript) - offset

    def update(self) -> None:
        tally = self._stored()
        while (step := jsonl.follow(self._transcript, tally["offset"], 2 * files.MIB))[1] > tally["offset"]:
            add(tally, step[0])
            tally["offset"] = step[1]
        self._folder.write(capture_paths.TALLY, json.dumps(tally) + "\n")
