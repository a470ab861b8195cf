"""Writes that survive a crash, locks, and typed text. Hooks import this: keep its imports light."""

import fcntl
import os
import stat
from _thread import get_ident

from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem

AnyPath = str | os.PathLike[str]

PRIVATE = 0o600
GROUP = 0o660
WORK_TREE = 0o666  # left to the umask, like any file in a checkout
MIB = 1024 * 1024
_USUAL_WAIT = 30


def mode_within(folder: AnyPath) -> int:
    """GROUP inside a folder that its group can already write to, else PRIVATE."""
    try:
        return GROUP if os.stat(folder).st_mode & stat.S_IWGRP else PRIVATE
    except OSError:
        return PRIVATE


def make_folder(folder: AnyPath, mode: int = PRIVATE) -> None:
    """Create `folder` and its parents, as open as files of `mode`."""
    if not os.fspath(folder) or os.path.isdir(folder):
        return
    make_folder(os.path.dirname(folder), mode)
    try:
        os.mkdir(folder, mode | (mode & 0o444) >> 2)
    except FileExistsError:
        return
    if mode == GROUP:
        os.chmod(folder, 0o2770)


def open_file(path: AnyPath, flags: int, mode: int = PRIVATE) -> int:
    """A descriptor on `path`, created with its folders if need be. It never follows a planted link."""
    flags |= os.O_CREAT | os.O_NOFOLLOW
    try:
        descriptor = os.open(path, flags, mode)
    except FileNotFoundError:
        make_folder(os.path.dirname(path), mode)
        descriptor = os.open(path, flags, mode)
    if mode == GROUP:
        made = os.fstat(descriptor)
        if made.st_uid == os.geteuid() and not made.st_size:
            os.fchmod(descriptor, GROUP)  # the usual umask withholds group write
    return descriptor


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def sync_folder(folder: AnyPath) -> None:
    descriptor = os.open(os.fspath(folder) or ".", os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: AnyPath) -> None:
    try:  # noqa: SIM105 - contextlib is too heavy for hooks
        os.unlink(path)
    except FileNotFoundError:
        pass


def write(
    path: AnyPath, data: str | bytes, *, mode: int = PRIVATE, sync: bool = True, replace: bool = True
) -> None:
    """Put all of `data` at `path` or none of it.

    Without `replace`, an existing file raises FileExistsError. Without `sync`, the write is quicker
    and may not survive a power cut.
    """
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name[:100]}.{os.getpid()}.{get_ident():x}.tmp")
    try:
        descriptor = open_file(draft, os.O_WRONLY | os.O_TRUNC, mode)
        try:
            write_all(descriptor, data.encode(errors="replace") if isinstance(data, str) else data)
            if sync:
                os.fsync(descriptor)
        finally:
            os.close(descriptor)
        (os.replace if replace else os.link)(draft, path)
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        if os.path.lexists(draft):
            remove(draft)
    if sync:
        sync_folder(folder)


def link(path: str, target: str) -> None:
    """Point a symbolic link at `target`, with no moment at which it is missing."""
    remove(draft := f"{path}.{os.getpid()}.tmp")
    os.symlink(target, draft)
    os.replace(draft, path)


def take_lock(descriptor: int, wait: float, step: float = 0.003) -> bool:
    """An exclusive `flock`, waited for at most `wait` seconds."""

    def taken() -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    return clock.until(taken, wait, step)


class Busy(Problem):
    """Another process holds a lock."""


class Suspended(Busy):
    """The holder is stopped, as by ctrl+z, so waiting would not help."""


class Lock:
    """`with Lock(path):` excludes other threads and processes, and dies with its holder.

    One that is waited for longer than usual (None: for ever) guards slow work, during which its holder
    may well be suspended. Its file therefore names the holder, and nobody waits for a stopped one.
    """

    def __init__(self, path: AnyPath, wait: float | None = _USUAL_WAIT, mode: int = PRIVATE) -> None:
        self._path, self._mode = os.fspath(path), mode
        self._wait = float("inf") if wait is None else wait

    def __enter__(self) -> "Lock":
        self._descriptor = open_file(self._path, os.O_RDWR, self._mode)
        try:
            if not (self._outwait() if self._wait > _USUAL_WAIT else take_lock(self._descriptor, self._wait)):
                raise Busy(f"another process holds {self._path}", "Try again in a moment.")
        except BaseException:
            os.close(self._descriptor)
            raise
        return self

    def _outwait(self) -> bool:
        def taken() -> bool:
            if take_lock(self._descriptor, 0.5, 0.02):
                return True
            holder = os.pread(self._descriptor, 10, 0).strip()
            if holder.isdigit() and _is_stopped(pid := int(holder)):
                cause = f"process {pid} is suspended, and holds {self._path}"
                raise Suspended(cause, f"Resume it with `fg` or `kill -CONT {pid}`.")
            return False

        if not clock.until(taken, self._wait, 0):
            return False
        try:  # noqa: SIM105 - contextlib is too heavy for hooks
            os.pwrite(self._descriptor, b"%10d" % os.getpid(), 0)
        except OSError:  # a full disk must not cost the lock
            pass
        return True

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)


def _is_stopped(pid: int) -> bool:
    import psutil

    try:
        return bool(psutil.Process(pid).status() == psutil.STATUS_STOPPED)
    except psutil.Error:
        return False


def append(path: AnyPath, lines: bytes, *, mode: int = PRIVATE, sync: bool = False, wait: float = 5) -> None:
    """Add whole lines under a lock on the file itself, which the kit's writers also take.

    A stuck holder delays the write by `wait` seconds and no more. A line that a crash left
    unfinished is closed first, and a write that fails is taken back.
    """
    descriptor = open_file(path, os.O_RDWR | os.O_APPEND, mode)
    try:
        locked = take_lock(descriptor, wait)
        size = os.fstat(descriptor).st_size
        if size and os.pread(descriptor, 1, size - 1) != b"\n":
            lines = b"\n" + lines
        try:
            write_all(descriptor, lines)
            if sync:
                os.fsync(descriptor)
        except OSError as error:
            if locked:
                os.ftruncate(descriptor, size)
            error.filename = os.fspath(path)
            raise
    finally:
        os.close(descriptor)


def read_bytes(path: AnyPath, limit: int) -> bytes:
    """A whole regular file, refused above `limit` bytes."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a FIFO must not hang us
    try:
        facts = os.fstat(descriptor)
        if not stat.S_ISREG(facts.st_mode):
            raise Problem(f"{os.fspath(path)} is not a regular file")
        if facts.st_size > limit:
            raise Problem(f"{os.fspath(path)} is {facts.st_size:,} bytes, over the limit of {limit:,}")
        return os.read(descriptor, facts.st_size)
    finally:
        os.close(descriptor)


def read_text(path: AnyPath, limit: int = MIB) -> str:
    """A file that a person may have typed: UTF-8, with or without a BOM, with any line ending."""
    try:
        text = read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Problem(f"{os.fspath(path)}, line {line}: not UTF-8 text", "Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def names(folder: AnyPath) -> list[str]:
    """In order. A folder that is not there has none."""
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def size(path: AnyPath) -> int:
    """0 if there is no such file."""
    return found[1] if (found := stamp(path)) else 0


def stamp(path: AnyPath) -> tuple[int, int, int] | None:
    """Changes whenever the file does, even if its modification time is put back. None if absent."""
    try:
        facts = os.stat(path)
    except OSError:
        return None
    return facts.st_ino, facts.st_size, facts.st_ctime_ns
