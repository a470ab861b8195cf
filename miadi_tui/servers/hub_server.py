"""The hub over HTTP and server-sent events."""

import asyncio
import hmac
import ipaddress
import os
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from urllib.parse import unquote

from starlette.requests import ClientDisconnect, Request
from starlette.routing import Router
from starlette.types import ASGIApp, Receive, Scope, Send

from miadi_tui.backends.hub import settings, wire
from miadi_tui.backends.hub.hub_rules import Hub
from miadi_tui.backends.hub.store_opening import open_storage
from miadi_tui.backends.hub.wire import RequestRefusal
from miadi_tui.backends.platform.text import count
from miadi_tui.servers import serving
from miadi_tui.servers.serving import answer

_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")
_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache, no-transform"),
    (b"x-accel-buffering", b"no"),
]


def _unescape(segment: str) -> str:
    try:
        if not _BAD_ESCAPE.search(segment):
            return unquote(segment, errors="strict")
    except UnicodeDecodeError:
        pass
    raise RequestRefusal(400, "malformed path encoding")


async def _body(request: Request) -> wire.Json:
    try:
        return wire.decode(await serving.read_body(request, wire.LARGEST_BODY))
    except serving.TooLarge:
        raise RequestRefusal(413, "request body too large") from None


class EventResponse:
    """The response that carries one stream, until either side ends it."""

    def __init__(self, hub: Hub, request: Request) -> None:
        self._more = asyncio.Event()
        self._streams = hub.streams
        self._stream = hub.listen(request.query_params, self._more.set)
        self._stream.changes_only = request.headers.get("prefer") == "presence=changes"

    async def _until_disconnect(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self._stream.discard()
        self._streams.close(self._stream)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        watcher = asyncio.create_task(self._until_disconnect(receive))
        try:
            await send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
            while (chunk := self._stream.take()) or not self._stream.ended:
                if chunk:
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                    await asyncio.sleep(0)  # a long replay takes turns with everyone else
                else:
                    self._more.clear()
                    await self._more.wait()
            await send({"type": "http.response.body"})
        finally:
            watcher.cancel()
            self._streams.close(self._stream)


class HubRoutes:
    """Matches the path as it was sent: a session id may hold an escaped `/`."""

    def __init__(self, hub: Hub, token: str) -> None:
        self._hub = hub
        self._authorization = os.fsencode(f"Bearer {token}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._route(Request(scope, receive))
        except RequestRefusal as refusal:
            response = answer({"error": str(refusal)}, refusal.status)
        except ClientDisconnect:
            return
        except Exception as error:
            serving.log_failure("a request failed", error)
            response = answer({"error": "internal server error"}, 500)
        await response(scope, receive, send)

    def _check_token(self, request: Request) -> None:
        offered = request.headers.get("authorization", "").encode("latin-1")
        if not hmac.compare_digest(offered, self._authorization):
            raise RequestRefusal(401, "unauthorized")

    async def _route(self, request: Request) -> ASGIApp:
        hub, path = self._hub, request.scope["raw_path"].decode("latin-1")
        if path.startswith("/v1/"):
            self._check_token(request)
        match request.method, *path.split("/"):
            case "GET", "", "health":
                return answer(hub.health())
            case "POST", "", "v1", "agents", "register":
                return answer(hub.register(await _body(request)))
            case "POST", "", "v1", "agents", session, "heartbeat" if session:
                return answer(hub.heartbeat(_unescape(session), await _body(request)))
            case "DELETE", "", "v1", "agents", session if session:
                return answer(hub.leave(_unescape(session)))
            case "GET", "", "v1", "agents":
                return answer(hub.agents(request.query_params))
            case "GET", "", "v1", "events":
                return EventResponse(hub, request)
            case "POST", "", "v1", "messages":
                receipt = hub.send(await _body(request))
                return answer(receipt, 200 if "duplicate" in receipt else 202)
            case "POST", "", "v1", "messages", msg_id, "response" if msg_id:
                return answer(hub.respond(_unescape(msg_id), await _body(request)))
            case "GET", "", "v1", "messages", msg_id if msg_id:
                return answer(hub.read(_unescape(msg_id), request.query_params))
        raise RequestRefusal(404, "not found")


async def _repeat(chore: Callable[[], bool | None], seconds: float) -> None:
    """Run `chore` at this interval, or again at once if it returns True. A lasting failure is logged once."""
    failing = False
    while True:
        await asyncio.sleep(seconds)
        try:
            while chore():
                await asyncio.sleep(0)
            failing = False
        except Exception as error:
            if not failing:
                serving.log_failure("housekeeping failed", error)
            failing = True


def application(hub: Hub, token: str) -> ASGIApp:
    @asynccontextmanager
    async def housekeeping(_: object) -> AsyncIterator[None]:
        chores = [
            asyncio.create_task(_repeat(hub.sweep, hub.timers.sweep_seconds)),
            asyncio.create_task(_repeat(hub.streams.keep_alive, hub.timers.keepalive_seconds)),
        ]
        yield
        for chore in chores:
            chore.cancel()

    return Router(default=HubRoutes(hub, token), redirect_slashes=False, lifespan=housekeeping)


def serve(now: Callable[[], float] = time.time) -> None:
    """Run the hub as configured, until it is told to stop."""
    token, timers, limits, path = (
        settings.token(),
        settings.timers(),
        settings.limits(),
        settings.store_path(),
    )
    with (
        open_storage(path, serving.log) as storage,
        serving.listen(settings.host(), int(settings.port()), settings.port.how) as listener,
    ):
        held = f"{count(storage.count, 'message')} in {path}" if path else "messages are kept in memory only"
        serving.log(f"hub listening on {serving.url(listener)}; {held}")
        if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            serving.log("other machines can reach this hub, and it has no TLS: keep it on a private network")
        hub = Hub(storage, timers, limits, serving.log, now)
        serving.run(application(hub, token), listener, hub.streams.close_all)
