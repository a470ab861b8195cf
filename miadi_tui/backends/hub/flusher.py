"""Flushes the store's log to the disk just behind the writes, so that no request waits for a slow disk.

A write is with the kernel before it is acknowledged, which is all that a killed hub needs. This bounds
what a power cut can take.
"""

import fcntl
import os
import threading
import time

GATHER_SECONDS = 0.02  # writes this close together share one flush
LAG_SECONDS = 1.0  # past this, writers wait for the disk


class Flusher:
    def __init__(self, log: str) -> None:
        self._log = os.open(log, os.O_RDWR)
        self._flushing, self._due = threading.Lock(), threading.Event()
        self._flushed_to = self._written_at = self._behind_since = 0.0
        self._closed = False
        threading.Thread(target=self._run, daemon=True).start()

    def before_write(self) -> None:
        """Wait for a disk that has fallen behind. Raises OSError if it cannot be flushed."""
        if self._written_at >= self._flushed_to and time.monotonic() - self._behind_since > LAG_SECONDS:
            self._flush()

    def written(self) -> None:
        now = time.monotonic()
        if self._written_at < self._flushed_to:
            self._behind_since = now
        self._written_at = now
        self._due.set()

    def _flush(self) -> None:
        with self._flushing:
            if self._closed:
                return
            began = time.monotonic()
            if full := getattr(fcntl, "F_FULLFSYNC", None):  # on macOS, fsync stops at the drive's cache
                fcntl.fcntl(self._log, full)
            else:
                os.fsync(self._log)
            self._flushed_to = self._behind_since = began

    def _run(self) -> None:
        while not self._closed and self._due.wait():
            time.sleep(GATHER_SECONDS)
            self._due.clear()
            try:
                self._flush()
            except OSError:
                self._behind_since = -LAG_SECONDS  # the next writer tries again, and is refused if it fails

    def close(self) -> None:
        """SQLite flushes the rest as it closes the store."""
        with self._flushing:
            self._closed = True
            os.close(self._log)
        self._due.set()
