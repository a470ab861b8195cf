"""The transcription queue: one file for each take that has no text yet."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from miadi_tui.backends.chronicle.take import Take, TranscriptionState
from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document

ATTEMPTS = 6


class NotQueued(Problem):
    """This host has no transcription of that take to try again."""


class Transcription(NamedTuple):
    episode: str
    take: str
    filename: str = ""  # of the audio, in the inbox
    size: int = 0
    recorded_by: str = ""
    state: TranscriptionState = "queued"
    error: str = ""
    attempts: int = 0
    due: float = 0
    heard: dict[str, str] = {}  # noqa: RUF012 - the answers so far, which a retry does not ask for again
    spoken: float = 0  # when the recording began

    @property
    def reason(self) -> str:
        return {
            "queued": "queued for transcription",
            "transcribing": "being transcribed",
            "retrying": f"transcription will be tried again: {self.error}",
            "failed": f"transcription failed: {self.error}",
        }[self.state]


def folder() -> str:
    return places.state("phone", "jobs")


def _document(episode: str, take: str) -> Document:
    return Document(os.path.join(folder(), f"{take}@{episode}.json"))


def read(episode: str, take: str) -> Transcription | None:
    try:
        content = _document(episode, take).read()
        return Transcription(**content) if content else None
    except (Problem, TypeError) as damage:
        cause = str(damage) if isinstance(damage, Problem) else f"{_document(episode, take).path} is damaged"
        return Transcription(episode, take, state="failed", error=cause)


def under_way(episode: str, take: str) -> bool:
    """Until it is done, or a try has failed."""
    return (job := read(episode, take)) is not None and job.state in ("queued", "transcribing")


def read_all() -> dict[tuple[str, str], Transcription]:
    """By episode and take, oldest first."""
    names = files.names(folder())
    keys = [
        name.removesuffix(".json").split("@", 1) for name in names if name.endswith(".json") and "@" in name
    ]
    return {(episode, take): job for take, episode in keys if (job := read(episode, take))}


@contextmanager
def editing() -> Iterator[None]:
    """Held around every change to the queue."""
    with files.Lock(places.state("phone", "jobs.lock")):
        yield


def write(job: Transcription) -> None:
    _document(job.episode, job.take).write(job._asdict())


def remove(job: Transcription) -> None:
    files.remove(_document(job.episode, job.take).path)


def requeue(episode: str, take: str, *, move: bool = False) -> None:
    """With `move`, the take goes to `episode`, whichever it was recorded for."""
    with editing():
        # Take ids are unique on a host, so one is found even if its episode has been renamed.
        job = read(episode, take) or next((job for job in read_all().values() if job.take == take), None)
        if job is None:
            raise NotQueued(f"no transcription of {take} is waiting on this host")
        if not job.filename:
            raise Problem(job.error)
        if job.state != "transcribing":
            write(job._replace(episode=episode if move else job.episode, state="queued", attempts=0, due=0))
            if move and job.episode != episode:
                remove(job)


def explained(takes: list[Take], queue: Mapping[tuple[str, str], Transcription]) -> list[Take]:
    """A take that is still being transcribed waits for that, whatever its folder says."""
    if not queue:
        return takes
    return [
        take._replace(reason=job.reason, job=job.state)
        if take.state == "waiting" and (job := queue.get((take.episode.name, take.name)))
        else take
        for take in takes
    ]
