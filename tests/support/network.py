"""A room to test in: a real hub, peers that speak through the client, and `mpn` under a stand-in agent."""

import json
import re
import socket
import threading
from contextlib import suppress
from pathlib import Path

from miadi_tui.backends.agents.claude import own_agent
from miadi_tui.backends.network import client, membership, settings
from miadi_tui.backends.network.message_log import MessageLog
from miadi_tui.backends.network.protocol import Profile
from miadi_tui.demo import sample_hub
from miadi_tui.demo.sandbox import wait_for

PROJECT = "miadi"


class Room:
    def __init__(self, sandbox, **hub_settings):
        self.sandbox, self._settings = sandbox, hub_settings
        self.process = sample_hub.start(sandbox, **hub_settings)
        self.hub = client.configured()
        sandbox.cleanup.callback(self.hub.close)
        # `mpn` then never looks further up the process tree.
        self.agent = self.new_agent()
        sandbox.env["CLAUDE_PID"] = str(self.agent.pid)

    def new_agent(self):
        return self.sandbox.start("sleep", "600")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def start(self, **options):
        self.process = sample_hub.start(self.sandbox, **self._settings, **options)

    def restart(self):
        self.kill()
        self.start()

    def enter(self, name, /, **fields):
        """A peer of some other client, whose session id is `s-` and its name."""
        return self.hub.register(Profile(PROJECT, f"s-{name}", name, "m1")._replace(**fields))[0]

    def cards(self):
        return {card.name: card for card in self.hub.agents(PROJECT)}

    def ask(self, target, text="Ready?", sender="heron", **options):
        self.enter(sender)
        return self.hub.send(PROJECT, f"s-{sender}", target, text, **options).msg_id

    def read(self, msg_id, party="heron"):
        return self.hub.message(msg_id, f"s-{party}")

    def reply_to(self, msg_id, party="heron"):
        return wait_for(lambda: (message := self.read(msg_id, party)).final and message, "the reply")

    def prompts(self, name):
        """What is open for one of those peers. Leaving ends its stream after the replay."""
        with self.hub.events(PROJECT, f"s-{name}") as events:
            self.hub.unregister(f"s-{name}")
            found = [event for event in events if hasattr(event, "text")]
        self.enter(name)
        return found

    def mpn(self, *arguments, code=0, **options):
        done = self.sandbox.run("mpn", *arguments, check=False, **options)
        assert done.returncode == code, done.stderr + done.stdout
        assert "Traceback" not in done.stderr
        return done

    def mpn_json(self, *arguments, **options):
        return json.loads(self.mpn(*arguments, "--json", **options).stdout)

    def join(self, name="claude", *arguments, **options):
        """A plain join is only the setting of a test, so it is spared a process of its own."""
        if arguments or options:
            return self.mpn_json("join", "--name", name, "--no-keepalive", *arguments, **options)
        own = membership.join(self.hub, name, keepalive=False, agent=own_agent.process())
        return own.profile._asdict() | {"state": own.path}

    def background(self, *arguments, **options):
        return self.sandbox.start("mpn", *arguments, **options)

    def wait_until_listening(self, process):
        log = MessageLog()
        wait_for(lambda: log.query("SELECT 1 FROM listeners WHERE pid = ?", (process.pid,)), "a listener")
        return process

    def serve(self, responder, *arguments, **options):
        server = self.background("serve", "--responder", responder, *arguments, **options)
        assert server.stdout.readline().startswith("serving as ")
        return server


def identity_file(slug):
    return Path(settings.identity_folder(), f"{slug}.json")


def sent_id(done):
    return re.match(r"sent (\S+) -> ", done.stdout)[1]


def finish(process, code=0):
    out, errors = process.communicate(timeout=60)
    assert process.returncode == code, errors + out
    return out + errors


class LossyProxy:
    """Passes everything to the hub, but drops its replies to requests that start with `lose`."""

    def __init__(self, sandbox, lose, times=1):
        self.lose, self.times = lose, times
        self._hub = ("127.0.0.1", int(sandbox.env["MIADI_PI_NETWORK_PORT"]))
        self._listener = sandbox.cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far, doomed = self._listener.accept()[0], socket.create_connection(self._hub), []
                threading.Thread(target=self._up, args=(near, far, doomed), daemon=True).start()
                threading.Thread(target=self._down, args=(near, far, doomed), daemon=True).start()

    def _up(self, near, far, doomed):
        with suppress(OSError):
            while data := near.recv(65536):
                if self.times and re.match(self.lose, data):
                    self.times -= 1
                    doomed.append(data)
                far.sendall(data)
            far.shutdown(socket.SHUT_RDWR)

    def _down(self, near, far, doomed):
        with suppress(OSError), near, far:
            while (data := far.recv(65536)) and not doomed:
                near.sendall(data)
            near.shutdown(socket.SHUT_RDWR)
