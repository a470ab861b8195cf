"""The requests that wait, each in its own hook. Any number of sources may list and answer them."""

import math
import socket
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.agents.asking import Answer
from miadi_tui.backends.approvals import requests
from miadi_tui.backends.approvals.requests import Request
from miadi_tui.backends.platform import sockets
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import Need, Source

FIRST_LOOK_SECONDS = 2  # a hook that is suspended says nothing
RECEIPT_SECONDS = 10
_UNREADABLE = (ValueError, KeyError, TypeError, AttributeError, RecursionError)


class Approvals(NamedTuple):
    needs: tuple[Need, ...]
    covered: Mapping[str, float]  # by session: a dialog opened before then is a request here, or is answered
    problems: tuple[str, ...] = ()

    @property
    def request_of(self) -> dict[str, str]:
        """The id of one request for each session that has any."""
        return {need.item.session_id: need.item.id for need in self.needs if isinstance(need.item, Request)}


def _call(line: socket.socket, path: str, words: bytes) -> None:
    with sockets.address(path) as address:
        line.connect(address)
    line.sendall(words)


class _Look:
    """A connection to one hook, which lasts as long as its request."""

    def __init__(self) -> None:
        self.line = socket.socket(socket.AF_UNIX)
        self.request: Request | None = None
        self.heard, self.over = threading.Event(), threading.Event()


class ApprovalsSource(Source[Approvals]):
    def __init__(self) -> None:
        super().__init__()
        self._looks: dict[str, _Look] = {}  # by the path of the socket
        self._answered: dict[str, float] = {}  # by session id: when it last took an answer
        self._live = self._read_before = False

    @property
    def requests(self) -> list[Request]:
        return [request for look in list(self._looks.values()) if (request := look.request)]

    def read(self) -> Approvals:
        for path in requests.sockets():
            if path not in self._looks:
                look = self._looks[path] = _Look()
                threading.Thread(target=self._follow, args=(path, look), daemon=True).start()
        if not (self._live and self._read_before):
            deadline = time.monotonic() + FIRST_LOOK_SECONDS
            for look in list(self._looks.values()):
                look.heard.wait(deadline - time.monotonic())
        self._read_before, waiting = True, self.requests
        if not self._live:
            self.close()
        needs = tuple(Need(each, "agents", each.asked.form, each.since, blocks=True) for each in waiting)
        return Approvals(needs, self._answered | {each.session_id: math.inf for each in waiting})

    def watched(self) -> Iterable[str]:
        return [requests.folder()]

    def start(self) -> None:
        self._live = True

    def close(self) -> None:
        self._live = False
        looks, self._looks = self._looks, {}
        for look in list(looks.values()):
            with suppress(OSError):
                look.line.shutdown(socket.SHUT_RDWR)

    def answer(self, request: Request, answer: Answer) -> None:
        """Returns once the hook that asked has taken it."""
        path, receipt = requests.socket_path(request.id), b""
        with suppress(OSError), socket.socket(socket.AF_UNIX) as line:
            line.settimeout(RECEIPT_SECONDS)
            _call(line, path, requests.encode_answer(request, answer))
            try:
                receipt = line.recv(len(requests.TAKEN))
            except TimeoutError:
                raise Problem("that agent does not respond, so this answer was not used") from None
        if receipt != requests.TAKEN:
            raise Problem("that request was answered elsewhere or withdrawn, so this answer was not used")
        if look := self._looks.get(path):
            look.over.wait(1)  # so that the next read no longer lists it

    def _follow(self, path: str, look: _Look) -> None:
        # What cannot be read is left to the dialog in the pane, and its agent is listed as waiting.
        with suppress(OSError, *_UNREADABLE), look.line, look.line.makefile("rb") as told:
            _call(look.line, path, requests.LOOK)
            request = requests.decode(told.readline(requests.LARGEST))
            if requests.socket_path(request.id) != path:
                raise ValueError("its answer would go to another request")
            look.request = request
            look.heard.set()
            self.poke()
            if told.readline(len(requests.TAKEN)) == requests.TAKEN:
                self._answered = {
                    **dict(list(self._answered.items())[-200:]),
                    request.session_id: time.time(),
                }
        if self._looks.get(path) is look:
            self._looks.pop(path, None)
        look.heard.set()
        look.over.set()
        if look.request:
            self.poke()
