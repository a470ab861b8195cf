"""Transcripts to order, and a stand-in for `claude -p`."""

import json
import shutil
import sys
import uuid
from pathlib import Path

from miadi_tui.backends.agents.claude import session_files
from miadi_tui.backends.diary import jobs
from miadi_tui.backends.platform import clock
from miadi_tui.demo import diary
from miadi_tui.demo.sandbox import wait_for
from tests.support import RECORDINGS
from tests.support.plugins import fire

RECORDED = "d65dd8d4-8d19-4fcd-b54c-6a4eadd51965"
PROJECT = "/home/user/project"
START = clock.parse("2026-09-20T10:00:00Z")
ANSWER = "Policy prefix.\n<diary>\n# The beans can wait\n\nWe counted rows.\n</diary>\nClosing line."

_CLAUDE = """#!{python} -S
import json, os, sys, time
folder = {folder!r}
prompt = sys.stdin.buffer.read().decode()
system = open(sys.argv[sys.argv.index("--system-prompt-file") + 1], encoding="utf-8").read()
with open(folder + "/calls", "a") as calls:
    call = dict(argv=sys.argv[1:], env=dict(os.environ), cwd=os.getcwd(), prompt=prompt, system=system)
    calls.write(json.dumps(call) + "\\n")
while os.path.exists(folder + "/held"):
    time.sleep(0.02)
answer, code = json.load(open(folder + "/answer"))
sys.stdout.buffer.write(answer.encode())
sys.exit(code)
"""


def record(kind, content, at, **extra):
    common = {"type": kind, "uuid": str(uuid.uuid4()), "timestamp": clock.iso(START + at), "cwd": PROJECT}
    return {**common, "isSidechain": False, "message": {"role": kind, "content": content}, **extra}


def he(text, at=0, **extra):
    return record("user", text, at, **{"origin": {"kind": "human"}, **extra})


def host(content, at=0, **extra):
    """A `user` record that nobody typed."""
    return record("user", content, at, **extra)


def reply(text, at=1, **extra):
    return record("assistant", [{"type": "text", "text": text}], at, **extra)


def tool(name, at=1, **given):
    return record("assistant", [{"type": "tool_use", "id": "toolu_1", "name": name, "input": given}], at)


def queued(text, at=1, kind="human"):
    attachment = {"type": "queued_command", "prompt": text, "origin": {"kind": kind}}
    return {"type": "attachment", "timestamp": clock.iso(START + at), "attachment": attachment}


def command(name, arguments="", at=0):
    return host(f"<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>", at)


def chained(parent, *records):
    """Each one the child of the one before, as Claude Code writes them."""
    parents = [parent and parent["uuid"], *(each["uuid"] for each in records)]
    return [
        {"parentUuid": above, "isSidechain": False, **each}
        for above, each in zip(parents, records, strict=False)
    ]


def greeting(at=0):
    return [he("Ava, are you there?", at), reply("💕 : I am here.", at + 1)]


def transcript(session, *records):
    """Add records to the session's transcript, where Claude Code would keep it."""
    path = Path(session_files.project_folder(PROJECT), f"{session}.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(each, ensure_ascii=False) + "\n" for each in records)
    return path


def recorded():
    return Path(shutil.copyfile(RECORDINGS / "transcript.jsonl", transcript(RECORDED)))


class Ava:
    """A diary repository, and a model that answers as told."""

    def __init__(self, sandbox):
        self.sandbox, self.folder = sandbox, diary.repository(sandbox)
        self._model = sandbox.root / "model"
        self._model.mkdir()
        self.install()
        self.answers(ANSWER)

    def install(self):
        self.sandbox.program("claude", _CLAUDE.format(python=sys.executable, folder=str(self._model)))

    def answers(self, text, code=0):
        (self._model / "answer").write_text(json.dumps([text, code]))

    def hold(self):
        (self._model / "held").touch()

    def release(self):
        (self._model / "held").unlink()

    def calls(self):
        log = self._model / "calls"
        return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []

    def run(self, *arguments, **options):
        return self.sandbox.run("ava-diary", *arguments, **options)

    def write(self, path, *arguments, **options):
        return self.run("--transcript", path, *arguments, **options)

    def listed(self, what="list", **options):
        return json.loads(self.run(what, "--json", **options).stdout)

    def entries(self):
        return sorted(path for path in self.folder.iterdir() if path.name != "README.md")

    def subjects(self):
        return self.sandbox.git(self.folder, "log", "--format=%s").split("\n")

    def hook(self, event, path, env=None, **fields):
        payload = {"hook_event_name": event, "session_id": path.stem, "transcript_path": str(path)}
        done = fire(self.sandbox, "ava-companion", {**payload, "cwd": PROJECT, **fields}, env=env)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"] if done.stdout else None

    def settled(self):
        """The jobs that are left once no writer runs."""
        wait_for(lambda: all(job.state == "failed" for job in jobs.listed()), "the writers to finish")
        return jobs.listed()
