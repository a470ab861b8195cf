"""One episode in a bare origin and two clones, and the ways that tests act on it."""

import json
import shutil
import sys
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from miadi_tui.backends.platform import jsonl
from miadi_tui.backends.takes import listening
from miadi_tui.cli import mia_listen
from miadi_tui.demo import chronicle
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.demo.world import Size, episode_name
from tests.support.loopback import serve

LONG_AGO = time.time() - 86_400


class Studio:
    def __init__(self, sandbox, episodes=1):
        chronicle.build(sandbox, Size(episodes, 0, 0, 0, 0))
        self.sandbox = sandbox
        self.root, self.origin = chronicle.root(sandbox), chronicle.origin(sandbox)
        self.other = chronicle.other_clone(sandbox)
        self.episode = self.root / episode_name(0)
        self.states = Path(sandbox.env["XDG_STATE_HOME"], "miadi-mia-companion")

    @property
    def state_file(self):
        return self.states / f"{self.episode.name}.json"

    @property
    def presence_file(self):
        return self.states / f"{self.episode.name}.listening.json"

    @property
    def replies_file(self):
        return self.states.parent / f"miadi-phone-capture/replies/{self.episode.name}.jsonl"

    def state(self):
        return json.loads(self.state_file.read_text())

    def presence(self):
        return next(iter(jsonl.read(self.presence_file)), {})

    def replies(self):
        return jsonl.read(self.replies_file)

    def folder(self, take):
        return self.episode / "captures" / take

    def record(self, text="The river is rising.", **options):
        return chronicle.local_take(self.sandbox, text, **options)

    def push(self, text="The river is rising.", **options):
        return chronicle.push_take(self.sandbox, text, **options)

    def git(self, *arguments):
        return self.sandbox.git(self.root.parent, *arguments)

    def move_to(self, clone):
        """Work in another checkout of the chronicle."""
        self.root = clone / "chronicle"
        self.episode = self.root / self.episode.name
        self.sandbox.env["MIADI_CHRONICLE_ROOT"] = str(self.root)

    def mia(self, *arguments, **options):
        return self.sandbox.run("mia-listen", *arguments, **{"cwd": self.episode, **options})

    def listed(self, *flags):
        return {take["take"]: take for take in json.loads(self.mia("list", "--json", *flags).stdout)}

    def states_of(self, *flags):
        return {name: take["state"] for name, take in self.listed(*flags).items()}

    def quiet(self, *flags, **options):
        """A listen on which nothing wakes."""
        done = self.mia("await", "--timeout", "0.5", *flags, check=False, **options)
        assert (done.returncode, done.stdout) == (4, ""), done
        return done

    def wake(self, *flags, **options):
        return self.mia("await", "--timeout", "30", *flags, **options).stdout

    def listen(self, *flags, **options):
        """A listener, once it is watching."""
        listener = self.sandbox.start("mia-listen", "await", *flags, cwd=self.episode, **options)
        wait_for(lambda: self.presence().get("pid") == listener.pid, "the listener")
        return listener

    def never_due(self, timer):
        """Put off one of the listener's timers for good, so that what happens is shown not to need it."""
        self.sandbox.program(
            "mia-listen",
            f"#!{sys.executable}\nimport {listening.__name__} as timers, {mia_listen.__name__} as command\n"
            f"timers.{timer} *= 1000\ncommand.main()\n",
        )

    def reach_origin_by(self, ssh_script):
        """The remote becomes `studio:…`, reached through this stand-in for ssh."""
        self.sandbox.program("ssh", ssh_script)
        self.git("config", "ssh.variant", "simple")
        self.git("remote", "set-url", "origin", f"studio:{self.origin}")

    def count_git_calls(self):
        """Returns a function that gives the arguments of every call to git from now on."""
        log, real = self.sandbox.root / "git-calls", shutil.which("git")
        log.touch()
        self.sandbox.program("git", f'echo "$*" >> {log}\nexec {real} "$@"')
        return lambda: log.read_text().splitlines()


def woken(listener):
    wake, errors = listener.communicate(timeout=60)
    assert listener.returncode == 0, errors
    return wake


def printed(wake, verb):
    """The command that a wake prints for this verb, with its here-document if it has one."""
    lines = wake.split("\n")
    (at,) = (at for at, line in enumerate(lines) if f"/mia-listen {verb} " in line)
    return "\n".join(lines[at : at + (3 if verb == "reply" else 1)]) + "\n"


def phone_stand_in(sandbox, answer=None):
    """A service on the sandbox's own phone port. Returns the list of bodies posted to it."""
    posted = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self, body):
            self.send_response(200 if body["success"] else 403)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_GET(self):
            self.respond({"success": True, "replies": [], "capture": {"state": "idle"}, "pid": 1})

        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.respond(answer or {"success": True, "id": posted[-1].get("id")})

    serve(sandbox, Handler, int(sandbox.env["MIADI_PHONE_CAPTURE_PORT"]))
    return posted
