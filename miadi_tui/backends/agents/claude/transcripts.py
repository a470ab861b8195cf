"""Claude Code's transcripts: finding one, and reading its records. Hooks import this: keep it light."""

from __future__ import annotations

import json
import os
import re

from miadi_tui.backends.platform import fields, files, places
from miadi_tui.backends.platform.problem import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO, Any

    Record = dict[str, Any]

LARGEST_LINE = 8 * files.MIB
NOTIFICATION = "<task-notification>"  # opens a background task's report, which comes as the user's prompt
FILLER = "<synthetic>"  # the model of a reply that Claude Code made up itself
INTERRUPTED = "[Request interrupted by user"  # opens what the user's Escape leaves
TOKEN_FIELDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_RELAYED = (
    r"(?:[^\n<]{0,120}:\s*)?"
    r"<(teammate-message|cross-session-message|agent-message|peer-message|channel|tick)[ >]"
)
_DECODER = json.JSONDecoder()
_ENCODED = rb"(?<![A-Za-z0-9+/])([A-Za-z0-9+/]{8})[A-Za-z0-9+/]{4000,}"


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


def size(path: str) -> int:
    if not os.path.isfile(path):
        raise Problem(f"there is no transcript at {path}")
    return os.path.getsize(path)


def lines(path: str, start: int, end: int) -> Iterator[bytes]:
    """Those that begin between two offsets, in bounded memory."""
    with open(path, "rb", buffering=64 * 1024) as file:
        if start > 0:
            file.seek(start - 1)
            while (skipped := file.readline(files.MIB)) and not skipped.endswith(b"\n"):
                pass
        at = file.tell()
        while at < end and (line := file.readline(LARGEST_LINE)):
            at += (length := len(line))
            if length == LARGEST_LINE and not line.endswith(b"\n"):
                line, at = _shrunk(line, file), file.tell()
            yield line


def parse(line: bytes) -> Record:
    """Empty if it is damaged."""
    try:
        record = _DECODER.raw_decode(line.decode(errors="replace").lstrip("\ufeff \t\0"))[0]
    except (ValueError, RecursionError):
        return {}
    return record if type(record) is dict else {}


def records(
    path: str, holding: tuple[bytes, ...] = (), last: int | None = None, since: int = 0
) -> Iterator[Record]:
    """Each record as it was written, or those in the `last` bytes. `record_chain` has those that stand.

    With `holding`, only lines that hold one of these are parsed. `since` is an offset, in place of `last`.
    """
    end = size(path)
    for line in lines(path, since if last is None else max(0, end - last), end):
        if (not holding or any(map(line.__contains__, holding))) and (record := parse(line)):
            yield record


def content(record: Record) -> Any:
    """A message's text or list of blocks; in a damaged record, anything."""
    message = record.get("message")
    return message.get("content") if type(message) is dict else None


def blocks(said: Any, kind: str = "") -> Iterator[Record]:
    """Those of one kind, or all."""
    for block in (
        [{"type": "text", "text": said}] if type(said) is str else said if type(said) is list else ()
    ):
        if type(block) is dict and (not kind or block.get("type") == kind):
            yield block


def text_of(said: Any) -> str:
    if type(said) is str:
        return said
    return "\n".join([str(block.get("text", "")) for block in blocks(said, "text")])


def relayed(words: str) -> re.Match[str] | None:
    """The tag in which another agent's, a channel's or a timer's words pass for a prompt."""
    return re.match(_RELAYED, words) if "<" in words[:200] else None


def replies(path: str, holding: tuple[bytes, ...]) -> Iterator[str]:
    """The agent's own words, from the lines that hold one of these."""
    for record in records(path, holding):
        if record.get("type") == "assistant" and not record.get("isSidechain"):
            yield from (text_of([block]) for block in blocks(content(record), "text"))


def usage(record: Record) -> tuple[str, str, list[int]] | None:
    """A reply's id, its model and its `TOKEN_FIELDS`. Each record of one reply repeats them."""
    message = record.get("message")
    if record.get("type") != "assistant" or type(message) is not dict or record.get("isApiErrorMessage"):
        return None
    if type(used := message.get("usage")) is not dict or message.get("model") == FILLER:
        return None
    counts = [fields.whole(used, field) for field in TOKEN_FIELDS]
    return str(message.get("id") or ""), str(message.get("model") or ""), counts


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


def of_subagents(transcript: str) -> list[str]:
    folders = os.walk(os.path.join(transcript.removesuffix(".jsonl"), "subagents"))
    paths = (f"{folder}/{name}" for folder, _, names in folders for name in names if name.endswith(".jsonl"))
    return sorted(filter(os.path.isfile, paths))


def everywhere() -> list[str]:
    return [path for folder in _listed(places.claude_config("projects")) for path in within(folder)]


def all_of(session: str, config: str = "") -> list[str]:
    """A session that changed folders has one in each, and none before its first prompt."""
    folders = _listed(os.path.join(config or places.claude_config(), "projects"))
    return list(filter(os.path.isfile, (f"{folder}/{session_id(session)}.jsonl" for folder in folders)))


def of_session(session: str) -> str | None:
    return max(all_of(session), key=recency, default=None)


def modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


def recency(path: str) -> tuple[float, str]:
    """A sort key. Files changed within one tick of the clock go by name, never by their folder's order."""
    return modified(path), path
