"""What the real Pi, Codex and Gemini wrote and showed, and a shell under their names that replays it.

Each was asked `say apple`, `please fail`, `please hang` (cancelled) and `please run` (allowed).
"""

import json
import os
import re
import shutil
import time

from miadi_tui.backends.agents import registry
from miadi_tui.backends.platform import clock, jsonl
from miadi_tui.demo.sandbox import wait_for
from tests.support import REPOSITORY
from tests.support import terminals as lab


class Recording:
    def __init__(self, sandbox, name):
        self.sandbox, self.kind, self.folder = (
            sandbox,
            registry.named(name),
            REPOSITORY / "tests/recordings" / name,
        )
        pane = json.loads((self.folder / "pane.json").read_text())
        self.screens, self.garden = pane["screens"], lab.folder(sandbox, "garden")
        self.path = sandbox.home / pane["transcript"].replace(
            "home-sample", str(sandbox.home)[1:].replace("/", "-")
        )
        self.records = self._read("transcript.jsonl")
        self.write(len(self.records))
        self.session_id = self.kind.session_of(str(self.path))
        if name == "gemini":
            (self.path.parent.parent / ".project_root").write_text(str(self.garden))

    def _read(self, name):
        text = (self.folder / name).read_text().replace("/home/sample", str(self.sandbox.home))
        return list(jsonl.parse(text.encode()))

    def write(self, count):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(b"".join(map(jsonl.encode, self.records[:count])))

    def up_to(self, words):
        """Makes the transcript end with the first record that matches, as if just written."""
        count = next(at for at, each in enumerate(self.records, 1) if re.search(words, json.dumps(each)))
        self.records = [each | {"timestamp": clock.iso(time.time())} for each in self.records]
        self.write(count)

    def payload(self, event, **more):
        if self.kind.name == "pi":
            told = {"session_id": self.session_id, "cwd": str(self.garden), "transcript_path": str(self.path)}
            return told | {"hook_event_name": event, "argv": ["pi", "--model", "mock"], **more}
        payloads = self._read("hook-payloads.jsonl")
        return next((each for each in payloads if each["hook_event_name"] == event), payloads[0]) | {
            "hook_event_name": event,
            **more,
        }


class Replay:
    """A pane whose program has the agent's name."""

    def __init__(self, recording, session):
        self.sandbox, self.name = sandbox, name = recording.sandbox, recording.kind.name
        if not (sandbox.bin / name).exists():
            (sandbox.bin / name).symlink_to(shutil.which("sh"))
        self.pane = lab.prompted(sandbox, session, recording.garden)
        lab.type_in(sandbox, self.pane, name, enter=True)
        command = ("display-message", "-p", "-t", self.pane, "#{pane_current_command}")
        wait_for(lambda: sandbox.tmux(*command) == name, name)
        self.pid = lab.terminals()[f"{session}:0.0"].pid
        self.address, self.garden = f"{session}:0.0", recording.garden

    def title(self, title):
        self.sandbox.tmux("select-pane", "-t", self.pane, "-T", title)

    def hook(self, payload, *, daemon=False):
        """With `daemon`, from a child that is named as Codex's is."""
        given, done = self.garden / "payload", self.garden / os.urandom(4).hex()
        given.write_text(json.dumps(payload))
        line = f"cat payload | env MIADI_HOOK_AGENT={self.name} miadi-console hook agent; touch {done.name}"
        (self.garden / "app-server").write_text(line)
        self.sandbox.tmux(
            "send-keys", "-t", self.pane, "codex app-server" if daemon else ". ./app-server", "Enter"
        )
        wait_for(done.exists, "the hook")

    @property
    def terminal(self):
        return lab.terminals()[self.address]
