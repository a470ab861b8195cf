"""The service's routes, and who may use each. Those that are not coroutines run on a thread."""

import asyncio
import json
import os
import time
from collections.abc import Callable
from hashlib import sha256
from typing import IO, Any, TypeVar
from urllib.parse import quote
from uuid import uuid4

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response

from miadi_tui import __version__
from miadi_tui.backends.chronicle import episodes, listener_presence, replies, transcriptions
from miadi_tui.backends.phone import (
    address,
    capture_registry,
    episode_thread,
    pairing,
    running_service,
    settings,
    take_storage,
    uploads,
    voice,
)
from miadi_tui.backends.phone.address import RefusedRequest
from miadi_tui.backends.platform.fields import items, part
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.servers import serving
from miadi_tui.servers.phone import guard, rich_text

T = TypeVar("T")
Table = tuple[tuple[str, str, Callable[[Request], None], Callable[[Request], Any]], ...]
LARGEST_JSON = 256 * 1024
TEXT_SECONDS, LONGEST_TEXT_SECONDS = 1.5, 600  # that an upload waits for its transcription
REGISTRY_SECONDS = 0.25
CHANGE_SECONDS, LOOK_SECONDS = 4, 0.2
_MEDIA = {"cache-control": "private, no-cache"}


def ok(**fields: object) -> Response:
    return serving.answer({"success": True, **fields})


def _episode(request: Request) -> str:
    return request.query_params.get("episode") or settings.episode()


async def json_body(request: Request) -> dict[str, Any]:
    try:
        body = json.loads(await serving.read_body(request, LARGEST_JSON))
    except serving.TooLarge:
        raise RefusedRequest(413, f"the body may have {LARGEST_JSON // 1024} KiB at most") from None
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise RefusedRequest(400, "the body must be a JSON object")
    return body


async def health(request: Request) -> Response:
    """No `pid`: the kit's hook kills the process named there when the build is not its own."""
    busy = any(job.state != "failed" for job in transcriptions.read_all().values())
    known = guard.is_local_program(request) or guard.is_paired(request)
    return ok(
        service=running_service.NAME,
        build=__version__,
        defaultEpisode=settings.episode() if known else "",
        capture={"state": "transcribing" if busy else "idle"},
    )


async def pair(request: Request) -> Response:
    code, headers = str((await json_body(request)).get("code")), request.headers
    agent = headers.get("user-agent", "")
    kind = next((kind for kind in ("iPhone", "iPad", "Android", "Macintosh") if kind in agent), "browser")
    name = f"{kind} {headers.get('tailscale-user-login', '')}"
    token = await run_in_threadpool(pairing.redeem, code, name, headers.get(guard.KEY, ""))
    if not token:
        raise RefusedRequest(403, "that code is wrong, used or out of date", "Ask for a new one.")
    return guard.with_cookie(request, ok(), token)


def list_episodes(request: Request) -> Response:
    listed = [
        {"path": each.name, "number": episodes.parts(each.name)[0], "title": each.title, "slug": each.slug}
        for each in take_storage.choices()
    ]
    response = ok(defaultEpisode=settings.episode(), episodes=listed)
    return guard.with_cookie(request, response, request.cookies[guard.COOKIE])


def read_thread(request: Request) -> Response:
    thread = episode_thread.read(_episode(request))
    for reply in (item for item in thread["items"] if item["kind"] == "reply"):
        reply["rich"] = rich_text.tree(reply["text"])
        for related in reply["related"]:
            related["href"] = rich_text.safe_link(related["url"])
    return ok(**thread)


def _digest(episode: str) -> str:
    try:
        thread = episode_thread.read(episode) if episode else None
    except RefusedRequest:
        thread = None
    return sha256(json.dumps([thread, episode_thread.waiting()]).encode()).hexdigest()[:16]


