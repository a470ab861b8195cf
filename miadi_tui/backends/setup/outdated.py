"""What an upgrade leaves behind: programs that run the code from before it, and files that setup wrote."""

import os

from miadi_tui.backends.platform import kit_scripts, places, processes
from miadi_tui.backends.platform.kit_scripts import Script

_ROUNDING = 1  # a process's start is reckoned from the boot, which is known to the second


def upgraded_at() -> float:
    """Every installer writes the commands anew, whatever times it gives the modules."""
    return os.path.getmtime(places.command(places.APP))


def programs(name: str) -> list[Script]:
    moment = upgraded_at() - _ROUNDING
    return [each for each in kit_scripts.running(name) if 0 < processes.launch(each.process.pid).at < moment]


def is_from_before(path: str) -> bool:
    return os.path.exists(path) and os.path.getmtime(path) < upgraded_at()
