"""The records of a transcript that stand: each once, and none of a turn that the user rewound.

Each record names its parent. A rewind leaves the abandoned records in the file, off the chain that leads to
the last one. So do tools that ran side by side, so only a branch that starts at a prompt is dropped.
"""

import re
from collections.abc import Iterator
from typing import Any

from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.platform import fields

_HEAD = re.compile(
    rb'\{"parentUuid":"([^"]+)","isSidechain":false,(?:"promptId":"[^"]*",)?'
    rb'(?:("type":"user","message":\{"role":"user","content":)(?:(")|\[\{"tool_use_id")'
    rb'|("message":\{)|"attachment":|"type":"system")'
)
_UUID = re.compile(rb'uuid":"(?<="uuid":")([^"]+)')  # a search is quickest from a rare first letter
_Link = tuple[
    bytes, bytes, int, bool
]  # its parent, the record above it, its line, and whether it is a prompt
_ON_CHAIN: _Link = (b"", b"", 0, False)


def _glance(line: bytes) -> tuple[bytes, bytes | None, bool, bool]:
    """A record's id and parent, and whether it is a message and a prompt. Few lines need parsing for that."""
    if (head := _HEAD.match(line)) and len(ids := _UUID.findall(line)) == 1 and line[-2:] == b"}\n":
        parent, user, typed, agent = head.groups()
        return ids[0], parent, bool(user or agent), bool(typed)
    if b'"uuid"' not in line:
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


def _left_out(lines: Iterator[bytes], more_above: bool) -> tuple[set[int], int]:
    """The numbers of the lines that do not stand, and that of the first line known to stand."""
    links: dict[bytes, _Link] = {}
    dropped, before, leaf, chained = set(), b"", b"", False
    for number, (uuid, parent, message, prompt) in enumerate(map(_glance, lines)):
        if uuid in links:
            dropped.add(number)
        elif uuid:
            if not parent:  # it follows the record above, unless the very first prompt was rewound
                links[uuid] = (
                    b"" if parent == b"" and prompt and chained else before,
                    before,
                    number,
                    prompt,
                )
            else:
                links[uuid] = (before if parent == before else parent, before, number, prompt)
            before, leaf, chained = uuid, uuid if message else leaf, bool(parent)
    first = 0
    while leaf in links:
        leaf, above, number, _ = links[uuid := leaf]
        links[uuid] = _ON_CHAIN
        if leaf and leaf not in links:  # it is further up, or its line is damaged
            leaf, first = (b"", number) if more_above else (above, 0)
    abandoned: set[bytes] = set()
    for uuid, (parent, _, number, prompt) in links.items():
        if prompt or parent in abandoned:
            abandoned.add(uuid)
            dropped.add(number)
    return dropped, first


def standing(path: str, start: int, end: int, *, only_sure: bool = False) -> Iterator[dict[str, Any]]:
    """Those between two offsets in which someone may speak, or a title be given.

    `only_sure` omits what a record above `start` might show to be rewound.
    """
    dropped, first = _left_out(transcripts.lines(path, start, end), only_sure and start > 0)
    for number, line in enumerate(transcripts.lines(path, start, end)):
        spoken = b'"message"' in line or b"queued_command" in line or b'-title"' in line
        if spoken and number >= first and number not in dropped:
            yield transcripts.parse(line)
