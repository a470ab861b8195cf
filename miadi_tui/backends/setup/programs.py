"""Runs the programs that setup and doctor consult: `claude`, `systemctl`, `loginctl`, `tide`."""

import os
import subprocess
from collections.abc import Mapping

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line


def attempt(
    *argv: str, seconds: float = 10, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """One that is missing or hangs exits 127. It runs outside any project, whose settings would apply."""
    try:
        return subprocess.run(
            argv,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
            cwd=os.sep,
            env=env,
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(argv, 127, "", f"it gave no answer in {seconds:g} s")
    except OSError as error:
        return subprocess.CompletedProcess(argv, 127, "", error.strerror or "it cannot be run")


def run(*argv: str, seconds: float = 60) -> str:
    if (done := attempt(*argv, seconds=seconds)).returncode:
        why = one_line(done.stderr or done.stdout) or f"it exited {done.returncode}"
        raise Problem(f"`{' '.join(argv)}` failed: {why}")
    return done.stdout
