"""One run of the command that answers for `serve`."""

import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from typing import IO

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.network import settings
from miadi_tui.backends.network.protocol import LARGEST_TEXT, Prompt
from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem

# Strangers write the prompts and nobody reads the answers, so by default the model gets no tools.
DEFAULT = shlex.join(("claude", "-p", *claude_sessions.QUIET_FLAGS))
LARGEST_OUTPUT = 16 * files.MIB


class Failed(Problem):
    """Its text goes to the sender, so it holds nothing that the responder wrote."""


class Stopped(Exception):
    """`serve` is ending. The prompt stays open for someone else."""


def failure_log() -> str:
    return places.state("network", "responder-failure.log")


def run(command: str, prompt: Prompt, seconds: float, stop: threading.Event) -> str:
    token = settings.require_token()
    env = {
        name: value
        for name, value in os.environ.items()
        if name != settings.TOKEN_VARIABLE and (name == "PATH" or token not in value)
    }
    env |= claude_sessions.NO_ATTACHMENTS | {settings.HOPS_VARIABLE: str(prompt.hops + 1)}
    # Files, because a pipe would let a responder that never reads, or leaves a child behind, hold us up.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as errors,
    ):
        given.write(prompt.text.encode())
        given.seek(0)
        child = subprocess.Popen(
            command, shell=True, stdin=given, stdout=out, stderr=errors, env=env, start_new_session=True
        )
        try:
            _supervise(child, seconds, stop, out, errors)
            if child.returncode:
                raise Failed(f"the responder exited {child.returncode}")
        except Failed:
            with suppress(OSError):
                files.write(failure_log(), _start_of(errors).replace(token, "***"), sync=False)
            raise
        return _start_of(out).replace(token, "***").strip()


def _start_of(output: IO[bytes]) -> str:
    return os.pread(output.fileno(), 2 * LARGEST_TEXT, 0).decode(errors="replace")


def _supervise(
    child: subprocess.Popen[bytes], seconds: float, stop: threading.Event, out: IO[bytes], errors: IO[bytes]
) -> None:
    deadline = time.monotonic() + seconds
    (waiter := threading.Thread(target=child.wait, daemon=True)).start()
    try:
        while True:
            waiter.join(0.1)
            ended = not waiter.is_alive()
            if os.fstat(out.fileno()).st_size > 2 * LARGEST_TEXT:
                raise Failed(f"the responder's answer is over the limit of {LARGEST_TEXT:,} bytes")
            if ended:
                return
            if os.fstat(errors.fileno()).st_size > LARGEST_OUTPUT:
                raise Failed("the responder was stopped for flooding its log")
            if stop.is_set():
                raise Stopped
            if time.monotonic() > deadline:
                raise Failed(f"the responder timed out after {seconds:g} s")
    finally:
        if waiter.is_alive():
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            waiter.join()
