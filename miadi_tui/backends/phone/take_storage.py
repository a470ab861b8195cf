"""The episodes that can take a recording, and the bundles we write into them."""

import json
import os
from hashlib import sha256

from miadi_tui.backends.chronicle import bundle, episodes
from miadi_tui.backends.chronicle.episodes import Episode
from miadi_tui.backends.chronicle.transcriptions import Transcription
from miadi_tui.backends.phone import settings
from miadi_tui.backends.phone.address import EPISODE_NAME, SAMPLE_NAME
from miadi_tui.backends.phone.refusal import RefusedRequest
from miadi_tui.backends.platform import clock, files

LARGEST_TAKE = 200 * files.MIB


def choices() -> list[Episode]:
    """Highest number first."""
    found = [episode for episode in episodes.every(episodes.root()) if EPISODE_NAME.fullmatch(episode.name)]
    return sorted(found, key=lambda episode: episodes.parts(episode.name)[0] or 0, reverse=True)


def named(name: str) -> Episode:
    if not EPISODE_NAME.fullmatch(name):
        raise RefusedRequest(400, f"episode must be a folder's name, as in {SAMPLE_NAME}")
    episode = episodes.load(os.path.join(episodes.root(), name))
    if not episode.is_local:
        raise RefusedRequest(404, f"there is no episode {name}")
    return episode


def answerable(name: str) -> Episode:
    """A listener works in an episode of any name, and its replies are kept all the same."""
    episode = episodes.load(os.path.join(episodes.root(), name))
    return episode if episode.name == name and name.strip(".") and episode.is_local else named(name)


def followed(name: str) -> Episode:
    """The episode that a take was recorded for, even if its folder has been renamed since."""
    try:
        return named(name)
    except RefusedRequest:
        number = episodes.parts(name)[0]
        same = [other for other in episodes.names(episodes.root()) if episodes.parts(other)[0] == number]
        if len(same) != 1:
            raise
        return episodes.load(os.path.join(episodes.root(), same[0]))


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
    """A bundle with no text. One that has the text of the take's earlier parts keeps it."""
    episode = store_audio(job)
    if not os.path.exists(os.path.join(episode.captures, job.take, bundle.RECORD)):
        _write_record(episode, job, {"outputs": []})
