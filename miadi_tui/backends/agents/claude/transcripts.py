"""Claude Code's transcripts: finding one, streaming its records, and whether Ava has spoken in it."""

import json
import os
import re
from collections.abc import Iterator
from typing import IO, Any

from miadi_tui.backends.diary.entry_text import outside_fences
from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem

Record = dict[str, Any]

LARGEST_LINE = 8 * files.MIB
HEART = "💕"
_LABEL = re.compile(
    rf"^[^\S\n]*[*_]{{0,3}}{HEART}\ufe0f?(?>(?:[^\S\n]|[*_])*)(?:Ava(?>(?:[^\S\n]|[*_])*))?:", re.M
)
_ENCODED = rb"(?<![A-Za-z0-9+/])([A-Za-z0-9+/]{8})[A-Za-z0-9+/]{4000,}"
_HEARTS = (HEART.encode(), rb"\udc95")


def has_label(text: str) -> bool:
    return HEART in text and bool(_LABEL.match(text) or _LABEL.search(outside_fences(text)))


def _shrunk(start: bytes, file: IO[bytes]) -> bytes:
    """The rest of an oversized line. A prompt with pasted images fits once their data is dropped."""
    usable = b'"base64"' in start and b'"tool_result"' not in start
    kept, piece = b"", start
    while piece:
        if usable:
            kept += re.sub(_ENCODED, rb"\1", piece)
            usable = len(kept) < LARGEST_LINE
        piece = b"" if piece.endswith(b"\n") else file.readline(files.MIB)
    return kept if usable else b""


def records(path: str, holding: tuple[bytes, ...] = ()) -> Iterator[Record]:
    """Each record, in bounded memory. With `holding`, only lines that hold one of these are parsed."""
    if not os.path.isfile(path):
        raise Problem(f"there is no transcript at {path}")
    parse = json.JSONDecoder().raw_decode
    with open(path, "rb", buffering=files.MIB) as file:
        while line := file.readline(LARGEST_LINE):
            if len(line) == LARGEST_LINE and not line.endswith(b"\n"):
                line = _shrunk(line, file)
            if holding and not any(map(line.__contains__, holding)):
                continue
            try:
                record = parse(line.decode(errors="replace").lstrip("\ufeff \t\0"))[0]
            except (ValueError, RecursionError):
                continue
            if type(record) is dict:
                yield record


def content(record: Record) -> Any:
    """A message's text or list of blocks; in a damaged record, anything."""
    message = record.get("message")
    return message.get("content") if type(message) is dict else None


def blocks(said: Any) -> Iterator[Record]:
    if type(said) is str:
        yield {"type": "text", "text": said}
    elif type(said) is list:
        for block in said:
            if type(block) is dict:
                yield block


def text_of(said: Any) -> str:
    if type(said) is str:
        return said
    return "\n".join([str(block.get("text", "")) for block in blocks(said) if block.get("type") == "text"])


def she_has_spoken(path: str) -> bool:
    return os.path.isfile(path) and any(
        has_label(text_of([block]))
        for record in records(path, _HEARTS)
        if record.get("type") == "assistant" and not record.get("isSidechain")
        for block in blocks(content(record))
    )


def session_id(name: str) -> str:
    """Safe as a file name, an argument and an unquoted line of frontmatter."""
    return re.sub(r"[^A-Za-z0-9._-]+", "-", name)[:100].lstrip("-.") or "session"


def session_of(path: str) -> str:
    return session_id(os.path.splitext(os.path.basename(path))[0])


def _listed(folder: str) -> list[str]:
    try:
        return [f"{folder}/{name}" for name in os.listdir(folder)]
    except OSError:
        return []


def within(folder: str) -> list[str]:
    return [path for path in _listed(folder) if path.endswith(".jsonl")]


def everywhere() -> list[str]:
    return [path for folder in _listed(places.claude_config("projects")) for path in within(folder)]


def of_session(session: str) -> str | None:
    named = (f"{folder}/{session_id(session)}.jsonl" for folder in _listed(places.claude_config("projects")))
    return max(filter(os.path.isfile, named), key=recency, default=None)


def modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


def recency(path: str) -> tuple[float, str]:
    """A sort key. Files changed within one tick of the clock go by name, never by their folder's order."""
    return modified(path), path
