"""Another host in this process: the real link and session, on pipes that a test can cut."""

import os
import threading
from contextlib import contextmanager, suppress

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.items.hosts.records import FarItem
from miadi_tui.items.kinds import row_of
from miadi_tui.servers import ssh_link


class Cable:
    """`fuse[way] = n` cuts it after n more bytes "out" to the far side, or "back" from it."""

    def __init__(self, far_feeds):
        self.far_feeds, self.fuse, self.cut = far_feeds, {}, lambda: None
        self.plugged, self.served = threading.Event(), []
        self.plugged.set()
        self._retired, self._ends = False, threading.Lock()

    def retire(self):
        """It is cut for good, and the far side has finished what it was doing."""
        with self._ends:
            self._retired = True
        self.plugged.set()
        self.cut()
        for thread in self.served:
            thread.join(30)

    def _carry(self, way, source, target, cut):
        with suppress(OSError):
            while (data := os.read(source, 65536)) and not cut.is_set():
                left = self.fuse.get(way, len(data) + 1)
                os.write(target, data[:left])
                if left <= len(data):
                    self.fuse = {}
                    break
                if way in self.fuse:
                    self.fuse[way] = left - len(data)
        cut.set()
        os.close(source)
        os.close(target)

    @contextmanager
    def pipes(self):
        self.plugged.wait()
        with self._ends:
            if self._retired:
                raise Problem("the cable is gone")
            near_in, near_out = self._lay()
        yield near_in, near_out
        os.close(near_in)

    def _lay(self):
        (near_in, to_near), (from_near, near_out), (far_in, to_far), (from_far, far_out) = (
            os.pipe() for _ in range(4)
        )
        cut = threading.Event()

        def sever():
            with self._ends, suppress(BrokenPipeError):
                if not cut.is_set():
                    cut.set()
                    os.write(far_out, b" ")  # wakes the carrier, unless something else just has

        def serve():
            ssh_link.listen(ssh_link.session_on(self.far_feeds, far_out, ""), far_in)
            os.close(far_in)
            with self._ends:
                os.close(far_out)

        self.cut = sever
        self.served.append(threading.Thread(target=serve, daemon=True))
        self.served[-1].start()
        for ends in (("out", from_near, to_far), ("back", from_far, to_near)):
            threading.Thread(target=self._carry, args=(*ends, cut), daemon=True).start()
        return near_in, near_out


def far_host(user):
    """Wait for the row of the host itself, once it has told what it offers."""
    return user.sees(FarItem, lambda item: not item.card.stamp and item.offers, "terminals")


def far(user, words, screen="now", stale=False):
    """Wait for another host's item whose row has those words."""

    def wanted(item):
        return words in " ".join(map(str, row_of(item))) and bool(item.stale) == stale

    return user.sees(FarItem, wanted, screen)
