"""A program in a real tmux pane, timed through a control client: nothing polls while it runs."""

import itertools
import os
import re
import select
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

import psutil

from miadi_tui.backends.platform import processes
from miadi_tui.demo.sandbox import Sandbox, Word, wait_for
from miadi_tui.demo.terminal import SandboxTerminal

_ESCAPES = re.compile(rb"\\033\[[0-9;?<>]*[A-Za-z]")
_SEAMS = re.compile(rb"\n%output %\d+ ")  # tmux may break the output anywhere, even inside a word
PATIENCE = 120  # seconds
_sessions = itertools.count()


def _holds(drawn: bytes, text: str) -> bool:
    joined = _ESCAPES.sub(b"", _SEAMS.sub(b"", drawn))
    return any(each in joined or each in drawn for each in text.encode().split(b"|"))


class TimedPane:
    """The program waits behind a shell's `read` until `launch`."""

    def __init__(self, sandbox: Sandbox, *argv: Word) -> None:
        self._sandbox, self._name = sandbox, (name := f"timed-{next(_sessions)}")
        self.terminal = SandboxTerminal(
            sandbox, "sh", "-c", 'echo armed; read go; exec "$@"', "sh", *argv, session=name
        )
        self.terminal.wait_for("armed")
        self.process = psutil.Process(self.terminal.pid)
        self._client = sandbox.start("tmux", "-u", "-C", "attach", "-t", name, stdin=subprocess.PIPE)
        self._command("refresh-client -C 120x36")
        self.quiet()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._sandbox.tmux("kill-pane", "-t", self.terminal.pane)
        wait_for(lambda: not processes.find(self.process.pid), "the program to end with its pane")

    def _command(self, line: str) -> None:
        os.write(self._client.stdin.fileno(), line.encode() + b"\n")

    def _read(self, seconds: float) -> bytes:
        ready = select.select([self._client.stdout], [], [], seconds)[0]
        return os.read(self._client.stdout.fileno(), 1 << 20) if ready else b""

    def quiet(self, seconds: float = 0.2) -> float:
        """Waits for the drawing to stop; returns when it last drew."""
        last = time.perf_counter()
        while data := self._read(seconds):
            if not data.startswith((b"%begin", b"%end")) or b"%output" in data:
                last = time.perf_counter()
        return last

    def until(self, text: str, action: Callable[[], object]) -> float:
        """Milliseconds from the end of `action` until `text` is drawn. `|` parts alternatives."""
        action()
        start, drawn = time.perf_counter(), b""
        while not _holds(drawn, text):
            if not (data := self._read(PATIENCE)) or time.perf_counter() > start + PATIENCE:
                raise TimeoutError(f"{text!r} was never drawn:\n{self.terminal.screen()}")
            drawn = drawn[-20_000:] + data
        return (time.perf_counter() - start) * 1000

    def press(self, key: str, other_pane: str = "") -> None:
        self._command(f"send-keys -t {other_pane or self.terminal.pane} '{key}'")

    def come_back(self) -> None:
        """After a jump has taken the client elsewhere."""
        self._command(f"switch-client -t {self._name}")
        self.quiet()

    def launch(self, text: str) -> float:
        return self.until(text, lambda: self.press("Enter"))

    def type(self, *keys: str) -> None:
        for key in keys:
            self.press(key)
            self.quiet()

    def key_time(self, *keys: str, pause: float = 0.2) -> float:
        """The median milliseconds from a key to the last thing drawn before a `pause`. Each must draw."""
        times = []
        for key in keys:
            self.quiet(0.05)
            start = time.perf_counter()
            self.until(f"%output {self.terminal.pane} ", lambda key=key: self.press(key))
            times.append((self.quiet(pause) - start) * 1000)
        return statistics.median(times)

    def await_index(self) -> None:
        """Until a console has made its search index, which is work that it does once."""
        mark = Path(self._sandbox.env["XDG_CACHE_HOME"], "miadi-console/search/upkeep")
        wait_for(lambda: self.idle(0.1) and mark.exists() and mark.read_text() == "current", "the index", 600)

    def idle(self, seconds: float) -> tuple[float, float]:
        """Percent of a core, children included, and resident MiB."""
        before, start = sum(self.process.cpu_times()[:4]), time.perf_counter()
        while (left := start + seconds - time.perf_counter()) > 0:
            self._read(left)
        used = sum(self.process.cpu_times()[:4]) - before
        return used / (time.perf_counter() - start) * 100, self.process.memory_info().rss / 2**20
