"""One run of the command that answers for `serve`."""

import os
import shlex
import threading
from contextlib import suppress

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.network import settings
from miadi_tui.backends.network.protocol import LARGEST_TEXT, Prompt
from miadi_tui.backends.platform import child, files, places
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
    printed = child.Ran()

    def watch(ran: child.Ran) -> None:
        nonlocal printed
        printed = ran
        if len(ran.stdout) > 2 * LARGEST_TEXT:
            raise Failed(f"the responder's answer is over the limit of {LARGEST_TEXT:,} bytes")
        if len(ran.stderr) > LARGEST_OUTPUT:
            raise Failed("the responder was stopped for flooding its log")
        if stop.is_set():
            raise Stopped

    try:
        try:
            ran = child.run(
                ["/bin/sh", "-c", command], seconds=seconds, input=prompt.text.encode(), env=env, watch=watch
            )
        except child.Overdue:
            raise Failed(f"the responder timed out after {seconds:g} s") from None
        if ran.code:
            raise Failed(f"the responder exited {ran.code}")
    except Failed:
        with suppress(OSError):
            files.write(failure_log(), printed.errors.replace(token, "***")[: 2 * LARGEST_TEXT], sync=False)
        raise
    return ran.output.replace(token, "***").strip()
