"""A running count of a session's tokens, kept beside its archive so that no reader has to add them up."""

from __future__ import annotations

import json
import os
from zlib import crc32

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.capture.transcript_copy import starts_line
from miadi_tui.backends.platform import fields, files, jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from miadi_tui.backends.capture.session_folder import SessionFolder

VERSION = 2
_GROWING = 32  # the latest replies, whose later records may still raise their counts


def fresh(transcript: str = "") -> dict[str, Any]:
    zeros = [0] * len(transcripts.TOKEN_FIELDS)
    return {
        "version": VERSION,
        "transcript": transcript,
        "offsets": {},  # how far each file has been counted
        "total": zeros,
        "subagents": zeros,  # their part of the total
        "last": zeros,
        "model": "",
        "seen": "",  # a short mark for each reply
        "growing": {},
    }


def load(folder: str) -> dict[str, Any]:
    """Only a cache: a damaged one is counted again."""
    try:
        stored = json.loads(files.read_bytes(os.path.join(folder, capture_paths.TALLY), 64 * files.MIB))
        if stored["version"] == 1:  # it serves until a hook counts again, which may be never
            offsets, growing = (
                {stored["transcript"]: stored.pop("offset")},
                {stored.pop("id"): stored["last"]},
            )
            stored = {**fresh(), **stored, "offsets": offsets, "growing": growing}
    except (OSError, ValueError, LookupError, TypeError):
        return fresh()
    return stored if stored.keys() == fresh().keys() and stored["version"] in (1, VERSION) else fresh()


def add(tally: dict[str, Any], records: Iterable[dict[str, Any]], *, subagent: bool = False) -> None:
    """Each reply counts once, however often it was written. One that was rewound has still been paid for."""
    seen, growing = set(tally["seen"].split()), tally["growing"]
    for record in records:
        if not (used := transcripts.usage(record)):
            continue
        reply, model, counts = used
        reply = reply or fields.text(record, "uuid")
        mark = f"{crc32(reply.encode(errors='replace')):x}{len(reply) and ord(reply[-1]):x}"
        if reply and mark in seen and reply not in growing:
            continue
        before = growing.get(reply, [0] * len(counts)) if reply else [0] * len(counts)
        counts, aside = list(map(max, counts, before)), subagent or record.get("isSidechain")
        for part in ("total", "subagents") if aside else ("total",):
            tally[part] = [
                sum_ + new - old for sum_, new, old in zip(tally[part], counts, before, strict=True)
            ]
        if not aside and (counts != before or not reply):
            tally.update(last=counts, model=model)
        seen.add(mark)
        growing[reply] = counts
        if len(growing) > _GROWING:
            del growing[next(iter(growing))]
    tally["seen"] = " ".join(seen)


class TokenTally:
    def __init__(self, folder: SessionFolder, transcript: str) -> None:
        self._folder, self._transcript = folder, transcript
        self._sources = [transcript, *transcripts.of_subagents(transcript)]

    def _stored(self) -> dict[str, Any]:
        tally = load(self._folder.path)
        same = (tally["version"], tally["transcript"]) == (VERSION, self._transcript) and all(
            starts_line(path, tally["offsets"].get(path, 0)) for path in self._sources
        )
        return tally if same else fresh(self._transcript)

    def backlog(self) -> int:
        offsets: dict[str, int] = self._stored()["offsets"]
        return sum(os.path.getsize(path) - offsets.get(path, 0) for path in self._sources)

    def update(self) -> None:
        tally = self._stored()
        for path in self._sources:
            offset = tally["offsets"].get(path, 0)
            while (step := jsonl.follow(path, offset, 2 * files.MIB))[1] > offset:
                add(tally, step[0], subagent=path != self._transcript)
                tally["offsets"][path] = offset = step[1]
        self._folder.write(capture_paths.TALLY, json.dumps(tally) + "\n")
