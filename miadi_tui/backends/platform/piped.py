"""A program that we talk to for as long as it runs. It has no terminal, so it can ask the user nothing."""

import os
import signal
import threading
from collections.abc import Sequence
from contextlib import suppress
from subprocess import PIPE, Popen, TimeoutExpired
from typing import Self

from miadi_tui.backends.platform import text

GRACE_SECONDS = 1
KEPT_COMPLAINT = 4096


class Piped:
    """Whoever writes to `input` closes it."""

    def __init__(self, argv: Sequence[str]) -> None:
        theirs, self.input = os.pipe()
        try:
            self._process = Popen(argv, 0, stdin=theirs, stdout=PIPE, stderr=PIPE, start_new_session=True)
        except OSError:
            os.close(self.input)
            raise
        finally:
            os.close(theirs)
        assert self._process.stdout
        self._output, self.output = self._process.stdout, self._process.stdout.fileno()
        self._complaint = b""
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        assert self._process.stderr
        with self._process.stderr as errors:
            while more := errors.read(65536):
                self._complaint = (self._complaint + more)[-KEPT_COMPLAINT:]

    def outcome(self) -> tuple[int | None, str]:
        """Once its output has ended: its exit code, and the end of what it wrote to standard error."""
        with suppress(TimeoutExpired):
            self._process.wait(GRACE_SECONDS)
        self._listener.join(GRACE_SECONDS)
        return self._process.returncode, text.decode(self._complaint)

    def stop(self) -> None:
        """With what it started, such as a proxy command."""
        if self._process.returncode is None:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._process.wait()
        self._output.close()
