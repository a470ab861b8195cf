"""Recordings on their way in. A recording has an id from the phone, and becomes one take at most.

Bytes are placed by offset, so anything may be sent twice. A recording that stops growing becomes a
take as it is; if the rest comes later, that same take grows.
"""

import os
import re
import time
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from miadi_tui.backends.chronicle import transcriptions
from miadi_tui.backends.phone import settings, take_storage
from miadi_tui.backends.phone.address import RefusedRequest
from miadi_tui.backends.phone.take_storage import LARGEST_TAKE
from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document

EXTENSIONS = {"audio/mp4": "m4a", "audio/x-m4a": "m4a", "audio/wav": "wav", "audio/x-wav": "wav"}
ABANDONED_SECONDS = 180
_ID = re.compile("[A-Za-z0-9-]{8,64}")


class Recording(NamedTuple):
    id: str
    episode: str
    extension: str
    recorded_by: str = ""
    take: str = ""
    stored: int = 0  # how many bytes the take holds

    @property
    def filename(self) -> str:
        return f"{self.take}.{self.extension}"


def _parts(*name: str) -> str:
    """Holds a recording for as long as it has bytes that its take lacks."""
    return places.state("phone", "parts", *name)


def _document(recording_id: str) -> Document:
    if not _ID.fullmatch(recording_id):
        raise RefusedRequest(400, "rec must be 8 to 64 letters, digits or hyphens")
    return Document(places.state("phone", "recordings", f"{recording_id}.json"))


def _turn() -> files.Lock:
    return files.Lock(places.state("phone", "uploads.lock"))


def _known(recording_id: str) -> Recording | None:
    return Recording(**content) if (content := _document(recording_id).read()) else None


def too_large() -> RefusedRequest:
    return RefusedRequest(413, f"a take may have {LARGEST_TAKE // files.MIB} MiB at most")


def describe(recording_id: str, episode: str, content_type: str, recorded_by: str) -> Recording:
    """Check a request before its body is read. A recording stays in the episode that it began in."""
    extension = EXTENSIONS.get(content_type.partition(";")[0].strip().lower())
    known = _known(recording_id)
    if not known:
        take_storage.named(episode)
    if not extension:
        raise RefusedRequest(415, f"the audio must be one of {', '.join(EXTENSIONS)}")
    return known or Recording(recording_id, episode, extension, recorded_by)


def spool() -> IO[bytes]:
    """For a request's body. A large one goes to disk, and not to a temporary folder that may be memory."""
    files.make_folder(_parts())
    return SpooledTemporaryFile(files.MIB, dir=_parts())


def _held(recording: Recording) -> int:
    path = _parts(recording.id)
    return os.path.getsize(path) if os.path.exists(path) else recording.stored


def _append(recording: Recording, offset: int, body: IO[bytes]) -> int:
    held, path = _held(recording), _parts(recording.id)
    if offset > held:
        raise RefusedRequest(409, f"only {held} bytes of this recording have arrived", bytes=held)
    body.seek(held - offset)
    if not (fresh := body.read()):
        return held
    if held + len(fresh) > LARGEST_TAKE:
        raise too_large()
    if os.path.exists(path):
        descriptor = files.open_file(path, os.O_WRONLY | os.O_APPEND)
        try:
            files.write_all(descriptor, fresh)  # what a crash or a full disk leaves is still a true beginning
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    elif recording.stored:
        files.write(path, files.read_bytes(settings.inbox(recording.filename), LARGEST_TAKE) + fresh)
    else:
        _document(recording.id).write(recording._asdict())
        files.write(path, fresh)
    return held + len(fresh)


def _reserve_take(recording: Recording) -> Recording:
    """The local time, or the next second that is free in both the inbox and the episode."""
    moment = time.time()
    while True:
        take = time.strftime("%y%m%d%H%M%S", time.localtime(moment))
        names = [settings.inbox(f"{take}.{extension}") for extension in EXTENSIONS.values()]
        with suppress(Problem):
            names.append(os.path.join(take_storage.followed(recording.episode).captures, take))
        if not any(map(os.path.lexists, names)):
            break
        moment += 1
    recording = recording._replace(take=take)
    os.close(files.open_file(settings.inbox(recording.filename), os.O_WRONLY | os.O_EXCL))
    _document(recording.id).write(recording._asdict())
    return recording


def _seal(recording: Recording) -> Recording:
    """The parts go last, so after a crash at any step this runs again, to the same take."""
    path = _parts(recording.id)
    if _held(recording) > recording.stored:
        if not recording.take:
            recording = _reserve_take(recording)
        files.write(settings.inbox(recording.filename), files.read_bytes(path, LARGEST_TAKE))
        size = os.path.getsize(path)
        job = transcriptions.Transcription(
            recording.episode, recording.take, recording.filename, size, recording.recorded_by
        )
        with transcriptions.editing():
            transcriptions.write(job)
        recording = recording._replace(stored=size)
        _document(recording.id).write(recording._asdict())
        with suppress(OSError, Problem):  # the job tries this again, and reports what stops it
            take_storage.store_audio(job)
    files.remove(path)
    return recording


def add(recording: Recording, offset: int, body: IO[bytes]) -> int:
    """How many bytes are now safe on disk."""
    with _turn():
        return _append(_known(recording.id) or recording, offset, body)


def finish(recording: Recording, offset: int, body: IO[bytes]) -> Recording:
    """Add the last bytes, if any, and queue the take."""
    with _turn():
        recording = _known(recording.id) or recording
        if not _append(recording, offset, body):
            raise RefusedRequest(400, "the recording is empty")
        return _seal(recording)


def discard(recording_id: str) -> None:
    with _turn():
        recording = _known(recording_id)
        if recording and recording.take:
            raise RefusedRequest(409, f"that recording is already take {recording.take}")
        files.remove(_parts(recording_id))
        files.remove(_document(recording_id).path)


def rescue() -> None:
    """Make a take of each recording whose phone has fallen silent."""
    failure = None
    for name in sorted(filter(_ID.fullmatch, os.listdir(_parts()))) if os.path.isdir(_parts()) else ():
        try:
            with _turn(), suppress(FileNotFoundError):
                if time.time() - os.path.getmtime(_parts(name)) > ABANDONED_SECONDS and (
                    known := _known(name)
                ):
                    _seal(known)
        except (OSError, Problem) as error:  # it must not keep the others waiting
            failure = error
    if failure:
        raise failure
