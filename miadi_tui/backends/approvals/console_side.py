"""The console's side of an approval: an owner-only socket at which hooks wait with their requests."""

import json
import os
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.approvals import consoles, requests
from miadi_tui.backends.approvals.requests import Decision, Request
from miadi_tui.backends.platform import files, jsonl
from miadi_tui.backends.platform.problem import Problem

LARGEST_REQUEST = 16 * files.MIB
RECEIPT_SECONDS = 10


class _Waiting(NamedTuple):
    request: Request
    line: socket.socket
    taken: Future[bool]


class RequestSocket:
    def __init__(self, changed: Callable[[], object]) -> None:
        self.answered: dict[str, float] = {}  # by session id: when we last answered it
        self._changed = changed
        self._waiting: dict[str, _Waiting] = {}

    @property
    def requests(self) -> tuple[Request, ...]:
        return tuple(waiting.request for waiting in list(self._waiting.values()))

    def open(self) -> None:
        files.make_folder(consoles.folder())
        consoles.sweep()
        files.remove(path := consoles.own(".sock"))
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(consoles.socket_address(path))
        os.chmod(path, files.PRIVATE)
        listener.listen()
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def close(self) -> None:
        for suffix in (".sock", ".json"):
            files.remove(consoles.own(suffix))

    def answer(self, request: Request, decision: Decision) -> None:
        """Returns once the hook that asked has taken it."""
        taken = False
        if waiting := self._waiting.get(request.id):
            with suppress(OSError):  # a time-out is one too
                waiting.line.sendall(jsonl.encode(decision))
                taken = waiting.taken.result(RECEIPT_SECONDS)
        if not taken:
            raise Problem("that request was answered elsewhere or withdrawn, so this answer was not used")

    def _accept(self, listener: socket.socket) -> None:
        while True:
            threading.Thread(target=self._attend, args=(listener.accept()[0],), daemon=True).start()

    def _attend(self, line: socket.socket) -> None:
        with line, line.makefile("rb") as incoming:
            try:
                request = requests.parse(json.loads(incoming.readline(LARGEST_REQUEST)))
            except (OSError, ValueError, KeyError, TypeError):
                return  # too large or unreadable: hanging up leaves it to the dialog in the pane
            waiting = self._waiting[request.id] = _Waiting(request, line, Future())
            self._changed()
            taken = False
            with suppress(OSError):
                taken = incoming.readline(16) == b"taken\n"
            if taken:
                self.answered = {**dict(list(self.answered.items())[-200:]), request.session_id: time.time()}
            del self._waiting[request.id]
            waiting.taken.set_result(taken)
            self._changed()
