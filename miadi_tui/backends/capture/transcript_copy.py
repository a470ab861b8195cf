"""A redacted copy of a transcript that grows by whole lines, at a cost that follows the new bytes."""

from __future__ import annotations

import json
import os

from miadi_tui.backends.capture.tool_calls import ToolCalls
from miadi_tui.backends.platform import files, jsonl
from miadi_tui.backends.platform.redact import redact, redact_json
from miadi_tui.backends.platform.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from miadi_tui.backends.capture.session_folder import SessionFolder

_STEP = 2 * files.MIB


def starts_line(path: str, offset: int) -> bool:
    with open(path, "rb", buffering=0) as file:
        return offset == 0 or os.pread(file.fileno(), 1, offset - 1) == b"\n"


def _whole_lines(path: str, offset: int) -> Iterator[list[bytes]]:
    with open(path, "rb") as file:
        file.seek(offset)
        while lines := file.readlines(_STEP):
            if not lines[-1].endswith(b"\n"):  # still being written
                yield lines[:-1]
                return
            yield lines


def redacted_text(data: bytes) -> bytes:
    return redact(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def redacted_line(line: bytes, calls: ToolCalls, only_type: str = "") -> bytes:
    """A line that holds no secret keeps its very bytes."""
    try:
        record = json.loads(decode(line))
        if only_type and not (isinstance(record, dict) and record.get("type") == only_type):
            return b""
        clean = redact_json(record, calls.origin(record))
    except (ValueError, RecursionError):
        return b"" if only_type else redacted_text(line.removesuffix(b"\n")) + b"\n"
    return line if clean == record else jsonl.encode(clean)


class TranscriptCopy:
    """Beside the copy, an offset file holds the source bytes consumed and the copy's size."""

    def __init__(self, folder: SessionFolder, source: str, name: str, only_type: str = "") -> None:
        self._folder, self._source, self._only_type = folder, source, only_type
        self._path = folder.file(name)
        parent, base = os.path.split(self._path)
        self._offset_file = os.path.join(parent, f".{base}.offset")

    def _recorded(self) -> int | None:
        """Where to go on from. None if the copy cannot be trusted, as after a crash between two writes."""
        try:
            consumed, size = map(int, files.read_bytes(self._offset_file, 100).split())
            intact = not os.path.islink(self._path) and os.path.getsize(self._path) == size
            return consumed if intact and consumed >= 0 and starts_line(self._source, consumed) else None
        except (OSError, ValueError):
            return None

    def _adopted(self) -> int | None:
        """Older tools left a whole copy and no offset file."""
        if self._only_type or os.path.lexists(self._offset_file):
            return None
        if os.path.islink(self._path) or not os.path.isfile(self._path):
            return None
        lines = consumed = 0
        for step in _whole_lines(self._source, 0):
            lines, consumed = lines + len(step), consumed + sum(map(len, step))
        return consumed if lines == sum(map(len, _whole_lines(self._path, 0))) else None

    def _redact_again(self) -> None:
        """Whatever made the copy may have let secrets through."""
        draft = f"{self._offset_file}.adopting"
        self._folder.write(draft, b"")
        calls = ToolCalls()
        for lines in _whole_lines(self._path, 0):
            self._folder.append(draft, b"".join(redacted_line(line, calls) for line in lines), sync=True)
        os.replace(draft, self._path)

    def _holds_more(self) -> bool:
        """Whether starting over would lose lines, because the source has shrunk or been rewritten."""
        if self._only_type or os.path.islink(self._path) or not os.path.isfile(self._path):
            return False
        try:
            consumed, _ = map(int, files.read_bytes(self._offset_file, 100).split())
            return not starts_line(self._source, consumed)
        except (OSError, ValueError):
            ours, theirs = (sum(map(len, _whole_lines(path, 0))) for path in (self._path, self._source))
            return ours > theirs

    def _start_over(self) -> None:
        if self._holds_more() and os.path.getsize(self._path):
            self._redact_again()
            number = 1
            while os.path.lexists(aside := f"{self._path}~{number}"):
                number += 1
            os.replace(self._path, aside)
        self._folder.write(self._path, b"")

    def backlog(self) -> int:
        return os.path.getsize(self._source) - (self._recorded() or 0)

    def _note(self, consumed: int) -> None:
        self._folder.write(self._offset_file, f"{consumed} {os.path.getsize(self._path)}\n")

    def update(self) -> None:
        consumed = self._recorded()
        if consumed is None:
            if (consumed := self._adopted()) is None:
                self._start_over()
            else:
                self._redact_again()
            self._note(consumed := consumed or 0)
        wanted = f'"{self._only_type}"'.encode() if self._only_type else b""
        calls = ToolCalls(self._source, consumed)
        for lines in _whole_lines(self._source, consumed):
            if new := b"".join(
                redacted_line(line, calls, self._only_type) for line in lines if wanted in line
            ):
                self._folder.append(self._path, new)
            self._note(consumed := consumed + sum(map(len, lines)))
