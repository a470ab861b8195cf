"""Mia's voice, from the Miadi voice service. Its wire form is unconfirmed, and all that we assume is here."""

import os
import re
import textwrap
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import urljoin

import httpx

from miadi_tui.backends.chronicle.replies import Reply
from miadi_tui.backends.phone import service_calls, settings
from miadi_tui.backends.phone.address import RefusedRequest
from miadi_tui.backends.platform import fields, files, places

TOKEN = "MIADI_API_TOKEN_WRITER"
SECONDS = 150  # for each call
PART_CHARACTERS = 900  # the service renders at about the speed of speech, and gives up after two minutes
_AUDIO_FIELDS = ("audio_url", "audioUrl", "audio_file", "audio")
_UNSPOKEN = re.compile(r"[🧠🌸]\ufe0f?(?:[ \t]*:)?|^[ \t]*(?:#+|[-*>])[ \t]+|\*+|__|`+", re.MULTILINE)


def unconfigured() -> str:
    """Why there is no voice; empty if there is one."""
    return (
        "" if settings.secret(TOKEN) else f"Mia's voice is not configured on this host: {TOKEN} is not set."
    )


def path(reply_id: str) -> str:
    return settings.state_dir("replies", "audio", f"{reply_id}.mp3")


def forget(reply_id: str) -> None:
    """Drop audio that would not play, so that the next tap renders it anew."""
    files.remove(path(reply_id))


def spoken_parts(text: str) -> list[str]:
    """The words without markup or speaker glyphs, cut between sentences where possible."""
    words = _UNSPOKEN.sub("", re.sub(r"\[([^][]+)]\([^()]+\)", r"\1", text))
    parts: list[str] = []
    for sentence in re.split(r"(?<=[.!?…])\s+|\n", words):
        for piece in textwrap.wrap(sentence.strip(), PART_CHARACTERS, break_on_hyphens=False):
            if parts and len(parts[-1]) + len(piece) < PART_CHARACTERS:
                parts[-1] += f" {piece}"
            else:
                parts.append(piece)
    return parts


def _audio_url(published: httpx.Response, base: str) -> str:
    try:
        answer = published.json()
        message = answer["message"] if isinstance(answer.get("message"), dict) else answer
        return urljoin(f"{base}/", next(filter(None, [fields.text(message, *_AUDIO_FIELDS)])))
    except (ValueError, AttributeError, StopIteration):
        raise RefusedRequest(502, "the voice service named no audio in its answer") from None


def _speak(reply: Reply, words: str) -> bytes:
    base, token = settings.voice_url(), settings.secret(TOKEN)
    url = f"{base}/api/voice/publish"
    request = {"episode": reply.episode, "persona": "mia", "lang": "en", "source": "phone-capture"}
    try:
        body = {"text": words, **request, "origin": reply.origin}
        response = service_calls.call("POST", url, SECONDS, json=body, headers=service_calls.bearer(token))
        if response.is_success:
            url = _audio_url(response, base)
            headers = service_calls.bearer(token if url.startswith(f"{base}/") else "")
            response = service_calls.call("GET", url, SECONDS, headers=headers, follow_redirects=True)
    except service_calls.NoAnswer as silence:
        raise RefusedRequest(502, f"the voice service at {silence}") from None
    if not response.is_success:
        raise RefusedRequest(502, f"the voice service at {service_calls.complaint(response, token)}")
    labelled_text = response.headers.get("Content-Type", "").startswith(("text/", "application/json"))
    if labelled_text or response.content.lstrip()[:1] in (b"", b"<", b"{"):
        raise RefusedRequest(502, "the voice service sent no audio")
    return response.content


def render(reply: Reply) -> None:
    """Once for each reply, and never in another voice."""
    with files.Lock(places.state("locks", "voices", f"{reply.id}.lock"), wait=None):
        if os.path.exists(path(reply.id)):
            return
        if why := unconfigured():
            raise RefusedRequest(503, why)
        if not (parts := spoken_parts(reply.text)):
            raise RefusedRequest(400, "this reply has no words to speak")
        with ThreadPoolExecutor(4) as pool:  # MP3 frames play as one file when joined
            files.write(path(reply.id), b"".join(pool.map(partial(_speak, reply), parts)))
