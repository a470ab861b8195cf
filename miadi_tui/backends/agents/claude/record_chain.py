"""The records of a transcript that stand: each once, and none of a turn that the user rewound.

Each record names its parent. A rewind leaves the abandoned records in the file, off the chain that leads to
the last one. So do tools that ran side by side, so only a branch that starts at a prompt is dropped.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.platform import fields

_HEAD = re.compile(rb'\{"parentUuid": ?"([\w-]+)", ?"isSidechain": ?false,')
_UUID = re.compile(rb'"uuid": ?"([\w-]+)"')


class _Link(NamedTuple):
    parent: str  # empty at a beginning
    before: str  # the record above it in the file
    line: int
    prompt: bool


def _glance(line: bytes) -> tuple[str, str | None, str]:
    """A record's id, its parent and who has the word. Most lines tell that without being parsed."""
    if (head := _HEAD.match(line)) and len(ids := _UUID.findall(line)) == 1:
        if line.endswith(b"}\n") and b'"role":"assistant"' in line[:400]:
            return ids[0].decode(), head[1].decode(), "agent"
        if line.endswith(b"}\n") and b'"type":"tool_result"' in line[:400]:
            return ids[0].decode(), head[1].decode(), "tool"
    record = transcripts.parse(line) if b'"uuid"' in line else {}
    if record.get("isSidechain"):
        return "", None, ""
    parent = fields.text(record, "parentUuid", "logicalParentUuid") if "parentUuid" in record else None
    by = "agent" if record.get("type") == "assistant" else ""
    if record.get("type") == "user":
        by = "tool" if any(transcripts.blocks(transcripts.content(record), "tool_result")) else "prompt"
    return fields.text(record, "uuid"), parent, by


def _left_out(lines: Iterator[bytes], more_above: bool) -> tuple[set[int], int]:
    """The numbers of the lines that do not stand, and that of the first line known to stand."""
    links: dict[str, _Link] = {}
    dropped, before, leaf, chained = set(), "", "", False
    for number, line in enumerate(lines):
        uuid, parent, by = _glance(line)
        if uuid in links:
            dropped.add(number)
        elif uuid:
            starts_again = parent == "" and by == "prompt" and chained
            links[uuid] = _Link("" if starts_again else parent or before, before, number, by == "prompt")
            before, leaf, chained = uuid, uuid if by else leaf, bool(parent)
    chain, first = set(), 0
    while leaf and leaf not in chain:
        chain.add(leaf)
        link = links[leaf]
        leaf = link.parent
        if leaf and leaf not in links:  # it is further up, or its line is damaged
            leaf, first = ("", link.line) if more_above else (link.before, 0)
    abandoned: set[str] = set()
    for uuid, link in links.items():
        if uuid not in chain and (link.prompt or link.parent in abandoned):
            abandoned.add(uuid)
            dropped.add(link.line)
    return dropped, first


def standing(path: str, start: int, end: int, *, only_sure: bool = False) -> Iterator[dict[str, Any]]:
    """Those between two offsets. `only_sure` omits what a record above `start` might show to be rewound."""
    dropped, first = _left_out(transcripts.lines(path, start, end), only_sure and start > 0)
    for number, line in enumerate(transcripts.lines(path, start, end)):
        if number >= first and number not in dropped and (record := transcripts.parse(line)):
            yield record
