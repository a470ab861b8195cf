"""Whole lines from a pipe, each of a bounded size and within a deadline."""

import os
import select
import time

from miadi_tui.items.wire.codec import MOST_BYTES, Malformed


class LineReader:
    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._held, self._searched = descriptor, bytearray(), 0
        self._poll = select.poll()
        self._poll.register(descriptor, select.POLLIN)

    def next(self, seconds: float) -> bytes | None:
        """None after that long. EOFError at the end, where half a line counts for nothing."""
        deadline = time.monotonic() + seconds
        while (end := self._held.find(b"\n", self._searched)) < 0:
            if (searched := len(self._held)) > MOST_BYTES:
                raise Malformed("a message is too long")
            self._searched = searched
            if not self._poll.poll(max(0, deadline - time.monotonic()) * 1000):
                return None
            if not (more := os.read(self._descriptor, 65536)):
                raise EOFError
            self._held += more
        line, self._searched = bytes(self._held[:end]), 0
        del self._held[: end + 1]
        return line
