"""Which entries a session already has, its own or its parent's, and whether they hold all of its talk."""

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache

from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.diary.entries import Entry
from miadi_tui.backends.diary.talk import Reach
from miadi_tui.backends.platform import clock, files


def related(entries: Iterable[Entry], session: str, reach: Reach) -> list[Entry]:
    """The one to continue first: the session's own before a relative's, then the latest written."""
    found = [
        each for each in entries if each.session == session or (each.first and each.first == reach.first)
    ]
    continued = {each.continues for each in found}  # the clock may have stepped back since

    def rank(entry: Entry) -> tuple[bool, bool, float, str]:
        return entry.session == session, entry.file not in continued, entry.date, entry.file[:-3]

    return sorted(found, key=rank, reverse=True)


@lru_cache(256)
def _reaches(transcript: str, uuid: str, last: str, stamp: object) -> bool | None:
    """Whether the record `uuid` lies no later than the one with the time `last`. None if only it is there."""
    met = False
    for record in (
        transcripts.records(transcript, (uuid.encode(errors="replace"), last.encode())) if stamp else ()
    ):
        met = met or record.get("uuid") == uuid
        if record.get("timestamp") == last:
            return met
    return None if met else False


def covering(entries: Sequence[Entry], session: str, transcript: str, reach: Reach) -> Entry | None:
    """The entry that was written with the session's last talk before it.

    Position in the transcript decides, and the clock only for an entry whose last record is not there.
    """
    talked = clock.parse(reach.talk)
    for entry in entries:
        own = entry.session == session
        if entry.last in reach.since or (talked is None and own):
            return entry
        if talked is None or (last := clock.parse(entry.last)) is None:
            continue
        # A relative that ran on for longer has not heard what was said here after the fork.
        relative = f"{os.path.dirname(transcript)}/{transcripts.session_id(entry.session)}.jsonl"
        source = transcript if own else relative
        reaches = None if own else False
        if reach.uuid:
            reaches = _reaches(source, reach.uuid, entry.last, files.stamp(source))
        if reaches or (reaches is None and last >= talked):
            return entry
    return None
