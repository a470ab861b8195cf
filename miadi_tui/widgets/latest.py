"""Background work of which only the newest request matters."""

import threading
from collections.abc import Callable


class Latest:
    """Runs jobs on one daemon thread, dropping any that a newer one replaces before it starts."""

    def __init__(self) -> None:
        self._job: Callable[[], object] | None = None
        self._changed = threading.Condition()
        self._working = False

    def submit(self, job: Callable[[], object]) -> None:
        with self._changed:
            self._job = job
            if not self._working:
                self._working = True
                threading.Thread(target=self._work, daemon=True).start()

    @property
    def outdated(self) -> bool:
        """Whether a newer job awaits the one that runs."""
        return self._job is not None

    def finish(self, seconds: float = 5) -> None:
        """Wait until the last job is done."""
        with self._changed:
            self._changed.wait_for(lambda: not self._working, seconds)

    def _work(self) -> None:
        while True:
            with self._changed:
                job, self._job = self._job, None
                if job is None:
                    self._working = False
                    self._changed.notify_all()
                    return
            job()
