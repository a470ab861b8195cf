"""Works through the transcription queue, one take at a time across every process."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from glob import escape, glob

from miadi_tui.backends.chronicle import transcriptions
from miadi_tui.backends.chronicle.transcriptions import ATTEMPTS, Transcription
from miadi_tui.backends.phone import capture_registry, settings, take_storage, transcribe
from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem, explain


class Superseded(Exception):
    """More of the recording arrived, and its job was queued afresh."""


def _save(job: Transcription, *, done: bool = False) -> Transcription:
    with transcriptions.editing():
        current = transcriptions.read(job.episode, job.take)
        if not current or current.size != job.size:
            raise Superseded
        (transcriptions.remove if done else transcriptions.write)(job)
    return job


def _transcribe(job: Transcription) -> None:
    take_storage.store_audio(job)
    settings.SECTION.require()
    transcriber, spoken = transcribe.choose(), settings.language()
    texts, heard = {}, dict(job.heard)
    with transcriber.pieces(settings.inbox(job.filename)) as pieces:
        for language in dict.fromkeys((spoken, "en")):
            keys = [f"{spoken}>{language} {number}/{len(pieces)}" for number in range(len(pieces))]
            for key, piece in zip(keys, pieces, strict=True):
                if not heard.get(key):
                    heard[key] = transcriber.hear(piece, spoken, translate=language != spoken)
                    _save(job._replace(heard=heard))
            texts[language] = " ".join(filter(None, map(heard.get, keys)))
            if not texts[language]:
                raise Problem(
                    "no speech was heard" if language == spoken else "the translation came back empty"
                )
    take_storage.store_texts(job, texts, transcriber.name)
    capture_registry.queue(job)
    _save(job, done=True)


def _failed(job: Transcription, error: Exception) -> Transcription:
    job = (transcriptions.read(job.episode, job.take) or job)._replace(size=job.size, error=explain(error))
    if isinstance(error, transcribe.PassingFailure | OSError) and job.attempts < ATTEMPTS:
        asked = getattr(error, "wait", None)
        wait = 2 * 4 ** (job.attempts - 1) if asked is None else asked
        return job._replace(state="retrying", due=time.time() + wait)
    with suppress(OSError, Problem):  # perhaps the very failure
        take_storage.store_waiting(job)
    return job._replace(state="failed")


def _attempt(job: Transcription) -> None:
    # The attempt is counted first, so that a take which brings the service down cannot do so for ever.
    job = _save(job._replace(state="transcribing", attempts=job.attempts + 1))
    try:
        if job.attempts > ATTEMPTS:
            raise Problem("the service stopped each time that it tried this take")
        _transcribe(job)
    except Superseded:
        raise
    except Exception as error:
        _save(_failed(job, error))


def pending() -> list[Transcription]:
    return [job for job in transcriptions.read_all().values() if job.state != "failed"]


def _due() -> Transcription | None:
    return next((job for job in pending() if job.due <= time.time()), None)


def work(attempted: Callable[[], object] = lambda: None) -> None:
    """Attempt every job that is due. Under the lock, one marked `transcribing` was left by a crash."""
    if not _due():
        return
    with files.Lock(places.state("phone", "worker.lock"), wait=None):
        for left in glob(escape(places.state("phone", "pieces-")) + "*"):
            shutil.rmtree(left, ignore_errors=True)
        while job := _due():
            with suppress(Superseded):
                _attempt(job)
            attempted()


def drain() -> None:
    """Work until every job is done or has failed."""
    work()
    while pending():
        time.sleep(0.5)
        work()
    capture_registry.flush()