async def await_change(request: Request) -> Response:
    """Answers once the thread or what waits is no longer as it was `seen`, or after a while."""
    episode, seen = (request.query_params.get(name, "") for name in ("episode", "seen"))
    deadline = time.monotonic() + CHANGE_SECONDS
    while (digest := await run_in_threadpool(_digest, episode)) == seen and time.monotonic() < deadline:
        await asyncio.sleep(LOOK_SECONDS)
        if request.app.state.live.closed or await request.is_disconnected():
            break
    return ok(seen=digest)


def list_waiting(request: Request) -> Response:
    return ok(**episode_thread.waiting())


def number(request: Request, name: str, unit: str) -> int | None:
    if (digits := request.query_params.get(name)) is None:
        return None
    if not digits.isdecimal() or len(digits) > 13:
        raise RefusedRequest(400, f"{name} must be a number of {unit}")
    return int(digits)


def _began(request: Request) -> float:
    """By this host's clock. A small difference from the phone's is the network's delay, and is left alone."""
    began, clock = (number(request, name, "milliseconds") for name in ("began", "clock"))
    behind = time.time() - clock / 1000 if clock else 0
    return began / 1000 + (behind if not -2 < behind < 90 else 0) if began else 0


async def _receive(request: Request, rec: str, keep: Callable[[uploads.Recording, int, IO[bytes]], T]) -> T:
    headers, offset = request.headers, number(request, "offset", "bytes") or 0
    recording = uploads.describe(
        rec,
        _episode(request),
        headers.get("content-type", ""),
        headers.get("tailscale-user-login", ""),
        _began(request),
    )
    with uploads.spool() as body:
        try:
            async for chunk in serving.chunks(request, take_storage.LARGEST_TAKE):
                body.write(chunk)
        except serving.TooLarge:
            raise uploads.too_large() from None
        return await run_in_threadpool(keep, recording, offset, body)


async def add_part(request: Request) -> Response:
    rec = request.query_params.get("rec", "")
    held, known = await _receive(request, rec, uploads.add), uploads.known(rec)
    return ok(rec=rec, bytes=held, **({"take": known.take} if known and known.stored == held > 0 else {}))


def unfinished_audio(request: Request) -> Response:
    known = uploads.known(request.query_params.get("rec", ""))
    if not known or not os.path.exists(path := uploads.parts(known.id)):
        raise RefusedRequest(404, "there is no such recording")
    return _recorded(path, known.extension)


def _recorded(path: str, name: str) -> Response:
    return FileResponse(path, headers=_MEDIA, media_type="audio/wav" if name.endswith("wav") else "audio/mp4")


def discard_parts(request: Request) -> Response:
    uploads.discard(request.query_params.get("rec", ""))
    return ok()


def _stored(recording: uploads.Recording) -> Response:
    job = transcriptions.read(recording.episode, recording.take)
    try:
        episode = take_storage.followed(recording.episode)
    except Problem:  # the audio is safe in the inbox, and the job says the rest
        episode = None
    return ok(
        episode=episode.name if episode else recording.episode,
        take=recording.take,
        filename=recording.filename,
        bytes=recording.stored,
        bundle=episode and os.path.join(episode.captures, recording.take),
        state=job.state if job else "transcribed",
        registered=not job and not capture_registry.is_queued(recording.take),
        english=episode_thread.english(episode, recording.take) if episode and not job else None,
        **({"transcriptError": job.error} if job and job.error else {}),
    )


async def _while(condition: Callable[[], object], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.02)


async def finish_take(request: Request) -> Response:
    """Once the audio is safe, a quick transcription is waited for. A slow one goes on after the answer."""
    asked = number(request, "wait", "seconds")
    seconds = TEXT_SECONDS if asked is None else min(asked, LONGEST_TEXT_SECONDS)
    recording = await _receive(request, request.query_params.get("rec") or str(uuid4()), uploads.finish)
    request.app.state.queued.set()
    await _while(lambda: transcriptions.under_way(recording.episode, recording.take), seconds)
    await _while(lambda: capture_registry.is_queued(recording.take), min(seconds, REGISTRY_SECONDS))
    return await run_in_threadpool(_stored, recording)


