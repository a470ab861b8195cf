"""Which entries a session already has, its own or its parent's, and whether they hold all of its talk."""

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache

from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.diary.entries import Entry
from miadi_tui.backends.diary.talk import Reach
from miadi_tui.backends.platform import clock


def related(entries: Iterable[Entry], session: str, reach: Reach) -> list[Entry]:
    """The one to continue first: the session's own before a relative's, then the latest written."""
    found = [
        each for each in entries if each.session == session or (each.first and each.first == reach.first)
    ]
    return sorted(found, key=lambda each: (each.session == session, each.date, each.file[:-3]), reverse=True)


@lru_cache(256)
def _shares(transcript: str, uuid: str) -> bool:
    found = transcripts.records(transcript, (uuid.encode(errors="replace"),))
    return os.path.isfile(transcript) and any(record.get("uuid") == uuid for record in found)


def covering(entries: Sequence[Entry], session: str, transcript: str, reach: Reach) -> Entry | None:
    """The entry that was written with the session's last talk before it."""
    talked = clock.parse(reach.talk)
    for entry in entries:
        if entry.last in reach.since or (talked is None and entry.session == session):
            return entry
        if talked is not None and (clock.parse(entry.last) or 0) >= talked:
            # A relative that ran on for longer has not heard what was said here after the fork.
            relative = f"{os.path.dirname(transcript)}/{transcripts.session_id(entry.session)}.jsonl"
            if entry.session == session or (reach.uuid and _shares(relative, reach.uuid)):
                return entry
    return None
