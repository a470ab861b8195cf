import threading

from miadi_tui.backends.platform.feed import Feed
from miadi_tui.backends.platform.source import Source


class SlowToStart(Source):
    def __init__(self):
        super().__init__()
        self.starting, self.may_start = threading.Event(), threading.Event()
        self.live, self.reads = False, 0

    def start(self):
        self.thread = threading.current_thread()
        self.starting.set()
        self.may_start.wait()
        self.live = True

    def close(self):
        self.live = False

    def read(self):
        self.reads += 1


def test_a_source_closed_while_it_starts_is_left_closed_and_unread():
    feed = Feed(source := SlowToStart(), lambda: None)
    feed.start()
    source.starting.wait()
    feed.close()
    source.may_start.set()
    source.thread.join()
    assert (source.live, source.reads) == (False, 0)
