"""What both servers share: the socket, a prompt exit, bounded bodies, JSON, and a log with no secrets."""

import errno
import json
import logging
import os
import signal
import socket
import traceback
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress

import uvicorn
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.text import one_line

GRACE_SECONDS = 2  # for requests under way when the server is told to stop
STALLED_SECONDS = 60  # a client that takes none of our bytes for this long loses its connection
IDLE_SECONDS = 75  # longer than clients keep a connection, so none is closed as a request sets out


class TooLarge(Exception):
    """A request body passed its limit."""


async def chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    """The body as it arrives. One that is announced as too large is refused unread."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLarge
    async for chunk in request.stream():
        limit -= len(chunk)
        if limit < 0:
            raise TooLarge
        yield chunk


async def read_body(request: Request, limit: int) -> bytes:
    return b"".join([chunk async for chunk in chunks(request, limit)])


def answer(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(
        json.dumps(value, separators=(",", ":")),
        status,
        {"cache-control": "no-store", **(headers or {})},
        "application/json; charset=utf-8",
    )


def log(line: str) -> None:
    """One line on stderr. A log on a full disk stops nothing."""
    with suppress(OSError):
        os.write(2, f"{clock.iso()} {one_line(line, 1000)}\n".encode())


def log_failure(doing: str, error: BaseException) -> None:
    """An unforeseen error may quote the request, so it is logged by its type and place alone."""
    if isinstance(error, Problem | OSError):
        log(f"{doing}: {explain(error)}")
    else:
        places = traceback.extract_tb(error.__traceback__)[-1:]
        log(f"{doing}: {type(error).__name__}" + "".join(f" at {at.filename}:{at.lineno}" for at in places))


class _Failures(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and isinstance(record.exc_info[1], Exception):
            log_failure("a request failed", record.exc_info[1])


def listen(host: str, port: int, how: str) -> socket.socket:
    """A listening socket. `how` names the port's setting, for the message when it cannot be had."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Problem(
                f"port {port} on {host} is already in use", f"Stop the program that holds it, or set {how}."
            ) from None
        raise Problem(
            f"cannot listen on {host}, port {port}: {str(error.strerror).partition(' (while')[0]}",
            "Choose an address of this machine and a port above 1023.",
        ) from None
    # Accepted connections inherit both.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, STALLED_SECONDS * 1000)
    return listener


def url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: ASGIApp, listener: socket.socket, stopping: Callable[[], None] = lambda: None) -> None:
    """Serve until SIGTERM or SIGINT, then return. `stopping` runs first, on the loop: end streams there."""

    class StoppingServer(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            stopping()
            await super().shutdown(sockets)

    logging.basicConfig(handlers=[_Failures()], force=True)
    server = StoppingServer(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
    )
    # uvicorn raises the signal again once it has stopped; with these in place, our caller can clean up.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, server.handle_exit)
    server.run([listener])
