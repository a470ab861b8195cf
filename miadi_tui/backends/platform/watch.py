"""Tells when files change, without polling them."""

import atexit
import os
import threading
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from miadi_tui.backends.platform.text import storable

if TYPE_CHECKING:
    from watchfiles._rust_notify import RustNotify


def _watchable(path: str) -> str:
    """The path, or the nearest folder above it that exists and has a name in UTF-8."""
    path = os.path.abspath(path)
    while not os.path.exists(path) or path != storable(path):
        path = os.path.dirname(path)
    return path


class Watcher:
    """Calls `changed` with the paths that changed, from its own thread, one or two `step`s later.

    Each step wakes the process, so take the longest that is quick enough.
    """

    def __init__(self, changed: Callable[[set[str]], None], *, step: float) -> None:
        self._changed, self._step = changed, int(step * 1000)
        self._paths: frozenset[str] = frozenset()
        self._stop = threading.Event()

    def watch(self, paths: Iterable[str]) -> bool:
        """Watch these from now on; for one that is missing, its nearest folder. True if the set is new."""
        wanted = frozenset(map(_watchable, paths))
        if wanted == self._paths:
            return False
        # The public `watch` only starts watching once iterated, which would leave a gap after a scan.
        from watchfiles._rust_notify import RustNotify

        try:
            notify = RustNotify(list(wanted), False, False, 0, False, True)
        except FileNotFoundError:
            return True  # a path went away meanwhile: the caller's next round names the right ones
        except (OSError, RuntimeError):  # the system is out of watches
            notify = RustNotify(list(wanted), False, True, 2000, False, True)
        self.close()
        self._paths, self._stop = wanted, threading.Event()
        threading.Thread(target=self._run, args=(notify, self._stop), daemon=True).start()
        return True

    def _run(self, notify: "RustNotify", stop: threading.Event) -> None:
        # The interpreter aborts if it exits while a thread is inside the watch.
        atexit.register(join := threading.current_thread().join)
        atexit.register(stop.set)
        with notify:
            while not stop.is_set():
                try:
                    changes = notify.watch(self._step, self._step, 0, stop)
                except (OSError, RuntimeError):  # events were dropped: anything may have changed
                    self._paths, paths = frozenset(), self._paths
                    self._changed(set(paths))
                    break
                if isinstance(changes, set):
                    self._changed({path for _, path in changes})
        atexit.unregister(join)
        atexit.unregister(stop.set)

    def close(self) -> None:
        self._stop.set()
        self._paths = frozenset()
