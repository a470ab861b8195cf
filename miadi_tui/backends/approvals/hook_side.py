"""The hook's side of an approval: show the request to whoever calls, and take the first answer."""

import os
import select
import signal
import socket
import stat
import time
from _thread import start_new_thread
from contextlib import suppress
from queue import Empty, SimpleQueue

from miadi_tui.backends.agents.asking import Answer, PaneDialog
from miadi_tui.backends.approvals import requests
from miadi_tui.backends.approvals.requests import Request
from miadi_tui.backends.platform import files, processes, sockets
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.watch import Watcher

AGENT_CHECK_SECONDS = 2  # where the system cannot tell us that a process has ended


def _private_folder() -> None:
    files.make_folder(folder := requests.folder())
    facts = os.lstat(folder)
    if facts.st_uid != os.geteuid() or facts.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise Problem(
            f"others can write to {folder}, so no approval is taken from it", "Run `chmod 700` on it."
        )


def _listen(path: str) -> socket.socket:
    """The socket gets its name only once it is private and takes calls."""
    listener = socket.socket(socket.AF_UNIX)
    with sockets.address(draft := f"{path}.new") as address:
        listener.bind(address)
    os.chmod(draft, files.PRIVATE)
    listener.listen()
    os.rename(draft, path)
    return listener


def _sweep() -> None:
    """Remove what killed hooks left."""
    for path in requests.sockets():
        pid = os.path.basename(path).partition("-")[0]
        if pid.isdecimal() and not processes.find(int(pid)):
            files.remove(path)


class _Wait:
    """Each caller has a thread, so one that is suspended holds up no other. Only `answer` decides."""

    def __init__(self, request: Request, shown: bytes) -> None:
        self._request, self._shown = request, shown
        self._events: SimpleQueue[tuple[socket.socket, Answer] | None] = SimpleQueue()
        self._onlookers: set[socket.socket] = set()
        self._over = False

    def end(self, *_: object) -> None:
        self._over = True
        self._events.put(None)

    def accept(self, listener: socket.socket) -> None:
        while True:
            start_new_thread(self._attend, (listener.accept()[0],))

    def _attend(self, line: socket.socket) -> None:
        with suppress(OSError, ValueError), line.makefile("rb") as incoming:
            if (said := incoming.readline(requests.LARGEST)) != requests.LOOK:
                self._events.put((line, requests.decode_answer(self._request, said)))
                return
            self._onlookers.add(line)
            line.sendall(self._shown)
            incoming.read(1)  # until the caller hangs up
        self._onlookers.discard(line)
        line.close()
        self._events.put(None)

    def end_with(self, agent: processes.Process) -> None:
        with suppress(AttributeError, OSError):
            select.select([os.pidfd_open(agent.pid)], [], [])
            return self.end()
        while agent.alive:
            time.sleep(AGENT_CHECK_SECONDS)
        return self.end()

    def answer(self, dialog: PaneDialog) -> Answer | None:
        watcher, offered = Watcher(lambda _: self._events.put(None)), None
        while True:
            watcher.watch(dialog.watched())
            if self._over or dialog.closed(bool(self._onlookers)):
                return None
            if offered:
                with suppress(OSError):  # a caller that gave up has told the user that it was not used
                    offered[0].sendall(requests.TAKEN)
                    break
            try:
                offered = self._events.get(timeout=dialog.patience())
            except Empty:
                offered = None
        for line in list(self._onlookers):
            with suppress(OSError):
                line.send(requests.TAKEN, socket.MSG_DONTWAIT)
        return offered[1]


def ask(request: Request, agent: processes.Process, dialog: PaneDialog) -> Answer | None:
    """The user's answer; None once the dialog is answered in the pane, or if it is too large to show."""
    if len(shown := requests.encode(request)) > requests.LARGEST:
        return None
    _private_folder()
    wait, path = _Wait(request, shown), requests.socket_path(request.id)
    signal.signal(signal.SIGTERM, wait.end)  # how Esc in the pane reaches us
    try:
        start_new_thread(wait.accept, (_listen(path),))
        start_new_thread(wait.end_with, (agent,))
        return wait.answer(dialog)
    finally:
        files.remove(path)
        _sweep()
