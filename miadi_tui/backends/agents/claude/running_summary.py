"""What the end of a transcript comes to, kept current at a cost that follows the new lines."""

import os
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.platform import files

T = TypeVar("T")

_MOST_NEW, _MOST_KNOWN = files.MIB, 2000
_JOINT = 512  # bytes by which a file is known to have only grown


def _joint(path: str, offset: int) -> tuple[int, bytes]:
    with open(path, "rb", buffering=0) as file:
        ending = os.pread(file.fileno(), min(offset, _JOINT), max(0, offset - _JOINT))
        return os.fstat(file.fileno()).st_ino, ending


class RunningSummary(Generic[T]):
    """`afresh` reads it from a file's end. `go_on` adds later records, from the lines that hold a mark."""

    def __init__(
        self,
        marks: tuple[bytes, ...],
        afresh: Callable[[str], T],
        go_on: Callable[[T, Iterable[dict[str, Any]], str], T],
    ) -> None:
        self._marks, self._afresh, self._go_on = marks, afresh, go_on
        self._known: dict[str, tuple[int, tuple[int, bytes], T]] = {}

    def __call__(self, path: str) -> T:
        end, known = transcripts.size(path), self._known.get(path)
        joint = _joint(path, end)
        if known and 0 < end - known[0] <= _MOST_NEW and _joint(path, known[0]) == known[1]:
            summary = self._go_on(known[2], transcripts.records(path, self._marks, since=known[0]), path)
        else:
            summary = self._afresh(path)
        if joint[1].endswith(b"\n") and transcripts.size(path) == end:  # else more was being written
            if len(self._known) >= _MOST_KNOWN:
                self._known.clear()
            self._known[path] = end, joint, summary
        return summary
