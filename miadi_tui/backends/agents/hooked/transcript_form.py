"""Reads a transcript of JSON lines, given what its agent's records mean."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Protocol

from miadi_tui.backends.agents.kind import Gauge, Said
from miadi_tui.backends.agents.turn import Turn
from miadi_tui.backends.platform import clock, fields, files, jsonl, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line

Record = dict[str, Any]
Stage = Literal["working", "done", "error", "cancelled", ""]
_CHUNK = 4 * files.MIB
_TAILS = (files.MIB // 8, 2 * files.MIB, 16 * files.MIB)
_SUBJECTS = ("command", "cmd", "file_path", "path", "pattern", "query", "url", "description")


class Form(Protocol):
    """A module with these names will do."""

    def __hash__(self) -> int: ...

    def opens(self, first: Record) -> bool:
        """Whether a file that starts so is in a format that we read."""

    def standing(self, records: Sequence[Record]) -> Sequence[Record]:
        """Less those that were taken back or written again."""

    def said(self, record: Record) -> Iterator[Said]: ...

    def stage(self, record: Record) -> Stage | None:
        """Where the turn stands after it: empty if as before, None if we do not know such a record."""

    def gauge(self, record: Record) -> Gauge: ...


class Progress(NamedTuple):
    turn: Turn = Turn()
    gauge: Gauge = Gauge()
    stage: Stage = ""
    at: float = 0  # when it came to that stage


def words(content: object) -> str:
    """A message's text, given whole or in parts."""
    parts = content if isinstance(content, list) else [{"text": content}]
    return "\n".join(filter(None, (fields.text(part, "text") for part in parts))).strip()


def call(tool: str, arguments: object, at: str, record_id: str) -> Said:
    text = f"{tool} {fields.text(arguments, *_SUBJECTS)}".strip()
    command = fields.text(arguments, "command", "cmd")
    return Said("tool_input" if command else "tool", text, at, record_id, command=command)


def cause(error: str) -> str:
    """The provider's own sentence, out of the JSON that an agent passes on."""
    answer = fields.parse(found[0]) if (found := re.search(r"(?s)\{.*\}", error)) else {}
    inner = fields.text(answer.get("error"), "message") or fields.text(answer, "message", "detail")
    return cause(inner) if inner else error


def first(path: str) -> Record:
    return next(iter(jsonl.follow(path, 0, 1)[0]), {})


def conversation(form: Form, path: str, last: int | None = None) -> Iterator[Said]:
    size = os.path.getsize(path)
    offset, most = (0, _CHUNK) if last is None else (max(0, size - last), -1)
    while offset < size:
        records, after = jsonl.follow(path, offset, most)
        yield from (said for record in form.standing(records) for said in form.said(record))
        offset = after if after > offset else size


def backwards(form: Form, path: str, most: int | None) -> Iterator[Said]:
    """Reads further back only as more is taken."""
    given, span, whole = 0, _TAILS[0] // 8, min(size := os.path.getsize(path), most or size)
    while True:
        said = list(conversation(form, path, min(span, whole)))
        yield from reversed(said[: max(0, len(said) - given)])
        if span >= whole:
            return
        given, span = max(given, len(said)), span * 8


def _after(turn: Turn, said: Said, at: float) -> Turn:
    match said.role:
        case "person":
            return Turn(prompted_at=at, title=turn.title)
        case "agent" | "error":
            return turn._replace(last_message=said.text, tool="")
        case "tool" | "tool_input":
            return turn._replace(tool=said.text)
        case "title" | "auto_title":
            return turn._replace(title=said.text)
    return turn


def _progress(form: Form, records: Sequence[Record]) -> Progress:
    turn, gauge, stage, since = Progress()
    for record in records:
        at = clock.parse(record.get("timestamp")) or since
        for said in form.said(record):
            turn = _after(turn, said, at)
        gauge = Gauge._make(new or old for old, new in zip(gauge, form.gauge(record), strict=True))
        if (now := form.stage(record)) and (now != stage or now != "working"):
            stage, since = now, at
    if stage == "done" or stage == "error":
        turn = turn._replace(outcome=stage, end=f"{since:.6f}", at=since)
    return Progress(turn if stage == "working" else turn._replace(tool=""), gauge, stage, since)


def _opening_words(form: Form, path: str) -> str:
    heads = (jsonl.follow(path, 0, most)[0] for most in (_TAILS[0] // 16, _TAILS[0] * 2))
    said = (each for head in heads for record in head for each in form.said(record))
    return one_line(next((each.text for each in said if each.role == "person"), ""), 80)


@lru_cache(maxsize=256)
def _read(form: Form, path: str, stamp: tuple[int, int, int]) -> Progress:
    for tail in _TAILS:
        found = _progress(form, records := jsonl.read(path, last=tail))
        if found.turn.prompted_at or stamp[1] <= tail:
            break
    strange = [record for record in records if form.stage(record) is None]
    if not form.opens(first(path)) or (strange and not found.stage):
        raise Problem(f"{places.shorten(path)} is in a format that this release does not read")
    return found._replace(turn=found.turn._replace(title=found.turn.title or _opening_words(form, path)))


def progress(form: Form, path: str) -> Progress:
    """Empty before there is a transcript. A problem if it cannot be understood."""
    stamp = files.stamp(path) if path else None
    return _read(form, path, stamp) if stamp and stamp[1] else Progress()
