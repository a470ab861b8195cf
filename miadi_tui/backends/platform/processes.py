"""Other processes: who they are, and how to tell one from a later one with its id."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from miadi_tui.backends.platform import child, procfs


class Process(NamedTuple):
    """A pid with its start time, which no later process shares. Store both."""

    pid: int
    started: str

    @property
    def alive(self) -> bool:
        return find(self.pid) == self

    def signal(self, number: int) -> bool:
        """False, and nothing sent, if the process is gone or its id has been reused."""
        if not self.alive:
            return False
        try:
            os.kill(self.pid, number)
        except ProcessLookupError:
            return False
        return True


class Standing(NamedTuple):
    """A process among its relatives."""

    process: Process
    parent: int
    group: int
    foreground: int  # the group that has its terminal's keyboard

    @property
    def has_keyboard(self) -> bool:
        return self.group == self.foreground


def standing(pid: int) -> Standing | None:
    """None unless a process with this id runs; a zombie or a thread is none."""
    if not procfs.HAS_PROC:
        return _standing_without_proc(pid)
    if not (fields := procfs.stat(pid)[1]):
        return None
    state, started, exit_signal = fields[0], fields[19], fields[35]
    if state in b"ZX" or exit_signal == b"-1":
        return None
    # `started` is in clock ticks since boot, as in Claude Code's `procStart`.
    return Standing(Process(pid, started.decode()), int(fields[1]), int(fields[2]), int(fields[5]))


def _standing_without_proc(pid: int) -> Standing | None:
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        foreground = child.run(["ps", "-o", "tpgid=", "-p", str(pid)], seconds=5).output
        found = Process(pid, str(process.create_time()))
        return Standing(found, process.ppid(), os.getpgid(pid), int(foreground))
    except (psutil.Error, ValueError, OSError, child.Overdue):
        return None


def find(pid: int) -> Process | None:
    """The running process with this id."""
    found = standing(pid)
    return found.process if found else None


def lineage(pid: int) -> Iterator[int]:
    """The process and its ancestors, nearest first."""
    while pid > 1 and (found := standing(pid)):
        yield pid
        pid = found.parent


def at_work(pid: int) -> bool:
    """Whether it or a descendant has a processor just now, or waits for one or for the disk."""
    import psutil

    try:
        family = [(process := psutil.Process(pid)), *process.children(recursive=True)]
        return any(each.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP) for each in family)
    except psutil.Error:
        return False


class Launch(NamedTuple):
    """How a process was started."""

    at: float = 0
    argv: tuple[str, ...] = ()
    variables: Mapping[str, str] = {}


def launch(pid: int, variables: Sequence[str] = ()) -> Launch:
    """Of its environment, only the `variables` named. Empty for a process that is gone or not ours."""
    import psutil

    try:
        process = psutil.Process(pid)
        environment = process.environ() if variables else {}
        wanted = {name: environment[name] for name in variables if name in environment}
        return Launch(process.create_time(), tuple(process.cmdline()), wanted)
    except (psutil.Error, ValueError):
        return Launch()
