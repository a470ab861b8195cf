"""Tells when files change. On Linux it sleeps until the kernel says so, and costs nothing meanwhile."""

import atexit
import errno
import os
import select
import sys
import threading
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inotify_simple import INotify

GATHER_SECONDS = 0.002  # one save is several events
REST_SECONDS = 0.015  # between reports, so that a flood of changes does not become a flood of reads
BLIND_SECONDS = 2  # between reports while a path cannot be watched
_LIMITS = {errno.ENOSPC: "max_user_watches", errno.EMFILE: "max_user_instances"}

Changed = Callable[[set[str]], None]


def _existing(path: str) -> str:
    """The path, or the nearest folder above it that exists."""
    path = os.path.abspath(path)
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return path


class InotifyWatcher:
    """Calls `changed` with the paths that changed, from its own thread.

    While the system has no watches left, `trouble` says so, and every path is reported at intervals.
    """

    def __init__(self, changed: Changed) -> None:
        self.trouble = ""
        self._changed = changed
        self._lock = threading.Lock()
        self._paths: set[str] = set()
        self._by_watch: dict[int, set[str]] = {}  # links give one folder several names
        self._inotify: INotify | None = None
        self._bell: int | None = None
        self._closed = False

    def watch(self, paths: Iterable[str]) -> bool:
        """Watch these from now on; for one that is missing, its nearest folder.

        True if a watch or the trouble is new: look again, since something may have changed before it began.
        """
        wanted = set(map(_existing, paths))
        with self._lock:
            if self._closed or not (wanted or self._paths):
                return False
            before, trouble_before = self._by_watch, self.trouble
            self._paths, self._by_watch, self.trouble = wanted, {}, ""
            gone = [path for path in wanted if not self._add(path)]
            for stale in before.keys() - self._by_watch.keys():
                self._remove(stale)
            if self._bell is None:
                self._bell = os.eventfd(0)
                threading.Thread(target=self._run, args=(self._bell,), daemon=True).start()
            elif self.trouble != trouble_before:
                os.eventfd_write(self._bell, 1)
            new = self._by_watch.keys() - before.keys()
            return bool(new or gone) or self.trouble != trouble_before

    def _add(self, path: str) -> bool:
        """False if the path went away meanwhile. Adding again is how a replaced file is followed."""
        from inotify_simple import INotify, flags

        written = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.DELETE_SELF
        try:
            self._inotify = self._inotify or INotify()
            number = self._inotify.add_watch(
                path, written | flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF
            )
            self._by_watch.setdefault(number, set()).add(path)
        except FileNotFoundError:
            return False
        except PermissionError:  # reading it fails too, and says so
            pass
        except OSError as error:
            limit = _LIMITS.get(error.errno or 0)
            cause = (
                f"inotify has none left. Raise fs.inotify.{limit} with sysctl" if limit else error.strerror
            )
            self.trouble = f"changes show up to {BLIND_SECONDS} s late, for want of a file watch: {cause}."
        return True

    def _remove(self, number: int) -> None:
        assert self._inotify
        try:
            self._inotify.rm_watch(number)
        except OSError as error:
            if error.errno != errno.EINVAL:  # it went with its file
                raise

    def _run(self, bell: int) -> None:
        while not self._closed:
            waiting = select.poll()
            for source in (bell, self._inotify) if self._inotify else (bell,):
                waiting.register(source, select.POLLIN)
            ready = dict(waiting.poll(BLIND_SECONDS * 1000 if self.trouble else None))
            if bell in ready:
                os.eventfd_read(bell)
            elif changed := self._events() if ready else self._paths:
                self._changed(changed)
                time.sleep(REST_SECONDS)
        with self._lock:
            os.close(bell)
            if self._inotify:
                self._inotify.close()

    def _events(self) -> set[str]:
        assert self._inotify
        time.sleep(GATHER_SECONDS)
        events = self._inotify.read(0)
        with self._lock:
            if any(event.wd < 0 for event in events):  # events were dropped: anything may have changed
                return self._paths
            return {
                os.path.join(path, event.name) if event.name else path
                for event in events
                for path in self._by_watch.get(event.wd, ())
            }

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._closed = True
                if self._bell is not None:
                    os.eventfd_write(self._bell, 1)


class SteppingWatcher:
    """The same where there is no inotify, as on macOS. watchfiles wakes at every step to look for news."""

    STEP_MILLISECONDS = 100

    def __init__(self, changed: Changed) -> None:
        self.trouble = ""
        self._changed = changed
        self._paths: set[str] = set()
        self._stop = threading.Event()

    def watch(self, paths: Iterable[str]) -> bool:
        if (wanted := set(map(_existing, paths))) != self._paths:
            self.close()
            self._paths, self._stop = wanted, threading.Event()
            if wanted:
                threading.Thread(target=self._run, args=(wanted, self._stop), daemon=True).start()
        return False  # the thread reports every path once its watch has begun

    def _run(self, paths: set[str], stop: threading.Event) -> None:
        import watchfiles

        # The interpreter aborts if it exits while a thread is inside the watch.
        atexit.register(join := threading.current_thread().join)
        atexit.register(stop.set)
        step, unseen = self.STEP_MILLISECONDS, paths
        try:
            for changes in watchfiles.watch(
                *paths,
                watch_filter=None,
                debounce=step,
                step=step,
                rust_timeout=5 * step,
                yield_on_timeout=True,
                stop_event=stop,
                recursive=False,
                ignore_permission_denied=True,
            ):
                if changed := unseen | {path for _, path in changes}:
                    self.trouble, unseen = "", set()
                    self._changed(changed)
        except (OSError, RuntimeError, ValueError) as error:
            if not isinstance(error, FileNotFoundError):
                self.trouble = f"changes show up to {BLIND_SECONDS} s late, for want of a file watch: {error}"
            if not stop.wait(BLIND_SECONDS):
                self._paths = set()
                self._changed(paths)
        finally:
            atexit.unregister(join)
            atexit.unregister(stop.set)

    def close(self) -> None:
        self._stop.set()
        self._paths = set()


if sys.platform == "linux":
    Watcher = InotifyWatcher
else:
    Watcher = SteppingWatcher
