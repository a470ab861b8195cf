"""The episodes that can take a recording, and the bundles we write into them."""

import json
import os
from hashlib import sha256

from miadi_tui.backends.chronicle import bundle, episodes
from miadi_tui.backends.chronicle.episodes import Episode
from miadi_tui.backends.chronicle.transcriptions import Transcription
from miadi_tui.backends.phone import settings
from miadi_tui.backends.phone.address import RefusedRequest
from miadi_tui.backends.platform import clock, files
from miadi_tui.backends.platform.source import NotInUse
from miadi_tui.backends.platform.text import storable

LARGEST_TAKE = 200 * files.MIB


def _root() -> str:
    try:
        return episodes.root()
    except NotInUse as problem:
        raise RefusedRequest(404, "the service has no chronicle", problem.fix) from None


def choices() -> list[Episode]:
    """Highest number first. A name that is not UTF-8 would not come back from the page as it went."""
    try:
        found = [each for each in episodes.every(episodes.root()) if storable(each.name) == each.name]
    except NotInUse:
        return []
    return sorted(found, key=lambda episode: episodes.parts(episode.name)[0] or 0, reverse=True)


def named(name: str) -> Episode:
    if name in ("", ".", "..") or "/" in name or "\0" in name:
        raise RefusedRequest(400, "episode must be the name of a folder in the chronicle")
    episode = episodes.load(os.path.join(_root(), name))
    if not episode.is_local:
        raise RefusedRequest(404, f"there is no episode {name}")
    return episode


def followed(name: str) -> Episode:
    """The episode that a take was recorded for, even if its folder has been renamed since."""
    try:
        return named(name)
    except RefusedRequest:
        same = episodes.numbered(_root(), episodes.parts(name)[0])
        if len(same) != 1:
            raise
        return episodes.load(os.path.join(_root(), same[0]))


def store_audio(job: Transcription) -> Episode:
    """Until its `capture.json` follows, this makes the take show as waiting."""
    episode = followed(job.episode)
    path = os.path.join(episode.captures, job.take, job.filename)
    if not os.path.exists(path) or os.path.getsize(path) != job.size:
        files.write(path, files.read_bytes(settings.inbox(job.filename), LARGEST_TAKE), mode=files.WORK_TREE)
    return episode


def _write_json(path: str, content: dict[str, object]) -> None:
    files.write(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n", mode=files.WORK_TREE)


def _write_record(episode: Episode, job: Transcription, transcription: dict[str, object]) -> None:
    source = {"filename": job.filename, "bytes": job.size, "device": settings.device()}
    if job.spoken:  # every reader, the kit's too, shows `timestamp` as the take's time
        source["recordedAt"] = clock.iso(job.spoken)
        transcription = transcription | {"timestamp": source["recordedAt"]}
    _write_json(
        os.path.join(episode.captures, job.take, bundle.RECORD),
        {
            "schema": bundle.SCHEMA,
            "episode": {"path": episode.name, "number": episode.number},
            "storedAt": clock.iso(),
            "source": source | ({"recorded_by": job.recorded_by} if job.recorded_by else {}),
            "transcription": {"sourceFilename": job.filename, **transcription},
        },
    )


def store_texts(job: Transcription, texts: dict[str, str], model: str) -> None:
    """One file for each language, then the receipts that make the take valid."""
    episode, now, outputs = store_audio(job), clock.iso(), []
    for language, text in texts.items():
        name, data = f"transcription_{job.take}_{language.upper()}.txt", f"{text}\n".encode(errors="replace")
        path = f"captures/{job.take}/{name}"
        files.write(os.path.join(episode.path, path), data, mode=files.WORK_TREE)
        receipt = {"relativePath": path, "bytes": len(data), "sha256": sha256(data).hexdigest()}
        outputs.append({"language": language, "filename": name, **receipt})
    _write_json(
        os.path.join(episode.captures, job.take, "transcription.json"),
        {"version": 1, "timestamp": now, "sourceFilename": job.filename, "model": model, "texts": texts},
    )
    _write_record(episode, job, {"timestamp": now, "outputs": outputs})


def store_waiting(job: Transcription) -> None:
    """A bundle with no text. One that has the spoken text, and lacks the English, keeps it."""
    episode = store_audio(job)
    if not os.path.exists(os.path.join(episode.captures, job.take, bundle.RECORD)):
        _write_record(episode, job, {"outputs": []})
