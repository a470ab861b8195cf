"""What each running console counts in its queue, kept in a file so that `status` need not read any system."""

import json
import os

from miadi_tui.backends.platform import files, places, processes
from miadi_tui.backends.platform.problem import Problem

VERSION = 1
KINDS = {"agents": "agent", "prompts": "prompt", "takes": "take", "diary": "diary"}


def _own() -> str:
    process = processes.find(os.getpid())
    assert process
    return places.state("consoles", f"{process.pid}-{process.started}.json")


def _files() -> dict[str, bool]:
    """Each with whether its console still runs."""
    try:
        names = os.listdir(folder := places.state("consoles"))
    except OSError:
        return {}
    owners = {name: name.removesuffix(".json").partition("-") for name in names if name.endswith(".json")}
    return {
        os.path.join(folder, name): processes.Process(int(pid), started).alive
        for name, (pid, _, started) in owners.items()
        if pid.isdecimal()
    }


def publish(counts: dict[str, int]) -> None:
    """Also removes what killed consoles left."""
    for path, alive in _files().items():
        if not alive:
            files.remove(path)
    try:
        files.write(_own(), json.dumps({"version": VERSION, **counts}), sync=False)
    except (OSError, Problem):
        withdraw()  # the counts before these are wrong now
        raise


def withdraw() -> None:
    files.remove(_own())


def read() -> dict[str, int] | None:
    """The counts that a running console shows; None if there is none, or it is still loading."""
    for path in (path for path, alive in _files().items() if alive):
        try:
            counts = json.loads(files.read_bytes(path, files.MIB))
        except (OSError, ValueError, Problem):
            continue
        if counts.pop("version") == VERSION:
            return dict(counts)
    return None


def summary(counts: dict[str, int]) -> str:
    """`1 agent · 3 takes`; empty when nothing waits."""
    return " · ".join(f"{n} {one if n == 1 else kind}" for kind, one in KINDS.items() if (n := counts[kind]))
