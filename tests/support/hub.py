"""Speaks to a hub over a real socket, with nothing of our own client in between."""

import json
import resource
import sys
import time
from contextlib import closing, contextmanager
from http.client import IncompleteRead
from pathlib import Path

from miadi_tui.backends.hub import settings
from miadi_tui.backends.platform import files
from miadi_tui.demo import sample_hub

ROOM = "atelier"

_WITH_CLOCK = """
import pathlib, sys
from miadi_tui.servers.hub_server import serve
serve(now=lambda: float(pathlib.Path(sys.argv[1]).read_text()))
"""


class Clock:
    """Time that moves only when the test says so. Start the hub with `command=clock.command`."""

    def __init__(self, sandbox):
        self._file = sandbox.root / "clock"
        self.command = (sys.executable, "-c", _WITH_CLOCK, self._file)
        self.now = int(time.time())
        self.advance(0)

    def advance(self, seconds):
        self.now += seconds
        files.write(self._file, repr(self.now), sync=False)


class Events:
    """An open stream. Frames are dicts of `event`, `data` and perhaps `id`."""

    def __init__(self, connection, response):
        self._connection, self.response = connection, response
        self.comments = []

    def next(self):
        """The next frame, or None once the stream has ended."""
        frame = {}
        try:
            for line in self.response:
                key, _, value = line.decode().removesuffix("\n").partition(": ")
                if key:
                    frame[key] = json.loads(value) if key == "data" else value
                elif value:
                    self.comments.append(value)
                elif frame:
                    return frame
        except (IncompleteRead, ConnectionError):
            pass
        return None

    def until(self, event):
        """The data of the next frame of this kind."""
        return next(frame["data"] for frame in iter(self.next, None) if frame["event"] == event)

    def rest(self):
        return list(iter(self.next, None))

    def close(self):
        self.response.close()
        self._connection.close()


class Caller:
    """Each peer's session id is `s-` and its name. Calls return the status and the body."""

    def __init__(self, sandbox):
        self._sandbox = sandbox

    def open(self, method, path, body=None, headers=None):
        token = {"Authorization": f"Bearer {self._sandbox.env[settings.TOKEN]}"}
        headers = {name: value for name, value in (token | (headers or {})).items() if value is not None}
        connection = sample_hub.connect(self._sandbox)
        self._sandbox.cleanup.callback(connection.close)
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        return connection, connection.getresponse()

    def call(self, method, path, body=None, headers=None):
        connection, response = self.open(method, path, body, headers)
        with closing(connection):
            return response.status, json.load(response)

    def health(self):
        return self.call("GET", "/health")[1]

    def register(self, peer, **fields):
        card = {"project": ROOM, "session_id": f"s-{peer}", "name": peer, "model": "m1"}
        return self.call("POST", "/v1/agents/register", card | fields)

    def join(self, *peers):
        for peer in peers:
            assert self.register(peer)[0] == 200

    def leave(self, peer):
        return self.call("DELETE", f"/v1/agents/s-{peer}")

    def agents(self, project=ROOM):
        return self.call("GET", f"/v1/agents?project={project}")[1]["agents"]

    def send(self, prompt="Ready?", sender="heron", target="otter", **fields):
        message = {"project": ROOM, "sender_session": f"s-{sender}", "target": target, "prompt": prompt}
        return self.call("POST", "/v1/messages", message | {"hops": 0} | fields)

    def sent(self, *arguments, **fields):
        """The id of a prompt that the hub must accept."""
        status, receipt = self.send(*arguments, **fields)
        assert status == 202, receipt
        return receipt["msg_id"]

    def respond(self, msg_id, response="Yes.", peer="otter", **fields):
        answer = {"responder_session": f"s-{peer}", "response": response}
        return self.call("POST", f"/v1/messages/{msg_id}/response", answer | fields)

    def read(self, msg_id, peer="heron"):
        return self.call("GET", f"/v1/messages/{msg_id}?caller_session=s-{peer}")[1]

    def listen(self, peer, project=ROOM):
        return Events(*self.open("GET", f"/v1/events?project={project}&session_id=s-{peer}"))

    def backlog(self, peer):
        """What a new stream replays. The peer leaves to end the stream, and joins again."""
        events = self.listen(peer)
        self.leave(peer)
        frames = events.rest()[2:]
        self.join(peer)
        return frames


def store_file():
    return Path(settings.store_path())


def stored_bytes():
    return b"".join(path.read_bytes() for path in store_file().parent.iterdir())


@contextmanager
def full_disk(process, room=1000):
    """Meanwhile, the process cannot write past the first `room` bytes of any file."""
    before = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (room, before[1]))
    yield
    if process.poll() is None:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, before)


def restart(sandbox, process, **options):
    process.kill()
    process.wait()
    return sample_hub.start(sandbox, **options)
