"""Scripts that this account is running and that keep no record, such as the kit's."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.platform import processes, procfs
from miadi_tui.backends.platform.processes import Process


class Script(NamedTuple):
    process: Process
    arguments: list[str]

    def option(self, flag: str) -> str:
        following = dict(zip(self.arguments, self.arguments[1:], strict=False))
        return following.get(flag, "")

    def variable(self, name: str) -> str:
        return processes.launch(self.process.pid, [name]).variables.get(name, "")

    def cwd(self) -> str:
        import psutil

        with suppress(psutil.Error):
            return psutil.Process(self.process.pid).cwd()
        return "/"


def at(pid: int, name: str) -> Script | None:
    """That process, if it is an interpreter running the script of this name."""
    argv = procfs.argv(pid)
    script = next((place for place, word in enumerate(argv) if place and not word.startswith("-")), 0)
    if script and os.path.basename(argv[script]) == name and (process := processes.find(pid)):
        return Script(process, argv[script + 1 :])
    return None


def _pids() -> list[int]:
    if procfs.HAS_PROC:
        return [int(name) for name in os.listdir("/proc") if name.isdecimal()]
    import psutil

    return psutil.pids()


def running(name: str) -> Iterator[Script]:
    """Only those with our home: any other keeps its state elsewhere."""
    for pid in _pids():
        if (script := at(pid, name)) and script.variable("HOME") == os.environ.get("HOME"):
            yield script
