"""One request to a hub for each route of protocol 1. Nothing here retries or remembers."""

import json
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache, partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from miadi_tui.backends.network import protocol, settings
from miadi_tui.backends.network.protocol import (
    Card,
    Event,
    Health,
    HubProblem,
    HubRefused,
    Json,
    Message,
    Profile,
    Sent,
    Unreachable,
    WrongToken,
)
from miadi_tui.backends.platform import jsonl
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line

T = TypeVar("T")

REQUEST_SECONDS = 15.0
LAST_CALL_SECONDS = 3.0  # for a request made as a wait ends
SILENT_STREAM_SECONDS = 35  # a hub sends a comment every 10 s
# A hub may then skip heartbeats that change no card, all but a stream's first. The kit's ignores this.
FEWER_HEARTBEATS = "presence=changes"
_BEAT_TIME = re.compile('"heartbeat_at":"[^"]*')  # all that sets one heartbeat apart from the last
_wait_ends = ContextVar("wait_ends", default=float("inf"))


class HubClient:
    """Safe to share between threads. `timeout` covers a whole request, however slowly it is answered."""

    def __init__(self, url: str, token: str, timeout: float = REQUEST_SECONDS) -> None:
        self.url, self._token, self._timeout = url.strip().rstrip("/"), token, timeout
        if not (token.isascii() and token.isprintable()):
            raise Problem(
                f"{settings.TOKEN_VARIABLE} holds a character that HTTP cannot carry",
                "Use printable ASCII.",
                exit_code=settings.EXIT_TOKEN,
            )
        try:
            base = httpx.URL(self.url)
            if base.scheme not in ("http", "https") or not base.host:
                raise httpx.InvalidURL("")
        except httpx.InvalidURL:
            raise Problem(
                f"{url!r} is not a hub's address", f"Set {settings.URL.how}, to http://HOST:PORT."
            ) from None
        transport = partial(
            httpx.HTTPTransport,
            # Loading certificates would take longer than the rest of a command.
            verify=httpx.create_ssl_context(verify=base.scheme == "https", trust_env=False),
            limits=httpx.Limits(max_connections=None, keepalive_expiry=2),
        )
        client = partial(
            httpx.Client,
            base_url=base,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(timeout, connect=timeout * 0.9),  # so that "never sent" can be told
            trust_env=False,  # a proxy must not see the token
        )
        self._connections = transport()
        self._http, self._streams = client(transport=self._connections), client(transport=transport())
        self._understood_once = lru_cache(maxsize=256)(self._understood)

    def close(self) -> None:
        self._http.close()
        self._streams.close()

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """This thread's requests do not outlast a wait of that length by more than a last call."""
        before = _wait_ends.set(time.monotonic() + seconds)
        try:
            yield
        finally:
            _wait_ends.reset(before)

    def health(self) -> Health:
        return self._ask("GET", "/health", lambda data: Health(*(int(data[key]) for key in Health._fields)))

    def register(self, profile: Profile) -> tuple[Card, float]:
        """The card, whose name may differ from the one asked for, and the seconds between heartbeats."""
        return self._ask(
            "POST",
            "/v1/agents/register",
            lambda data: (protocol.card(data["agent"]), data["heartbeat_interval_ms"] / 1000),
            {key: value for key, value in profile._asdict().items() if value},
        )

    def heartbeat(
        self, project: str, session_id: str, context_used_pct: float | None = None, model: str | None = None
    ) -> None:
        body = {"project": project, "context_used_pct": context_used_pct, "model": model}
        self._ask("POST", f"/v1/agents/{_segment(session_id)}/heartbeat", bool, body)

    def unregister(self, session_id: str) -> bool:
        return self._ask("DELETE", f"/v1/agents/{_segment(session_id)}", lambda data: bool(data["removed"]))

    def agents(self, project: str) -> tuple[Card, ...]:
        return self._ask("GET", "/v1/agents", protocol.pool, project=project).cards

    def send(
        self,
        project: str,
        sender_session: str,
        target: str,
        prompt: str,
        *,
        hops: int = 0,
        idempotency_key: str | None = None,
        conversation_id: str | None = None,
        response_schema: Json | None = None,
    ) -> Sent:
        body = {
            "project": project,
            "sender_session": sender_session,
            "target": target,
            "prompt": prompt,
            "hops": hops,
            "idempotency_key": idempotency_key,
            "conversation_id": conversation_id,
            "response_schema": response_schema,
        }
        return self._ask("POST", "/v1/messages", protocol.sent, body)

    def respond(
        self, msg_id: str, responder_session: str, response: object = None, error: str | None = None
    ) -> tuple[protocol.MessageStatus, bool]:
        """The message's status, and whether the hub dropped this answer as a duplicate."""
        return self._ask(
            "POST",
            f"/v1/messages/{_segment(msg_id)}/response",
            lambda data: (protocol.status(data), bool(data.get("duplicate"))),
            {"responder_session": responder_session, "response": response, "error": error},
        )

    def message(self, msg_id: str, caller_session: str) -> Message:
        path = f"/v1/messages/{_segment(msg_id)}"
        return self._ask("GET", path, protocol.message, caller_session=caller_session)

    @contextmanager
    def events(self, project: str, session_id: str) -> Iterator["OpenEvents"]:
        from httpx_sse import connect_sse  # `mpn send` has a budget, and opens no stream

        with (
            self._translated(),
            connect_sse(
                self._streams,
                "GET",
                "/v1/events",
                params={"project": project, "session_id": session_id},
                headers={"Prefer": FEWER_HEARTBEATS},
                timeout=httpx.Timeout(self._timeout, read=SILENT_STREAM_SECONDS),
            ) as source,
        ):
            self._check(source.response)
            yield OpenEvents(self._parsed(source.iter_sse()), source.response)

    def _parsed(self, frames: Iterator[Any]) -> Iterator[Event]:
        for frame in frames:
            if parse := protocol.EVENTS.get(frame.event):
                # One frame that makes no sense must not hide the prompts behind it.
                with suppress(HubProblem):
                    if frame.event == "agent_updated":
                        yield self._understood_once(_BEAT_TIME.sub('"heartbeat_at":"', frame.data), parse)
                    else:
                        yield self._understood(frame.data, parse)

    def _ask(
        self, method: str, path: str, parse: Callable[[Any], T], body: Json | None = None, **query: str
    ) -> T:
        content = body and jsonl.encode({key: value for key, value in body.items() if value is not None})
        headers = {"Content-Type": "application/json"} if content else None
        request = self._http.build_request(
            method, path, params=query, content=content or None, headers=headers
        )
        with self._translated():
            self._check(reply := self._in_time(request))
        return self._understood(reply.text, parse)

    def _in_time(self, request: httpx.Request) -> httpx.Response:
        """httpx times each read alone, and a name's lookup not at all, so the request gets a thread."""
        outcomes: SimpleQueue[httpx.Response | Exception] = SimpleQueue()

        def send() -> None:
            try:
                outcomes.put(self._http.send(request))
            except Exception as error:
                outcomes.put(error)

        threading.Thread(target=send, daemon=True).start()
        left = max(_wait_ends.get() - time.monotonic(), LAST_CALL_SECONDS)
        try:
            outcome = outcomes.get(timeout=min(self._timeout, left))
        except Empty:
            self._connections.close()  # which ends that thread; the next request connects anew
            raise Unreachable(self.url, "no answer in time", unsent=False) from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _understood(self, text: str, parse: Callable[[Any], T]) -> T:
        try:
            return parse(json.loads(text))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            raise HubProblem(
                f"{self.url} does not answer as a protocol 1 hub", f"Check {settings.URL.how}."
            ) from None

    def _check(self, reply: httpx.Response) -> None:
        if reply.is_success:
            return
        if reply.status_code == 401:
            raise WrongToken(
                f"the hub at {self.url} refused the token (401 unauthorized)",
                f"Set {settings.TOKEN_VARIABLE} to the room's token.",
                exit_code=settings.EXIT_TOKEN,
            )
        reply.read()
        if reply.is_server_error:
            why = reply.reason_phrase
            with suppress(HubProblem):
                why = self._reason(reply)
            raise Unreachable(self.url, f"{reply.status_code} {why}")
        raise HubRefused(reply.status_code, self._reason(reply))

    def _reason(self, reply: httpx.Response) -> str:
        return self._masked(self._understood(reply.text, lambda data: str(data["error"])))

    def _masked(self, text: str) -> str:
        return one_line(text.replace(self._token, "***") if self._token else text)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except httpx.TimeoutException as error:
            unsent = isinstance(error, httpx.ConnectTimeout)
            raise Unreachable(self.url, "no answer in time", unsent=unsent) from None
        except httpx.HTTPError as error:
            why = self._masked(str(error).rpartition("] ")[2] or type(error).__name__)
            raise Unreachable(self.url, why, unsent=isinstance(error, httpx.ConnectError)) from None


class OpenEvents:
    """An open stream. Iterate over it; `interrupt` ends that from another thread."""

    def __init__(self, events: Iterator[Event], reply: httpx.Response) -> None:
        self._events = events
        self._socket: socket.socket = reply.extensions["network_stream"].get_extra_info("socket")

    def __iter__(self) -> Iterator[Event]:
        return self._events

    def interrupt(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)


def configured(timeout: float = REQUEST_SECONDS) -> HubClient:
    return HubClient(settings.URL(), settings.require_token(), timeout)


def _segment(name: str) -> str:
    return quote(name, safe="", errors="replace")
