"""The live sources and the pushes. They run only while a phone has the right to the queue."""

import os
import threading
from typing import TYPE_CHECKING

from miadi_tui.backends.phone import pairing, queue_right
from miadi_tui.backends.platform import tmux
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.watch import Watcher
from miadi_tui.items.feeds import Feeds
from miadi_tui.servers import serving

if TYPE_CHECKING:
    from miadi_tui.servers.phone.now_stream import Stream

MOST_STREAMS = 4
RETRY_SECONDS = 5


class LiveQueue:
    def __init__(self) -> None:
        self.streams: list[Stream] = []  # oldest first
        self.changed = threading.Event()
        self._watcher = Watcher(lambda _: self.changed.set())
        self._lock = threading.Lock()
        self._feeds: Feeds | None = None
        self._claim: queue_right.Claim | None = None
        self._due = threading.Event()
        self.closed = False

    def follow(self) -> Feeds | None:
        """Start or stop, as the right now stands. Call again when `changed` is set."""
        with self._lock:
            self._watcher.watch([pairing.document().path])
            try:
                holder = None if self.closed else queue_right.holder()
            except (Problem, OSError):
                self._stop()
                raise
            if (holder and holder.claim) != self._claim:
                self._stop()
                if holder:
                    self._start(holder)
            return self._feeds

    def _start(self, holder: queue_right.GrantedPhone) -> None:
        if holder.tmux_socket != tmux.socket():
            os.environ["TMUX"] = f"{holder.tmux_socket},0,0"
        self._feeds, self._claim, self._due = Feeds(), holder.claim, threading.Event()
        self._feeds.subscribers.append(self._due.set)
        threading.Thread(target=self._keep_pushing, args=(self._feeds, self._due), daemon=True).start()
        self._feeds.start()
        serving.log(f"{holder.name} sees and answers the queue")

    def _stop(self) -> None:
        feeds, self._feeds, self._claim = self._feeds, None, None
        for stream in self.streams[:]:
            stream.end()
        self._due.set()
        if feeds:
            feeds.close()
            serving.log("no phone sees the queue now")

    def _keep_pushing(self, feeds: Feeds, due: threading.Event) -> None:
        from miadi_tui.servers.phone.pusher import Pusher  # a service that only records loads none of it

        pusher, logged = Pusher(feeds), ""
        while feeds is self._feeds:
            try:
                seconds, logged = pusher.work(), ""
            except Exception as error:
                if logged != (logged := explain(error)):
                    serving.log_failure("notices", error)
                seconds = RETRY_SECONDS
            due.wait(seconds)
            due.clear()

    def admit(self, stream: "Stream", replaces: str) -> None:
        """A phone's earlier stream may be dead without our knowing, and still hold a question open."""
        for other in self.streams[:]:
            if other.session.id == replaces or other not in self.streams[1 - MOST_STREAMS :]:
                other.end()
        self.streams.append(stream)

    def close(self) -> None:
        self.closed = True
        with self._lock:
            self._stop()
