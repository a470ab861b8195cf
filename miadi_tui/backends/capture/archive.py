"""Keeps a session's transcript and side files past Claude Code's own clean-up.

A turn's worth is copied within the hook. More than that goes to this module as a detached program.
"""

from __future__ import annotations

import json
import os
import sys

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.capture.session_folder import SessionFolder
from miadi_tui.backends.capture.token_tally import TokenTally
from miadi_tui.backends.capture.tool_calls import ToolCalls
from miadi_tui.backends.capture.transcript_copy import TranscriptCopy, redacted_line, redacted_text
from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.fields import text
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.redact import redact_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WITHIN_HOOK = 512 * 1024  # bytes to read, counting each of the three passes over a transcript
LARGEST_SIDE_FILE = 128 * files.MIB
_LOCK = ".archive.lock"
_MODULE = "miadi_tui.backends.capture.archive"


class SideFile:
    """Copied whole, and again whenever it is newer than its copy."""

    def __init__(self, folder: SessionFolder, source: str, name: str) -> None:
        self._folder, self._source, self._path = folder, source, folder.file(name)

    def backlog(self) -> int:
        facts = os.stat(self._source)
        current = os.path.isfile(self._path) and os.stat(self._path).st_mtime_ns >= facts.st_mtime_ns
        return 0 if current else facts.st_size + 1

    def update(self) -> None:
        changed = os.stat(self._source).st_mtime_ns
        self._folder.write(self._path, self._redacted(files.read_bytes(self._source, LARGEST_SIDE_FILE)))
        os.utime(self._path, ns=(changed, changed))  # a change made while we copied is then still newer

    def _redacted(self, data: bytes) -> bytes:
        if self._source.endswith(".jsonl"):
            calls = ToolCalls()
            return b"".join(redacted_line(line, calls) for line in data.splitlines(keepends=True))
        try:
            content = json.loads(data)
            clean = redact_json(content)
        except (ValueError, RecursionError):
            return redacted_text(data)
        return data if clean == content else json.dumps(clean).encode()


def _jobs(folder: SessionFolder, transcript: str) -> list[TranscriptCopy | TokenTally | SideFile]:
    jobs: list[TranscriptCopy | TokenTally | SideFile] = [
        TranscriptCopy(folder, transcript, capture_paths.ARCHIVE),
        TranscriptCopy(folder, transcript, capture_paths.RESPONSES, only_type="assistant"),
        TokenTally(folder, transcript),
    ]
    side = transcript.removesuffix(".jsonl")
    for parent, _, names in os.walk(side):
        for name in sorted(names):
            source = os.path.join(parent, name)
            if os.path.islink(source) or not os.path.isfile(source):
                continue
            relative = source[len(side) + 1 :]
            agent = relative.removeprefix("subagents/agent-")
            if agent != relative and "/" not in agent and agent.endswith(".jsonl"):
                jobs.append(
                    TranscriptCopy(folder, source, f"agents/{agent.removesuffix('.jsonl')}.transcript.jsonl")
                )
            elif agent != relative and "/" not in agent and agent.endswith(".meta.json"):
                jobs.append(SideFile(folder, source, f"agents/{agent}"))
            else:
                jobs.append(SideFile(folder, source, relative))
    return jobs


def _run(jobs: list[TranscriptCopy | TokenTally | SideFile]) -> None:
    for job in jobs:
        try:
            if job.backlog():
                job.update()
        except (OSError, Problem) as error:
            from miadi_tui.backends.platform import hook_failures

            hook_failures.record("transcript archive", error)


def _detach(module: str, *arguments: str) -> None:
    from miadi_tui.backends.platform import child

    child.Background([sys.executable, "-P", "-m", module, *arguments], cwd="/")


def catch_up(folder: SessionFolder, payload: dict[str, Any]) -> None:
    transcript = os.path.abspath(text(payload, "transcript_path"))
    if not os.path.isfile(transcript):
        return
    try:
        with folder.lock(_LOCK, wait=0):
            jobs = _jobs(folder, transcript)
            if sum(job.backlog() for job in jobs) <= WITHIN_HOOK:
                _run(jobs)
                return
    except files.Busy:
        pass
    _detach(_MODULE, folder.path, transcript)


def archive(folder: SessionFolder, transcript: str) -> None:
    with folder.lock(_LOCK, wait=None):
        _run(_jobs(folder, transcript))


def start_sweep(folder: SessionFolder, payload: dict[str, Any]) -> None:
    """A session that was killed left its last turns unarchived."""
    projects = os.path.dirname(os.path.dirname(text(payload, "transcript_path")))
    if os.path.isabs(projects) and os.path.isdir(projects):
        _detach("miadi_tui.backends.capture.sweep", os.path.dirname(folder.path), projects)


def _main(folder: str, transcript: str) -> None:
    from miadi_tui.backends.platform import hook_failures

    os.nice(10)
    try:
        archive(SessionFolder(folder), transcript)
    except Exception as error:
        hook_failures.record("transcript archive", error)


if __name__ == "__main__":
    _main(*sys.argv[1:])
