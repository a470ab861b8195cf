"""A hub that never finishes an answer, though bytes keep coming."""

import socket
import threading
from contextlib import closing, suppress

import pytest

from miadi_tui.backends.network import client, waiting
from miadi_tui.backends.network.message_log import MessageLog
from miadi_tui.backends.network.peer import Peer
from miadi_tui.backends.network.protocol import Profile, Unreachable
from miadi_tui.demo.sandbox import wait_for

STARTS = {
    "head": b"HTTP/1.1 200 OK\r\nServer: ",
    "body": b"HTTP/1.1 200 OK\r\nContent-Length: 9999999\r\n\r\n",
}


class DrippingHub:
    def __init__(self, sandbox, start):
        self._listener = sandbox.cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.url, self.hung_up_on = f"http://127.0.0.1:{self._listener.getsockname()[1]}", 0
        self._start, self._ended = start, threading.Event()
        sandbox.cleanup.callback(self._ended.set)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._drip, args=self._listener.accept()[:1], daemon=True).start()

    def _drip(self, caller):
        with suppress(OSError), caller:
            caller.recv(65536)
            caller.sendall(self._start)
            while not self._ended.wait(0.05):
                caller.sendall(b"x")
        self.hung_up_on += 1


@pytest.mark.parametrize("part", STARTS)
def test_the_deadline_covers_the_whole_request_and_leaves_no_connection(sandbox, part):
    slow = DrippingHub(sandbox, STARTS[part])
    with closing(client.HubClient(slow.url, "token", 0.5)) as hub:
        for calls in (1, 2):
            with pytest.raises(Unreachable, match="no answer in time"):
                hub.health()
            wait_for(lambda calls=calls: slow.hung_up_on == calls, "the connection to close")


def test_a_wait_ends_with_its_own_time_and_not_with_a_requests(sandbox, monkeypatch):
    monkeypatch.setattr(client, "LAST_CALL_SECONDS", 0.1)
    with closing(client.HubClient(DrippingHub(sandbox, STARTS["body"]).url, "token", 3600)) as hub:
        peer = Peer(hub, Profile("miadi", "s-otter", "otter", "m1"))
        with pytest.raises(Unreachable, match="no answer in time"):
            waiting.await_reply(peer, MessageLog(), "some-id", 0.2)
