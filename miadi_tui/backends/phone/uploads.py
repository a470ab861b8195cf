"""Recordings on their way in. A recording has an id from the phone, and becomes one take at most.

Bytes are placed by offset, so anything may be sent twice. Only the user makes a take of a recording, by
sending it, and a take never changes afterwards.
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
from miadi_tui.backends.platform.problem import Problem, damaged
from miadi_tui.backends.platform.store import Document

EXTENSIONS = {"audio/mp4": "m4a", "audio/x-m4a": "m4a", "audio/wav": "wav", "audio/x-wav": "wav"}
_EARLIEST = 1e9  # a take's name has no room for the century
ID = re.compile("[A-Za-z0-9-]{8,64}")


class Recording(NamedTuple):
    id: str
    episode: str
    extension: str
    recorded_by: str = ""
    take: str = ""
    stored: int = 0  # how many bytes the take holds
    began: float = 0
    discarded: bool = False  # then `stored` is how many bytes were dropped

    @property
    def filename(self) -> str:
        return f"{self.take}.{self.extension}"


def parts(*name: str) -> str:
    """Holds a recording for as long as it has bytes that its take lacks."""
    return places.state("phone", "parts", *name)


def _document(recording_id: str) -> Document:
    if not ID.fullmatch(recording_id):
        raise RefusedRequest(400, "rec must be 8 to 64 letters, digits or hyphens")
    return Document(places.state("phone", "recordings", f"{recording_id}.json"))


def _turn() -> files.Lock:
    return files.Lock(places.state("phone", "uploads.lock"))


def known(recording_id: str) -> Recording | None:
    document = _document(recording_id)
    try:
        return Recording(**content) if (content := document.read()) else None
    except TypeError:
        raise damaged(document.path) from None


def too_large() -> RefusedRequest:
    return RefusedRequest(413, f"a take may have {LARGEST_TAKE // files.MIB} MiB at most")


def describe(
    recording_id: str, episode: str, content_type: str, recorded_by: str, began: float = 0
) -> Recording:
    """Check a request before its body is read. A recording keeps the episode and time that it began with."""
    extension = EXTENSIONS.get(content_type.partition(";")[0].strip().lower())
    found = known(recording_id)
    if not found:
        take_storage.named(episode)
    if not extension:
        raise RefusedRequest(415, f"the audio must be one of {', '.join(EXTENSIONS)}")
    began = began if _EARLIEST < began < time.time() else time.time()
    return found or Recording(recording_id, episode, extension, recorded_by, began=began)


def spool() -> IO[bytes]:
    """For a request's body. A large one goes to disk, and not to a temporary folder that may be memory."""
    files.make_folder(parts())
    return SpooledTemporaryFile(files.MIB, dir=parts())


def _held(recording: Recording) -> int:
    path = parts(recording.id)
    return os.path.getsize(path) if os.path.exists(path) else recording.stored


def _append(recording: Recording, offset: int, body: IO[bytes]) -> int:
    held, path = _held(recording), parts(recording.id)
    if recording.discarded:
        raise RefusedRequest(410, "this recording was discarded", bytes=recording.stored)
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
        cause = f"the start of this recording was already sent, as take {recording.take}"
        raise RefusedRequest(410, cause, bytes=held)
    else:
        _document(recording.id).write(recording._asdict())
        files.write(path, fresh)
    return held + len(fresh)


def _reserve_take(recording: Recording) -> Recording:
    """The local time at which it began, or the next second that is free in the inbox and the episode."""
    moment = began = recording.began or os.path.getmtime(parts(recording.id))
    while True:
        take = time.strftime("%y%m%d%H%M%S", time.localtime(moment))
        names = [settings.inbox(f"{take}.{extension}") for extension in EXTENSIONS.values()]
        with suppress(Problem):
            names.append(os.path.join(take_storage.followed(recording.episode).captures, take))
        if not any(map(os.path.lexists, names)):
            break
        moment += 1
    recording = recording._replace(take=take, stored=0, began=began)
    os.close(files.open_file(settings.inbox(recording.filename), os.O_WRONLY | os.O_EXCL))
    _document(recording.id).write(recording._asdict())
    return recording


def _seal(recording: Recording) -> Recording:
    """The parts go last, so after a crash at any step this runs again, to the same take."""
    path = parts(recording.id)
    if _held(recording) > recording.stored:
        if not recording.take or recording.stored:
            recording = _reserve_take(recording)
        files.write(settings.inbox(recording.filename), files.read_bytes(path, LARGEST_TAKE))
        size = os.path.getsize(path)
        job = transcriptions.Transcription(
            recording.episode,
            recording.take,
            recording.filename,
            size,
            recording.recorded_by,
            spoken=recording.began,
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
        return _append(known(recording.id) or recording, offset, body)


def finish(recording: Recording, offset: int, body: IO[bytes]) -> Recording:
    """Add the last bytes, if any, and queue the take."""
    with _turn():
        recording = known(recording.id) or recording
        if not _append(recording, offset, body):
            raise RefusedRequest(400, "the recording is empty")
        return _seal(recording)


def _as_it_was_shown(recording_id: str, size: int) -> Recording:
    recording = known(recording_id)
    if not recording or not os.path.exists(parts(recording_id)):
        raise Problem("that recording has been sent or discarded meanwhile")
    if _held(recording) != size:
        raise Problem("more of that recording has arrived meanwhile", "The phone is back: finish it there.")
    return recording


def send(recording_id: str, size: int) -> Recording:
    """Make a take of an unfinished recording, if it still has that size."""
    with _turn():
        recording = _as_it_was_shown(recording_id, size)
        take_storage.followed(recording.episode)
        return _seal(recording)


def discard(recording_id: str, size: int | None = None) -> None:
    """Its id is remembered, so that a part which is still on its way cannot bring it back."""
    with _turn():
        recording = known(recording_id) if size is None else _as_it_was_shown(recording_id, size)
        if recording and recording.take and not (recording.stored and os.path.exists(parts(recording_id))):
            raise RefusedRequest(409, f"that recording is already take {recording.take}")
        dropped = Recording(recording_id, "", "", stored=_held(recording) if recording else 0, discarded=True)
        files.remove(parts(recording_id))
        _document(recording_id).write(dropped._asdict())
