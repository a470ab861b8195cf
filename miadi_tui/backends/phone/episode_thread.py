"""An episode's conversation as the phone shows it: takes and replies, in the order they happened."""

import os
import re
import threading
from functools import lru_cache
from typing import Any

from miadi_tui.backends.chronicle import episodes, listener_presence, replies, transcriptions
from miadi_tui.backends.chronicle.episode_reader import EpisodeReader
from miadi_tui.backends.chronicle.episodes import Episode
from miadi_tui.backends.chronicle.replies import Reply
from miadi_tui.backends.phone import settings, take_storage, unsent, voice
from miadi_tui.backends.phone.address import RefusedRequest
from miadi_tui.backends.platform import clock, files
from miadi_tui.backends.platform.problem import Problem, explain

LENGTH = 40
REPLY_ID = re.compile("[0-9A-Za-z-]{8,64}")

_reader = lru_cache(maxsize=4)(EpisodeReader)
_one_at_a_time = threading.Lock()


def shown_reply(reply: Reply) -> dict[str, Any]:
    """Without its origin, which names this host's folders and panes."""
    voiced = REPLY_ID.fullmatch(reply.id) and os.path.exists(voice.path(reply.id))
    shown = reply.stored() | {"audio": f"api/replies/{reply.id}/audio" if voiced else None}
    del shown["origin"]
    return shown


def find_reply(reply_id: str) -> Reply:
    if REPLY_ID.fullmatch(reply_id) and os.path.isdir(replies.folder()):
        names = [
            name.removesuffix(".jsonl") for name in os.listdir(replies.folder()) if name.endswith(".jsonl")
        ]
        for name in sorted(
            names, key=lambda name: (files.stamp(replies.path(name)) or (0,))[-1], reverse=True
        ):
            for reply in replies.read(name):
                if reply.id == reply_id:
                    return reply
    raise RefusedRequest(404, "there is no such reply")


def recording(filename: str) -> str | None:
    """The path of a take's audio, if it was recorded on this host."""
    path = settings.inbox(filename)
    return path if re.fullmatch(r"[\w-]+\.(m4a|wav)", filename, re.ASCII) and os.path.isfile(path) else None


def _audio(filename: str) -> str | None:
    return f"api/captures/audio/{filename}" if recording(filename) else None


def _queued(job: transcriptions.Transcription) -> dict[str, Any]:
    """A take as its job tells it, which needs no folder in the episode."""
    named = clock.parse(f"20{job.take[:6]}T{job.take[6:]}")
    return {
        "kind": "take",
        "take": job.take,
        "at": clock.iso(job.spoken or named),
        "text": "",
        "state": job.state,
        "reason": job.error,
        "due": clock.iso(job.due) if job.state == "retrying" else None,
        "audio": _audio(job.filename),
    }


def waiting() -> dict[str, Any]:
    """What is not in any episode yet."""
    return {
        "unfinished": [
            {"rec": each.recording, "episode": each.episode, "at": clock.iso(each.began), "bytes": each.size}
            for each in unsent.read().unfinished
        ],
        "takes": [_queued(job) | {"episode": job.episode} for job in unsent.homeless()],
    }


def _takes(episode: Episode) -> tuple[list[dict[str, Any]], list[Reply], str]:
    # The queue is read first: a job ends after its bundle is written, so no take falls between the two.
    queued = {take: job for (_, take), job in transcriptions.read_all().items() if _belongs(job, episode)}
    with _one_at_a_time:
        reader, trouble = _reader(episode), ""
        try:
            takes = reader.read()
        except Problem as problem:  # what was heard is unknown, and the words are still worth showing
            takes, trouble = reader.undecided(""), explain(problem)
        latest = {take.name: (take, reader.bundle(take)) for take in takes[-LENGTH:]}
        answers = reader.replies()
    shown = [_queued(job) for name, job in queued.items() if name not in latest]
    for name, (take, bundle) in latest.items():
        item = {
            "kind": "take",
            "take": name,
            "at": clock.iso(take.when),
            "state": "baseline" if trouble and take.key else take.state,
            "reason": take.reason,
            "audio": _audio(bundle.audio),
        }
        words = {
            "text": bundle.english if take.key else "",
            "spoken": next((each.text for each in bundle.outputs if each.language != "en"), ""),
        }
        shown.append(item | (_queued(queued[name]) if name in queued else {}) | words)
    return shown, answers, trouble


def _belongs(job: transcriptions.Transcription, episode: Episode) -> bool:
    """Also when the folder was renamed after the job was queued."""
    same_number = episodes.parts(job.episode)[0] == episodes.parts(episode.name)[0]
    return job.episode == episode.name or (same_number and os.path.isdir(f"{episode.captures}/{job.take}"))


def read(name: str) -> dict[str, Any]:
    takes, answers, trouble = _takes(take_storage.named(name))
    items = takes + [
        shown_reply(reply)
        | {"kind": "reply", "related": [{"label": label, "url": url} for label, url in reply.related]}
        for reply in answers[-LENGTH:]
    ]
    items.sort(key=lambda item: clock.parse(item["at"]) or 0)
    # A take that needs the user stays in sight, however long ago it was spoken.
    stuck = [
        item for item in items[:-LENGTH] if item["kind"] == "take" and item["state"] in ("failed", "retrying")
    ]
    listener = listener_presence.read(name)
    return {
        "episode": name,
        "items": stuck + items[-LENGTH:],
        "listener": {"state": listener.state, "takes": listener.takes},
        "unvoiced": voice.unconfigured(),
        "trouble": trouble,
    }


def english(episode: Episode, take: str) -> str | None:
    """The text of a take that we transcribed."""
    try:
        return files.read_text(f"{episode.captures}/{take}/transcription_{take}_EN.txt").strip()
    except FileNotFoundError:
        return None
