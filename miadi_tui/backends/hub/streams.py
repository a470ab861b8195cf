"""Open event streams. Each holds a bounded amount of what its reader has not taken yet."""

from collections import deque
from collections.abc import Callable, Iterator

from miadi_tui.backends.hub.settings import Limits
from miadi_tui.backends.hub.wire import RequestRefusal

KEEPALIVE = b": keepalive\n\n"
TOO_SLOW = b": closed because this reader fell too far behind; reconnect to get what is pending\n\n"
CHUNK = 64 * 1024


class ServedStream:
    def __init__(
        self, session: str, project: str, opening: Iterator[bytes], wake: Callable[[], None]
    ) -> None:
        self.session, self.project = session, project
        self.ended = False
        self.unread = 0
        self.changes_only = False  # its reader wants no heartbeat that leaves a card as it was
        self.heard_presence = False
        self._opening = opening  # read from the store as the reader takes it, so a backlog costs no memory
        self._live: deque[bytes] = deque()
        self._wake = wake

    def put(self, frame: bytes) -> None:
        self._live.append(frame)
        self.unread += len(frame)
        self._wake()

    def take(self) -> bytes:
        """The next whole frames; empty when there are none for now."""
        chunk = bytearray()
        while len(chunk) < CHUNK:
            if frame := next(self._opening, None):
                chunk += frame
            elif self._live:
                self.unread -= len(self._live[0])
                chunk += self._live.popleft()
            else:
                break
        return bytes(chunk)

    def discard(self) -> None:
        self._opening, self.unread = iter(()), 0
        self._live.clear()

    def end(self) -> None:
        self.ended = True
        self._wake()


class Streams:
    def __init__(self, limits: Limits, report: Callable[[str], None]) -> None:
        self._limits, self._report = limits, report
        self._by_session: dict[str, list[ServedStream]] = {}

    def _all(self) -> list[ServedStream]:
        return [stream for streams in self._by_session.values() for stream in streams]

    def _of(self, session: str) -> list[ServedStream]:
        return list(self._by_session.get(session, ()))

    def listening(self, session: str) -> bool:
        return session in self._by_session

    def add(self, stream: ServedStream) -> None:
        if len(self._of(stream.session)) >= (most := self._limits.max_streams_per_peer):
            raise RequestRefusal(429, f"this session already has {most} open streams; close one first")
        if len(self._all()) >= (most := self._limits.max_streams):
            raise RequestRefusal(429, f"the hub already has {most} open streams; try again later")
        self._by_session.setdefault(stream.session, []).append(stream)

    def close(self, stream: ServedStream) -> None:
        if not stream.ended:
            stream.end()
            self._by_session[stream.session].remove(stream)
            if not self._by_session[stream.session]:
                del self._by_session[stream.session]

    def close_session(self, session: str) -> None:
        for stream in self._of(session):
            self.close(stream)

    def close_all(self) -> None:
        for stream in self._all():
            self.close(stream)

    def to_session(self, session: str, frame: bytes) -> None:
        self._send(self._of(session), frame)

    def to_room(self, project: str, frame: bytes, *, news: bool = True) -> None:
        """Every stream gets its first presence event: clients take that for the end of the replay."""
        streams = [
            stream
            for stream in self._all()
            if stream.project == project and (news or not (stream.changes_only and stream.heard_presence))
        ]
        for stream in streams:
            stream.heard_presence = True
        self._send(streams, frame)

    def keep_alive(self) -> None:
        self._send(self._all(), KEEPALIVE)

    def _send(self, streams: list[ServedStream], frame: bytes) -> None:
        for stream in streams:
            if stream.unread <= self._limits.max_unread_kib * 1024:
                stream.put(frame)
            else:
                stream.discard()
                stream.put(TOO_SLOW)
                self.close(stream)
                self._report(f"closed a stream of {stream.session}: it fell more than max_unread_kib behind")
