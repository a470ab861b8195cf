"""The phone service: the page and its routes, with the queue and the chores on threads behind them."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from inspect import iscoroutinefunction
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.chronicle.settings import CHRONICLE_ROOT
from miadi_tui.backends.phone import (
    address,
    capture_registry,
    running_service,
    settings,
    tailnet,
    transcribe,
    transcription_worker,
)
from miadi_tui.backends.phone.address import RefusedRequest
from miadi_tui.backends.platform import child
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.source import NotInUse
from miadi_tui.servers import serving
from miadi_tui.servers.phone import guard, now_routes, routes
from miadi_tui.servers.phone.live_queue import LiveQueue

_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".webmanifest": "application/manifest+json",
}
_EVERY_ANSWER = {
    "content-security-policy": (
        "default-src 'self'; object-src 'none'; frame-src 'none'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "x-frame-options": "DENY",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}
REGISTRY_SECONDS = 300


def _refused(status: int, error: str, **fields: object) -> Response:
    return serving.answer({"success": False, "error": error, **fields}, status)


def _route(
    method: str, path: str, admit: Callable[[Request], None], handle: Callable[[Request], Any]
) -> Route:
    async def endpoint(request: Request) -> Response:
        response: Response
        try:
            guard.refuse_foreign(request)
            admit(request)
            response = await (
                handle(request) if iscoroutinefunction(handle) else run_in_threadpool(handle, request)
            )
        except RefusedRequest as refusal:
            response = _refused(refusal.status, str(refusal), **refusal.fields)
        except ClientDisconnect:
            response = _refused(400, "the request was cut short")
        except Exception as error:
            serving.log_failure(f"{method} {path}", error)
            response = _refused(500, explain(error) if admit is not guard.anyone else "see the service's log")
        response.headers.update(_EVERY_ANSWER)
        return response

    return Route(path, endpoint, methods=[method])


def _page_route(file: Path) -> Route:
    content = file.read_bytes()  # now, so that an upgrade cannot put a newer page on this service

    async def page(request: Request) -> Response:
        return Response(content, headers={"cache-control": "no-cache"}, media_type=_TYPES[file.suffix])

    return _route("GET", "/" if file.name == "index.html" else f"/{file.name}", guard.anyone, page)


def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return _refused(error.status_code, error.detail)


def _repeat(doing: str, task: Callable[[], object], wake: threading.Event, seconds: float) -> None:
    """Run `task` now, on each wake, and every so often. Each new kind of failure is logged once."""

    def run() -> None:
        logged = ""
        while True:
            wake.clear()
            try:
                task()
                logged = ""
            except Exception as error:
                if explain(error) != logged:
                    serving.log_failure(doing, error)
                logged = explain(error)
            wake.wait(seconds)

    threading.Thread(target=run, daemon=True).start()


def _announce() -> None:
    with suppress(tailnet.TailscaleSlow):
        tailnet.check(5)
    serving.log(f"open {address.link()}, and pair with `miadi-console phone pair`")
    serving.log(f"transcriber: {transcribe.described()}")


def serve() -> None:
    """Until SIGTERM or SIGINT."""
    try:
        root = episodes.root()
    except NotInUse:  # Now needs none. One that is named later is found then.
        root = ""
    except Problem as problem:
        raise Problem(problem.cause, problem.fix, exit_code=2) from None
    for setting in settings.SECTION.settings.values():
        setting()  # a mistake is told now, and not with the first take
    # These three stay as they began, whatever becomes of the config file or the current folder.
    for pinned, value in (
        (CHRONICLE_ROOT, root),
        (settings.host, settings.host()),
        (settings.port, settings.port()),
    ):
        if value:
            os.environ[pinned.env] = str(value)
    page = [_page_route(file) for file in Path(__file__).with_name("page").iterdir() if file.suffix in _TYPES]
    app = Starlette(
        routes=[*(_route(*row) for row in (*routes.TABLE, *now_routes.TABLE)), *page],
        exception_handlers={HTTPException: _no_route},
    )
    app.router.redirect_slashes = False
    with serving.listen(settings.host(), settings.port(), settings.port.how) as listener:
        running_service.remember(os.getpid(), serving=True, no_chronicle=not root)
        serving.log(f"phone service for {root or 'no chronicle'} on {serving.url(listener)}")
        app.state.queued, transcribed = threading.Event(), threading.Event()
        # Once a second, for retries that fall due and those that the console asks for.
        _repeat("transcription", lambda: transcription_worker.work(transcribed.set), app.state.queued, 1)
        _repeat("registration", capture_registry.flush, transcribed, REGISTRY_SECONDS)
        threading.Thread(target=_announce, daemon=True).start()
        live = app.state.live = LiveQueue()
        _repeat("the queue", live.follow, live.changed, 60)
        serving.run(app, listener, live.close)
    for program in (sys.executable, "ffmpeg"):  # the queue resumes at the next start
        child.end_running(program)
