"""The routes of the Now tab: asking for the right, the queue's stream, answers, and notices.

The session and the push library load on first use, so a service that only records starts without them.
"""

import time
from collections.abc import AsyncIterator

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from miadi_tui.backends.phone import queue_right
from miadi_tui.backends.phone.address import RefusedRequest
from miadi_tui.servers import serving
from miadi_tui.servers.phone import guard, routes
from miadi_tui.servers.phone.live_queue import LiveQueue
from miadi_tui.servers.phone.routes import ok

FRESH_SECONDS = 10  # an answer that the network held for longer is no longer what the user means


def ask(request: Request) -> Response:
    secret, code = queue_right.ask(request.cookies[guard.COOKIE], request.headers["host"])
    return ok(secret=secret, code=code)


def standing(request: Request) -> Response:
    claim, asking = guard.claim(request), queue_right.asking()
    return ok(granted=queue_right.holds(claim), code=asking.code if asking and asking.claim == claim else "")


async def stream(request: Request) -> Response:
    live: LiveQueue = request.app.state.live
    feeds, claim = await run_in_threadpool(live.follow), guard.claim(request)

    async def events() -> AsyncIterator[str]:
        from miadi_tui.servers.phone.now_stream import Stream

        if feeds is None:
            return
        live.admit(opened := Stream(feeds), request.query_params.get("replaces", ""))
        try:
            async for event in opened.events():
                if not queue_right.holds(claim):
                    break
                yield event
        finally:
            live.streams.remove(opened)
            opened.end()

    headers = {"cache-control": "no-store", "x-accel-buffering": "no"}
    return StreamingResponse(events(), headers=headers, media_type="text/event-stream")


async def receive(request: Request) -> Response:
    from miadi_tui.items.wire import codec

    try:
        message = codec.wanted(await serving.read_body(request, codec.MOST_BYTES))
    except serving.TooLarge:
        raise RefusedRequest(413, "that text is too long") from None
    except codec.Malformed as problem:
        raise RefusedRequest(400, problem.cause) from None
    guard.granted(request)  # again, since the body may have come slowly
    if abs(time.time() - (routes.number(request, "at", "milliseconds") or 0) / 1000) > FRESH_SECONDS:
        raise RefusedRequest(409, "that took too long to arrive, so nothing was done")
    live: LiveQueue = request.app.state.live
    wanted = request.query_params.get("session")
    if not (found := next((each for each in live.streams if each.session.id == wanted), None)):
        raise RefusedRequest(409, "the connection had ended, so nothing was done")
    await run_in_threadpool(found.session.receive, message)
    return ok()


def notices(request: Request) -> Response:
    from miadi_tui.backends.phone import web_push

    holder = queue_right.holder()
    return ok(key=web_push.public_key(), endpoint=((holder and holder.subscription) or {}).get("endpoint"))


async def notices_on(request: Request) -> Response:
    from miadi_tui.backends.phone import web_push

    subscription = web_push.subscription_of(await routes.json_body(request))
    await run_in_threadpool(queue_right.subscribe, guard.claim(request), subscription)
    return ok()


def notices_off(request: Request) -> Response:
    queue_right.subscribe(guard.claim(request), None)
    return ok()


TABLE: routes.Table = (
    ("GET", "/api/right", guard.paired, standing),
    ("POST", "/api/right", guard.paired, ask),
    ("GET", "/api/now", guard.granted, stream),
    ("POST", "/api/now", guard.granted, receive),
    ("GET", "/api/notices", guard.granted, notices),
    ("POST", "/api/notices", guard.granted, notices_on),
    ("DELETE", "/api/notices", guard.granted, notices_off),
)
