"""How hooks find the running consoles: each keeps a socket in one folder."""

import os

from miadi_tui.backends.platform import files, places, processes

_LONGEST_SOCKET_PATH = 100


def folder() -> str:
    return places.state("consoles")


def own(suffix: str) -> str:
    process = processes.find(os.getpid())
    assert process
    return os.path.join(folder(), f"{process.pid}-{process.started}{suffix}")


def _named(suffix: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder()) if name.endswith(suffix) and name[0].isdigit()]
    except OSError:
        return []


def _alive(name: str) -> bool:
    pid, _, started = name.rpartition(".")[0].partition("-")
    return pid.isdigit() and processes.Process(int(pid), started).alive


def running(suffix: str) -> list[str]:
    return [os.path.join(folder(), name) for name in _named(suffix) if _alive(name)]


def sweep() -> None:
    """Remove what killed consoles left."""
    for name in _named(""):
        if not _alive(name):
            files.remove(os.path.join(folder(), name))


def socket_address(path: str) -> str:
    """`path`, or a shorter name for it, since the address of a socket is limited to about 100 bytes."""
    if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH:
        return path
    descriptor = os.open(os.path.dirname(path), os.O_RDONLY)
    return f"/proc/self/fd/{descriptor}/{os.path.basename(path)}"
