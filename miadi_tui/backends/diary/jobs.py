"""Entries still to be written. A job is recorded before any work, and removed only once all is done."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.diary import settings
from miadi_tui.backends.platform import child, places, processes
from miadi_tui.backends.platform.problem import damaged
from miadi_tui.backends.platform.store import Document

_START_SECONDS = 30  # a writer that has not shown up by then never will
INTERRUPTED = "The writer was stopped before it finished, as by a reboot."


class DiaryJob(NamedTuple):
    session: str
    transcript: str = ""
    cwd: str = ""
    asked: float = 0
    why: str = ""  # how the session ended, or who asked
    if_she_spoke: bool = False  # not known yet: the job is void if she did not
    remembered: Mapping[str, str] = {}  # the session's own settings
    name: str = ""
    attempts: int = 0
    expected: float = 0  # when a writer was last sent for, until it shows up
    writers: Sequence[Sequence[Any]] = ()  # each a pid and its start time
    error: str = ""
    sent: str = ""  # the key of what the model was last sent
    draft: Mapping[str, str] | None = None  # the finished entry, until it is in the folder
    written: Sequence[str] = ()  # paths of entries that git has still to take
    goal: Literal["", "commit", "push", "off"] = ""  # set once git is all there is left to do
    state: Literal["queued", "writing", "failed"] = "queued"

    @property
    def id(self) -> str:
        return f"diary-session:{self.session}"

    @property
    def stopped_at_git(self) -> bool:
        return self.state == "failed" and bool(self.goal and self.written)


def folder() -> str:
    return places.state("diary")


def document() -> Document:
    return Document(os.path.join(folder(), "jobs.json"))


def _job(session: str, stored: Any) -> DiaryJob:
    try:
        job = DiaryJob(session, **stored)
        writing = any(processes.Process(*writer).alive for writer in job.writers)
        awaited = 0 <= time.time() - job.expected < _START_SECONDS
    except TypeError as error:
        raise damaged(document().path, error) from None
    if writing or awaited:
        return job._replace(state="writing" if writing else "queued")
    return job._replace(state="failed", error=job.error or INTERRUPTED)


def listed() -> list[DiaryJob]:
    """Newest first."""
    found = (_job(*pair) for pair in document().read().get("jobs", {}).items())
    return sorted(found, key=lambda job: (job.asked, job.session), reverse=True)


def find(session: str) -> DiaryJob | None:
    return next((job for job in listed() if job.session == session), None)


def change(session: str, changes: Callable[[DiaryJob], dict[str, Any] | None]) -> None:
    """Update a job, if it is still there, from its present state. None removes it."""
    with document().edit() as content:
        if (stored := content.get("jobs", {}).get(session)) is not None:
            if (changed := changes(_job(session, stored))) is None:
                del content["jobs"][session]
            else:
                stored.update(changed)


def update(session: str, **changed: Any) -> None:
    change(session, lambda _: changed)


def only_ships(job: DiaryJob, paths: Sequence[str]) -> bool:
    """Whether all that is left of a failed job is the commit or the push of these files."""
    return job.stopped_at_git and {*map(os.path.realpath, job.written)} <= {*paths}


def record(session: str, transcript: str, cwd: str, why: str, *, if_she_spoke: bool = False) -> str:
    """Ask for a session's entry; what an earlier attempt achieved is kept. Returns the session id."""
    session = transcripts.session_id(session) if session else transcripts.session_of(transcript)
    with document().edit() as content:
        stored = content.setdefault("jobs", {}).setdefault(session, {})
        stored.update(
            transcript=os.path.abspath(transcript),
            cwd=cwd,
            why=why,
            asked=time.time(),
            expected=time.time(),
            goal="",
            remembered=settings.of_this_session(),
            if_she_spoke=if_she_spoke and stored.get("if_she_spoke", True),
        )
    return session


def start(session: str) -> None:
    """Run the job in a process that outlives this one, with its output in the log."""
    command = [places.command("ava-diary"), "work", session]
    child.Background(command, log=settings.kit_state("diary.log"), cwd=".")  # settings may be relative paths


def restart(session: str) -> None:
    update(session, expected=time.time())
    start(session)
