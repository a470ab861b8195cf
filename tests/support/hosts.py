"""Another host in this process: the real link and session, on pipes that a test can cut."""

import os
import threading
from contextlib import contextmanager, suppress

from miadi_tui.items.hosts.records import FarItem
from miadi_tui.items.kinds import row_of
from miadi_tui.servers import ssh_link


class Cable:
    """`fuse[way] = n` cuts it after n more bytes "out" to the far side, or "back" from it."""

    def __init__(self, far_feeds):
        self.far_feeds, self.fuse, self.cut = far_feeds, {}, lambda: None
        self.plugged, self.served = threading.Event(), []
        self.plugged.set()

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
        (near_in, to_near), (from_near, near_out), (far_in, to_far), (from_far, far_out) = (
            os.pipe() for _ in range(4)
        )
        cut = threading.Event()
        self.cut = lambda: cut.is_set() or (cut.set(), os.write(far_out, b" "))

        def serve():
            ssh_link.listen(ssh_link.session_on(self.far_feeds, far_out, ""), far_in)
            os.close(far_in)
            os.close(far_out)

        self.served.append(threading.Thread(target=serve, daemon=True))
        self.served[-1].start()
        for ends in (("out", from_near, to_far), ("back", from_far, to_near)):
            threading.Thread(target=self._carry, args=(*ends, cut), daemon=True).start()
        yield near_in, near_out
        os.close(near_in)


def far_host(user):
    """Wait for the row of the host itself, once it has told what it offers."""
    return user.sees(FarItem, lambda item: not item.card.stamp and item.offers, "terminals")


def far(user, words, screen="now", stale=False):
    """Wait for another host's item whose row has those words."""

    def wanted(item):
        return words in " ".join(map(str, row_of(item))) and bool(item.stale) == stale

    return user.sees(FarItem, wanted, screen)
