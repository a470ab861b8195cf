"""A short program's output, for hooks: importing `subprocess` takes longer than asking tmux."""

import os
import select
import time

_SIGKILL = 9


def output(argv: list[str], deadline: float) -> tuple[int, bytes]:
    """Its exit code and standard output. TimeoutError after `deadline` seconds."""
    ours, theirs = os.pipe()
    try:
        streams: list[tuple[object, ...]] = [
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, theirs, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        try:
            pid = os.posix_spawnp(argv[0], argv, os.environ, file_actions=streams)
        finally:
            os.close(theirs)
        printed, end = b"", time.monotonic() + deadline
        while select.select([ours], [], [], max(0, end - time.monotonic()))[0]:
            if not (more := os.read(ours, 65536)):
                return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), printed
            printed += more
        os.kill(pid, _SIGKILL)
        os.waitpid(pid, 0)
        raise TimeoutError(f"{argv[0]} gave no answer in {deadline:g} s")
    finally:
        os.close(ours)