def retry_take(request: Request) -> Response:
    episode, move = take_storage.named(_episode(request)).name, request.query_params.get("move") == "1"
    try:
        transcriptions.requeue(episode, request.path_params["take"], move=move)
    except transcriptions.NotQueued as problem:
        raise RefusedRequest(404, problem.cause) from None
    request.app.state.queued.set()
    return ok()


def take_audio(request: Request) -> Response:
    if not guard.is_paired(request):
        return RedirectResponse(f"../../../listen.html#{quote(request.path_params['file'])}", 303)
    if not (path := episode_thread.recording(request.path_params["file"])):
        raise RefusedRequest(404, "there is no such recording")
    return _recorded(path, path)


def _store_reply(request: Request, body: dict[str, Any]) -> str:
    found = take_storage.named(str(body.get("episode") or settings.episode()))
    guard.may_reply(request, found.path)
    episode, text, take, given_id = found.name, body.get("text") or "", body.get("take"), body.get("id")
    if not isinstance(text, str) or not (text.strip() or items(body, "steps")):
        raise RefusedRequest(400, "the reply has no text")
    if len(text.strip()) > replies.LONGEST:
        raise RefusedRequest(413, f"a reply may have {replies.LONGEST:,} characters at most")
    if take and not address.TAKE_ID.fullmatch(str(take)):
        raise RefusedRequest(400, "take must be 12 digits")
    if given_id and not episode_thread.REPLY_ID.fullmatch(str(given_id)):
        raise RefusedRequest(400, "id must be a UUID")
    reply = replies.new(
        episode,
        str(take) if take else None,
        text,
        seat=str(body.get("seat") or ""),
        origin=part(body, "origin"),
        id=str(given_id or ""),
        extra=body,
    )
    replies.store(reply)
    listener_presence.note_reply(episode, reply.id)
    return reply.id


async def post_reply(request: Request) -> Response:
    return ok(id=await run_in_threadpool(_store_reply, request, await json_body(request)))


def list_replies(request: Request) -> Response:
    episode, take = take_storage.named(_episode(request)).name, request.query_params.get("take")
    found = [reply for reply in reversed(replies.read(episode)) if not take or reply.take == take]
    return ok(episode=episode, replies=[episode_thread.shown_reply(reply) for reply in found[:10]])


def _voiced(request: Request) -> str:
    reply_id: str = request.path_params["id"]
    if not (episode_thread.REPLY_ID.fullmatch(reply_id) and os.path.exists(voice.path(reply_id))):
        voice.render(episode_thread.find_reply(reply_id))
    return reply_id


def voice_reply(request: Request) -> Response:
    return ok(audio=f"api/replies/{_voiced(request)}/audio")


def forget_voice(request: Request) -> Response:
    voice.forget(episode_thread.find_reply(request.path_params["id"]).id)
    return ok()


def reply_audio(request: Request) -> Response:
    return FileResponse(voice.path(_voiced(request)), headers=_MEDIA, media_type="audio/mpeg")


TABLE: Table = (
    ("GET", "/api/health", guard.anyone, health),
    ("POST", "/api/pair", guard.anyone, pair),
    ("POST", "/api/replies", guard.local_program, post_reply),
    ("GET", "/api/episodes", guard.paired, list_episodes),
    ("GET", "/api/thread", guard.paired, read_thread),
    ("GET", "/api/changes", guard.paired, await_change),
    ("GET", "/api/waiting", guard.paired, list_waiting),
    ("POST", "/api/takes", guard.paired, finish_take),
    ("POST", "/api/takes/part", guard.paired, add_part),
    ("GET", "/api/takes/part", guard.paired, unfinished_audio),
    ("DELETE", "/api/takes/part", guard.paired, discard_parts),
    ("POST", "/api/takes/{take}/retry", guard.paired, retry_take),
    ("GET", "/api/captures/audio/{file}", guard.paired_or_browsing, take_audio),
    ("GET", "/api/replies", guard.paired, list_replies),
    ("POST", "/api/replies/{id}/voice", guard.paired, voice_reply),
    ("GET", "/api/replies/{id}/audio", guard.paired, reply_audio),
    ("DELETE", "/api/replies/{id}/audio", guard.paired, forget_voice),
)
