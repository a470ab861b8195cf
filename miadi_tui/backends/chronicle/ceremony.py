"""The little of an episode's ceremonies that a wake carries, so that answering needs no file read."""

import json
import os
import re
from typing import NamedTuple

from miadi_tui.backends.chronicle.episodes import Episode
from miadi_tui.backends.platform import fields, files
from miadi_tui.backends.platform.problem import Problem, explain

NOTES_CHARACTERS = 700
MOST_THREADS = 8
OPEN_STATES = ("active", "emerging", "blocked")
LARGEST_FILE = 16 * files.MIB
NOTES, THREADS = "notes.md", "thread-ledger.json"


class Ceremony(NamedTuple):
    name: str
    notes: str
    threads: list[tuple[str, str]]  # id and state
    problems: list[str]


def excerpt(notes: str) -> str:
    """Cut at the end of a line or a sentence, failing that of a word."""
    if len(notes := notes.strip()) <= NOTES_CHARACTERS:
        return notes
    start = notes[: NOTES_CHARACTERS + 1]
    ends = [match.start() for match in re.finditer(r"\n|(?<=[.!?…])\s", start)]
    return start[: ends[-1] if ends else max(start.rfind(" "), 0) or NOTES_CHARACTERS].rstrip()


def _rank(folder: str) -> tuple[bool, float, str]:
    notes = os.path.join(folder, NOTES)
    return os.path.exists(os.path.join(folder, THREADS)), os.lstat(notes).st_mtime, folder


def _read(episode: Episode, path: str) -> str:
    # A link pushed from another clone must not put some file of this host before the model.
    if not os.path.realpath(path).startswith(os.path.realpath(episode.path) + os.sep):
        raise Problem(f"{path} leads outside the episode")
    return files.read_text(path, LARGEST_FILE)


def _threads(text: str) -> list[tuple[str, str]]:
    return [
        (str(thread.get("id")), thread["state"])
        for thread in fields.parts(json.loads(text), "threads")
        if thread.get("state") in OPEN_STATES
    ][:MOST_THREADS]


def current(episode: Episode) -> Ceremony | None:
    """One with a file of threads, else the newest. Never raises: no take is held up by its context."""
    try:
        folders = [entry.path for entry in os.scandir(os.path.join(episode.path, "ceremonies"))]
        folder = max((each for each in folders if os.path.lexists(os.path.join(each, NOTES))), key=_rank)
    except (OSError, ValueError):
        return None
    notes, threads, problems = "", [], []
    try:
        notes = excerpt(_read(episode, os.path.join(folder, NOTES)))
    except (OSError, Problem) as error:
        problems.append(explain(error))
    try:
        if os.path.exists(path := os.path.join(folder, THREADS)):
            threads = _threads(_read(episode, path))
    except (OSError, Problem, ValueError, RecursionError) as error:
        problems.append(f"{THREADS} cannot be read: {explain(error)}")
    return Ceremony(os.path.basename(folder), notes, threads, problems)
