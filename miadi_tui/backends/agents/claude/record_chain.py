"""The records of a transcript that stand: each once, and none of a turn that the user rewound.

Each record names its parent. A rewind leaves the abandoned records in the file, off the chain that leads to
the last one. So do tools that ran side by side, so only a branch that starts at a prompt is dropped.
"""

import re
from array import array
from collections.abc import Iterator
from itertools import compress, count
from typing import Any

from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.platform import fields

_HEAD = re.compile(
    rb'\{"parentUuid":"([^"]+)","isSidechain":false,(?:"promptId":"[^"]*",)?'
    rb'(?:("type":"user","message":\{"role":"user","content":)(?:(")|\[\{"tool_use_id")'
    rb'|("message":\{)|"attachment":|"type":"system")'
)
_ROOT = -1  # the position above the first record
_UUID_KEY = b'"uuid":"'
_UUID = re.compile(rb'"uuid":"([^"]+)"(,"timestamp":")?')


def _glance(line: bytes) -> tuple[bytes, bytes | None, bool, bool]:
    """A record's id and parent, and whether it is a message and a prompt. Few lines need parsing for that."""
    if (head := _HEAD.match(line)) and line.endswith(b"}\n"):
        parent, user, typed, agent = head.groups()
        last = _UUID.match(line, at := line.rfind(_UUID_KEY))
        # A prompt or a reply has its id after its content. Elsewhere, the last may be one that a tool gave.
        if last and (((typed or agent) and last[2]) or line.rfind(_UUID_KEY, 0, at) < 0):
            return last[1], parent, (user or agent) is not None, typed is not None
    if line.find(b'"uuid"') < 0:
        return b"", None, False, False
    record = transcripts.parse(line)
    if record.get("isSidechain"):
        return b"", None, False, False
    uuid, parent = (
        fields.text(record, *keys).encode(errors="replace")
        for keys in (["uuid"], ["parentUuid", "logicalParentUuid"])
    )
    kind = record.get("type")
    prompt = kind == "user" and not any(transcripts.blocks(transcripts.content(record), "tool_result"))
    return uuid, parent if "parentUuid" in record else None, kind in ("user", "assistant"), prompt


class _Chain:
    """Records by their position. Nearly all follow the one above, so only the others' parents are kept."""

    def __init__(self, lines: Iterator[bytes]) -> None:
        self.doubled: list[int] = []  # the numbers of lines that repeat a record
        self.numbers, self.prompts, self.leaf = array("q"), bytearray(), _ROOT
        ids: dict[int, None] = {}  # in order, and as hashes, which take a third of the room
        named: dict[int, bytes] = {}
        before, chained = b"", False
        for number, (uuid, parent, message, prompt) in enumerate(map(_glance, lines)):
            if not uuid:
                continue
            if (key := hash(uuid)) in ids:
                self.doubled.append(number)
                continue
            # One with no parent follows the record above, unless the very first prompt was rewound.
            if parent != before and (parent or (parent == b"" and prompt and chained)):
                named[len(ids)] = parent
            if message:
                self.leaf = len(ids)
            ids[key], before, chained = None, uuid, bool(parent)
            self.numbers.append(number)
            self.prompts.append(prompt)
        wanted = set(map(hash, named.values()))
        found = {key: at for at, key in enumerate(ids) if key in wanted}
        # None for a parent that is further up, or whose line is damaged.
        self.parents = {at: found.get(hash(parent)) if parent else _ROOT for at, parent in named.items()}


def _left_out(lines: Iterator[bytes], more_above: bool) -> tuple[set[int], int]:
    """The numbers of the lines that do not stand, and that of the first line known to stand."""
    chain = _Chain(lines)
    at, first, off_chain = chain.leaf, 0, bytearray(b"\1") * len(chain.numbers)
    while at != _ROOT and off_chain[at]:
        off_chain[at] = False
        if (parent := chain.parents.get(at, at - 1)) is not None:
            at = parent
        elif more_above:
            first = chain.numbers[at]
        else:
            at -= 1
    abandoned: set[int] = set()
    for at in compress(count(), off_chain):
        if chain.prompts[at] or chain.parents.get(at, at - 1) in abandoned:
            abandoned.add(at)
    return {*chain.doubled, *(chain.numbers[at] for at in abandoned)}, first


def standing(path: str, start: int, end: int, *, only_sure: bool = False) -> Iterator[dict[str, Any]]:
    """Those between two offsets in which someone may speak, or a title be given.

    `only_sure` omits what a record above `start` might show to be rewound.
    """
    dropped, first = _left_out(transcripts.lines(path, start, end), only_sure and start > 0)
    for number, line in enumerate(transcripts.lines(path, start, end)):
        find = line.find  # quicker than `in`, which first tries its left side as a number
        spoken = find(b'"message"') >= 0 or find(b"queued_command") >= 0 or find(b'-title"') >= 0
        if spoken and number >= first and number not in dropped:
            yield transcripts.parse(line)
