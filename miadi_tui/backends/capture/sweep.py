"""Finishes what killed sessions left undone. SessionStart runs this module as a detached program.

It visits the sessions that are marked open, so its cost does not follow the number ever captured.
"""

import os
import re
import sys
import time
from contextlib import suppress
from glob import glob

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.capture import archive
from miadi_tui.backends.capture.session_folder import SessionFolder
from miadi_tui.backends.platform import fields, files, hook_failures, jsonl, places, procfs

QUIET_SECONDS = 24 * 3600  # then a session counts as over; its next hook would mark it again
_SURVEYED = ".surveyed"
_DRAFT = re.compile(r"\..*\.(\d{1,8})\.[0-9a-f]+\.tmp", re.DOTALL)  # as `files.write` names them


def _age(path: str) -> float:
    return time.time() - os.path.getmtime(path)


def _remove_drafts(top: str, skipped: tuple[str, ...] = ()) -> None:
    """The temporary files of writers that were killed."""
    for parent, folders, names in os.walk(top):
        folders[:] = [name for name in folders if os.path.join(parent, name) not in skipped]
        for draft in filter(None, map(_DRAFT.fullmatch, names)):
            with suppress(OSError):
                path = os.path.join(parent, draft[0])
                if not procfs.exists(int(draft[1])) or _age(path) > QUIET_SECONDS:
                    os.unlink(path)


def _survey(root: str, projects: str) -> None:
    """Once, and again if the cache is deleted: the sessions that were captured without a mark."""
    record, seen = capture_paths.open_sessions(_SURVEYED), {"root": root, "projects": projects}
    if seen in jsonl.read(record):
        return
    newest: dict[str, str] = {}  # a session that changed folder has a transcript in each
    for found in glob("*/*.jsonl", root_dir=projects):
        path, session = os.path.join(projects, found), os.path.basename(found).removesuffix(".jsonl")
        if os.path.isfile(path):
            newest[session] = max(newest.get(session, path), path, key=os.path.getmtime)
    for session in os.listdir(root):
        if session != "data" and os.path.isdir(folder := os.path.join(root, session)):
            _finish(folder, newest.get(session, ""))
    jsonl.append(record, seen)


def _finish(folder: str, transcript: str) -> None:
    if os.access(folder, os.W_OK):
        _remove_drafts(folder)
        if os.path.isabs(transcript) and os.path.isfile(transcript):
            archive.archive(SessionFolder(folder), transcript)


def _is_over(folder: str, transcript: str) -> bool:
    events = os.path.join(folder, capture_paths.EVENTS)
    if [fields.text(line, "event") for line in jsonl.read(events, last=4096)[-1:]] == ["SessionEnd"]:
        return True
    return all(_age(path) > QUIET_SECONDS for path in (folder, events, transcript) if os.path.exists(path))


def sweep(root: str, projects: str) -> None:
    with files.Lock(places.state("locks", "capture-sweep.lock"), wait=0):
        _survey(root, projects)
        for mark in glob("*", root_dir=capture_paths.open_sessions()):
            path = capture_paths.open_sessions(mark)
            folder, _, transcript = os.fsdecode(files.read_bytes(path, files.MIB)).partition("\0")
            over = _is_over(folder, transcript)
            _finish(folder, transcript)
            if over:
                files.remove(path)
        _remove_drafts(os.path.join(root, "data"))
        _remove_drafts(capture_paths.open_sessions())
        _remove_drafts(places.state(), (root, capture_paths.own_root(), places.state("launches")))


def _main(root: str, projects: str) -> None:
    os.nice(10)
    try:
        sweep(root, projects)
    except files.Busy:
        pass  # another sweep is under way
    except Exception as error:
        hook_failures.record("transcript archive", error)


if __name__ == "__main__":
    _main(*sys.argv[1:])
