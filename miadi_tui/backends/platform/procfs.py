"""Facts about a process for hooks, which cannot afford psutil where /proc will do."""

import os

from miadi_tui.backends.platform.text import decode

HAS_PROC = os.path.isdir("/proc/self")


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""


def exists(pid: int) -> bool:
    """In one system call. A zombie counts, and so does another account's process."""
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def stat(pid: int) -> tuple[bytes, list[bytes]]:
    """Its name, and the fields of /proc/PID/stat that follow it. None of them if it is gone."""
    name, _, rest = _read(f"/proc/{pid}/stat").partition(b"(")[2].rpartition(b")")
    return name, rest.split()


def facts(pid: int) -> tuple[str, int, str] | None:
    """Its name, its parent and its start time, the last as `processes.Process` has it. None if it is gone."""
    if HAS_PROC:
        name, fields = stat(pid)
        return (os.fsdecode(name), int(fields[1]), fields[19].decode()) if fields else None
    import psutil

    try:
        process = psutil.Process(pid)
        return process.name(), process.ppid(), str(process.create_time())
    except psutil.Error:
        return None


def argv(pid: int) -> list[str]:
    if HAS_PROC:
        return decode(_read(f"/proc/{pid}/cmdline")).split("\0")[:-1]
    import psutil

    try:
        return psutil.Process(pid).cmdline()
    except psutil.Error:
        return []


def environment(pid: int) -> dict[str, str] | None:
    """As it was launched with. None where the system does not tell."""
    pairs = os.fsdecode(_read(f"/proc/{pid}/environ")).split("\0")
    return dict(pair.split("=", 1) for pair in pairs if "=" in pair) or None


def unit(pid: int) -> str:
    """The systemd unit that it runs in, if any."""
    return decode(_read(f"/proc/{pid}/cgroup")).strip().rpartition("/")[2]


def reads_a_terminal(pid: int) -> bool:
    """True also where the system does not tell."""
    try:
        return os.readlink(f"/proc/{pid}/fd/0").startswith(("/dev/pts/", "/dev/tty"))
    except OSError:
        return True


def children(pid: int) -> list[bytes]:
    """Their pids. Empty where the system does not tell."""
    return _read(f"/proc/{pid}/task/{pid}/children").split()


def wakes(pid: int) -> int | None:
    """How often it has been given a processor. None while it has one, and where the system does not tell."""
    counts = _read(f"/proc/{pid}/schedstat").split()
    return int(counts[2]) or None if counts and stat(pid)[1][:1] == [b"S"] else None


def boot_id() -> str:
    return _read("/proc/sys/kernel/random/boot_id").decode().strip()
