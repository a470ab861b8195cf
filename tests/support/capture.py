"""Fires the capture plugin's hooks under a stand-in parent, and reads what they wrote."""

import json
from pathlib import Path

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.platform import hook_failures, jsonl
from tests.support import RECORDINGS, REPOSITORY
from tests.support.plugins import hook_commands

PLUGIN = "miadi-session-observability"
PLUGIN_FOLDER = REPOSITORY / "plugins" / PLUGIN
# The hook's parent names itself as the agent, so no search ever looks above it.
PARENT = ("sh", "-c", 'CLAUDE_PID=$$ "$@"; exit $?', "stand-in")


def command(event="PreToolUse"):
    return [*PARENT, *hook_commands(PLUGIN, event)[0]]


def recorded_payloads():
    return jsonl.read(RECORDINGS / "hook-payloads.jsonl")


def strict_lines(path):
    """Each line as one JSON value, with nothing forgiven."""
    text = Path(path).read_bytes().decode()
    assert text.endswith("\n")
    return [json.loads(line) for line in text.split("\n")[:-1]]


def bindings():
    return jsonl.read(capture_paths.bindings_path())


def causes():
    return [cause for _, _, cause in hook_failures.recent()]


def reply(words, number=0, **usage):
    message = {"id": f"msg_{number}", "model": "sample", "content": [{"type": "text", "text": words}]}
    return {"type": "assistant", "message": message | {"usage": usage}}


def said(content):
    return {"type": "user", "message": {"content": content}, "timestamp": "2027-01-02T07:20:51.274Z"}


class Session:
    def __init__(self, sandbox, session_id="s-1"):
        self.sandbox, self.id = sandbox, session_id
        self.root = Path(capture_paths.root())
        self.folder = self.root / session_id
        self.transcript = sandbox.home / ".claude/projects/garden" / f"{session_id}.jsonl"

    def payload(self, event, **fields):
        common = {
            "session_id": self.id,
            "transcript_path": str(self.transcript),
            "cwd": str(self.sandbox.home),
        }
        return {**common, "hook_event_name": event, **fields}

    def send(self, text, event="PreToolUse", env=None):
        return self.sandbox.run(*command(event), input=text, env=env, check=False)

    def fire(self, event, env=None, **fields):
        return self.send(json.dumps(self.payload(event, **fields)), event, env)

    def tool(self, name, event="PreToolUse", response=None, env=None, **arguments):
        answered = {} if response is None else {"tool_response": response}
        return self.fire(event, env, tool_name=name, tool_input=arguments, tool_use_id="toolu_1", **answered)

    def log(self, stem):
        return strict_lines(capture_paths.event_log(self.folder, stem))

    def transcribe(self, *records):
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("ab") as file:
            file.writelines(
                record if isinstance(record, bytes) else jsonl.encode(record) for record in records
            )

    def everything(self):
        """The text of every file under the root."""
        return "\n".join(path.read_text(errors="replace") for path in self.root.rglob("*") if path.is_file())
