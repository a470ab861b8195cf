"""Works through the transcription queue, one take at a time across every process."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from glob import escape, glob

from miadi_tui.backends.chronicle import transcriptions
from miadi_tui.backends.chronicle.transcriptions import ATTEMPTS, Transcription
from miadi_tui.backends.phone import capture_registry, languages, settings, take_storage, transcribe
from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.text import one_line


def _save(job: Transcription, *, done: bool = False) -> Transcription:
    with transcriptions.editing():
        (transcriptions.remove if done else transcriptions.write)(job)
    return job


def _texts(job: Transcription, transcriber: transcribe.Transcriber, pieces: list[str]) -> dict[str, str]:
    """By language. Each answer is kept in the job as it comes, so that a retry does not ask for it again."""
    wanted, heard, spoken = settings.language(), dict(job.heard), []
    unmeasured = isinstance(transcriber, transcribe.RemoteTranscriber) and pieces == [
        settings.inbox(job.filename)
    ]
    for number, piece in enumerate(pieces):
        key = f"{wanted}>{wanted} {number}/{len(pieces)}"
        if not heard.get(key):
            heard[key], heard[f"{key} language"] = transcriber.hear(piece, wanted)
            _save(job._replace(heard=heard))
            if unmeasured and heard[key] and transcribe.is_filler(heard[key]):  # a retry finds it heard
                cause = f"only “{one_line(heard[key], 60)}” was heard, which Whisper also writes for silence"
                raise Problem(cause, "Retry if you did say that.")
        if heard[key]:
            spoken.append((number, transcribe.Speech(heard[key], heard.get(f"{key} language", wanted))))
    if not spoken:
        raise Problem("no speech was heard")
    language = next((speech.language for _, speech in spoken if speech.language != "en"), "en")
    said, english = " ".join(speech.text for _, speech in spoken), []
    try:
        for number, speech in spoken:
            key = f"{wanted}>en {number}/{len(pieces)}"
            if speech.language != "en" and not heard.get(key):
                heard[key] = transcriber.translate(pieces[number], speech)
                _save(job._replace(heard=heard))
            english.append(heard.get(key, speech.text))
        if not any(english):
            raise Problem("the translation came back empty")
    except Problem:
        take_storage.store_texts(job, {language: said}, transcriber.name)  # with no English, it still waits
        raise
    texts = {language: said, "en": " ".join(filter(None, english))}
    return {"en": said} if language == languages.UNKNOWN and texts["en"] == said else texts


def _transcribe(job: Transcription) -> None:
    take_storage.store_audio(job)
    settings.SECTION.require()
    transcriber = transcribe.choose()
    with transcriber.pieces(settings.inbox(job.filename)) as pieces:
        take_storage.store_texts(job, _texts(job, transcriber, pieces), transcriber.name)
    capture_registry.queue(job)
    _save(job, done=True)


def _failed(job: Transcription, error: Exception) -> Transcription:
    job = (transcriptions.read(job.episode, job.take) or job)._replace(error=explain(error))
    if isinstance(error, transcribe.PassingFailure | OSError) and job.attempts < ATTEMPTS:
        asked = getattr(error, "wait", None)
        wait = 2 * 4 ** (job.attempts - 1) if asked is None else asked
        return job._replace(state="retrying", due=time.time() + wait)
    with suppress(OSError, Problem):  # perhaps the very failure
        take_storage.store_waiting(job)
    return job._replace(state="failed")


def _attempt(job: Transcription, *, counted: bool = True) -> None:
    # The attempt is counted first, so that a take which brings the service down cannot do so for ever.
    with transcriptions.editing():
        if not (current := transcriptions.read(job.episode, job.take)):  # moved to another episode
            return
        job = current._replace(state="transcribing", attempts=max(1, current.attempts + counted))
        transcriptions.write(job)
    try:
        if job.attempts > ATTEMPTS:
            raise Problem("the service stopped each time that it tried this take")
        _transcribe(job)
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
            # If the service is back, what was spoken first is heard first.
            for earlier in pending():
                if earlier.state == "retrying" and earlier.episode == job.episode and earlier.take < job.take:
                    _attempt(earlier, counted=False)
            _attempt(job)
            attempted()


def drain() -> None:
    """Work until every job is done or has failed."""
    work()
    while pending():
        time.sleep(0.5)
        work()
    capture_registry.flush()
