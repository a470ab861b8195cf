"""Recordings that reached this host and were never sent, and takes that could not reach their episode."""

import os
import time
from collections.abc import Iterable
from typing import NamedTuple

from miadi_tui.backends.chronicle import transcriptions
from miadi_tui.backends.phone import settings, take_storage, uploads
from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.source import Need, Source

QUIET_SECONDS = 30  # a page that is recording sends a part every 3


class UnfinishedRecording(NamedTuple):
    recording: str
    episode: str
    began: float
    ended: float  # when its last part came
    size: int

    @property
    def id(self) -> str:
        return f"recording:{self.recording}"

    @property
    def path(self) -> str:
        return uploads.parts(self.recording)


class Unsent(NamedTuple):
    unfinished: tuple[UnfinishedRecording, ...]  # oldest first
    arriving: bool
    problems: tuple[str, ...]

    @property
    def needs(self) -> list[Need]:
        return [Need(each, "takes", "unfinished", each.began) for each in self.unfinished]


def read() -> Unsent:
    found, problems = [], []
    for name in filter(uploads.ID.fullmatch, files.names(uploads.parts())):
        try:
            facts, known = os.stat(uploads.parts(name)), uploads.known(name)
        except FileNotFoundError:
            continue
        except (OSError, Problem) as error:
            problems.append(explain(error))
            continue
        if known and not known.discarded and facts.st_size > known.stored:
            began = known.began or facts.st_mtime
            found.append(UnfinishedRecording(name, known.episode, began, facts.st_mtime, facts.st_size))
    quiet = [each for each in found if abs(time.time() - each.ended) > QUIET_SECONDS]
    return Unsent(tuple(sorted(quiet, key=lambda each: each.began)), quiet != found, tuple(problems))


def homeless() -> list[transcriptions.Transcription]:
    """Takes that were sent, and have no folder in their episode, so no list of takes has them."""

    def has_folder(job: transcriptions.Transcription) -> bool:
        try:
            return os.path.isdir(os.path.join(take_storage.followed(job.episode).captures, job.take))
        except Problem:
            return False

    return [job for job in transcriptions.read_all().values() if job.filename and not has_folder(job)]


class UnsentSource(Source[Unsent]):
    def read(self) -> Unsent:
        found = read()
        self.period = QUIET_SECONDS / 6 if found.arriving else 600
        stranded = [
            f"Take {job.take} is not in its episode ({job.error}). "
            f"Its audio is {settings.inbox(job.filename)}. "
            "Mend the folder and run `miadi-console phone retry`, or send it elsewhere from the phone."
            for job in homeless()
            if job.error
        ]
        return found._replace(problems=(*found.problems, *stranded))

    def watched(self) -> Iterable[str]:
        return uploads.parts(), transcriptions.folder()
