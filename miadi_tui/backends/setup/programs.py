"""Runs the programs that setup and doctor consult: `claude`, `systemctl`, `loginctl`, `tide`."""

import os
from collections.abc import Mapping

from miadi_tui.backends.platform import child
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line


def attempt(*argv: str, seconds: float = 10, env: Mapping[str, str] | None = None) -> child.Ran:
    """One that is missing or hangs exits 127. It runs outside any project, whose settings would apply."""
    try:
        return child.run(argv, seconds=seconds, env=env, cwd=os.sep)
    except child.Overdue:
        why = f"it gave no answer in {seconds:g} s"
    except OSError as error:
        why = error.strerror or "it cannot be run"
    failed = child.Ran()
    failed.code, failed.stderr = 127, bytearray(why.encode())
    return failed


def run(*argv: str, seconds: float = 60) -> str:
    if (ran := attempt(*argv, seconds=seconds)).code:
        why = one_line(ran.errors or ran.output) or f"it exited {ran.code}"
        raise Problem(f"`{' '.join(argv)}` failed: {why}")
    return ran.output
