"""Sending and answering so that nothing is lost or doubled, whenever the hub or we may stop."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, NoReturn, TypeVar

from miadi_tui.backends.network import protocol
from miadi_tui.backends.network.message_log import MessageLog
from miadi_tui.backends.network.peer import Peer
from miadi_tui.backends.network.protocol import HubRefused, Json, Message, MessageStatus, Sent, Unreachable
from miadi_tui.backends.platform import jsonl
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import storable

if TYPE_CHECKING:
    from miadi_tui.backends.network.client import HubClient

T = TypeVar("T")

PATIENCE_SECONDS = 15.0  # longer than a heartbeat, which is how soon peers return after a restart
NO_TARGET = "target agent not found"
DEAD_HUB_SHARE = 0.2  # of the patience, for a hub that has taken no connection at all


class Answered(NamedTuple):
    status: MessageStatus
    delivered: bool  # the sender has this very answer
    duplicate: bool

    @property
    def why_not(self) -> str:
        return why_closed(self.status)


def why_closed(status: MessageStatus) -> str:
    return {
        "complete": "it was already answered",
        "error": "it was already declined",
        "timeout": "it expired",
    }.get(status, "the hub no longer knows it")


class _Tries:
    """Repeats a request through a hub restart, and remembers what it met."""

    def __init__(self, patience: float) -> None:
        self._start, self._patience, self._pause = time.monotonic(), patience, 0.05
        self.restarted = self.in_doubt = False

    def pause(self, share: float = 1) -> bool:
        """False once the time is up."""
        if time.monotonic() + self._pause > self._start + self._patience * share:
            return False
        time.sleep(self._pause)
        self._pause = min(self._pause * 2, 0.5)
        return True

    def __call__(self, request: Callable[[], T]) -> T:
        while True:
            try:
                return request()
            except Unreachable as outage:
                self.restarted = True
                self.in_doubt |= not outage.unsent
                if not self.pause(1 if self.in_doubt else DEAD_HUB_SHARE):
                    raise


def _check_size(what: str, size: int, most: int, unit: str = "bytes") -> None:
    if size > most:
        raise Problem(f"the {what} is {size:,} {unit}, over the limit of {most:,}", "Shorten it.")


def check_answer(response: object, error: str = "") -> None:
    _check_size("answer", len(jsonl.encode(response)) - 1, protocol.LARGEST_TEXT)
    units = len(error.encode("utf-16-le", errors="replace")) // 2
    _check_size("reason", units, protocol.LONGEST_ERROR, "characters")


def send(
    peer: Peer,
    log: MessageLog,
    target: str,
    text: str,
    *,
    hops: int = 0,
    conversation: str = "",
    schema: Json | None = None,
    key: str | None = None,
    patience: float = PATIENCE_SECONDS,
    settled: bool = True,
) -> Sent:
    """Every try carries one key. So does a later call that repeats a send left in doubt.

    Unless `settled`, even a delivered send stays in doubt until `log.settle_sends`.
    """
    text, own = storable(text.strip()), peer.profile
    if not text:
        raise Problem("the prompt is empty")
    _check_size("prompt", len(text.encode()), protocol.LARGEST_TEXT)
    _check_size("conversation id", len(conversation), 256, "characters")
    tries = _Tries(patience)
    attempt, repeated = log.begin_send([own.session_id, target, text, conversation, schema, key])

    def post() -> Sent:
        return peer.hub.send(
            *(own.project, own.session_id, target, text),
            hops=hops,
            idempotency_key=key or attempt,
            conversation_id=conversation or None,
            response_schema=schema,
        )

    def persist() -> Sent:
        while True:
            try:
                return tries(post)
            except HubRefused as refusal:
                if not refusal.unknown_session:
                    raise
                # After a restart the hub knows neither end: we register, and the target soon will.
                if refusal.reason != NO_TARGET:
                    tries(peer.beat)
                returning = tries.restarted or peer.just_returned or refusal.reason != NO_TARGET
                if not (returning and tries.pause()):
                    raise

    try:
        sent = persist()
    except Problem as problem:
        log.end_send(attempt, in_doubt=tries.in_doubt or repeated)
        _explain_failure(problem, target, own.project, tries.in_doubt)
    ends = (own.session_id, own.name, sent.target_session, sent.target_name)
    message = Message(
        sent.msg_id, own.project, *ends, conversation, schema, hops, time.time(), 0, "queued", None, "", None
    )
    # The prompt is delivered: a disk that fills now must not make that look like a failure.
    with suppress(Problem), log.transaction():
        log.record(message, text)
        if settled:
            log.end_send(attempt, in_doubt=False)
    return sent


def _explain_failure(problem: Problem, target: str, project: str, in_doubt: bool) -> NoReturn:
    cause = problem.cause
    if isinstance(problem, HubRefused) and problem.reason == NO_TARGET:
        cause = f"{NO_TARGET}: nobody named {target} is in {project}"
    doubt = "The prompt may have arrived; sending the same text again will not deliver it twice."
    raise Problem(cause, doubt if in_doubt else problem.fix, exit_code=problem.exit_code) from problem


def look_up(hub: HubClient, log: MessageLog, session_id: str, msg_id: str) -> Message | None:
    """A message as the hub has it now, noted in the message log. None once the hub has forgotten it."""
    try:
        message = hub.message(msg_id, session_id)
    except HubRefused as refusal:
        if refusal.status != 404:
            raise
        log.forgotten(msg_id)
        return None
    log.record(message)
    return message


def shaped(text: str, schema: Json | None) -> object:
    """What to answer with: JSON, if the prompt came with a schema and `text` parses; else the text."""
    if schema is not None:
        with suppress(ValueError, RecursionError):
            json.dumps(value := json.loads(text), allow_nan=False)
            return value
    return text


def answer(
    hub: HubClient,
    log: MessageLog,
    session_id: str,
    msg_id: str,
    response: object,
    error: str = "",
    *,
    patience: float = PATIENCE_SECONDS,
) -> Answered:
    """The message log keeps the answer until the hub is known to hold it."""
    error, tries = error.strip(), _Tries(patience)
    log.keep_answer(msg_id, response, error)
    check_answer(response, error)
    try:
        status, duplicate = tries(lambda: hub.respond(msg_id, session_id, response, error or None))
    except HubRefused as refusal:
        if refusal.status != 404 or not log.find(msg_id):
            raise
        log.forgotten(msg_id)
        return Answered("forgotten", delivered=False, duplicate=False)
    if duplicate:  # of another's answer, or of our own first try, whose reply was lost
        stored = tries(lambda: look_up(hub, log, session_id, msg_id))
        if not stored or status == "timeout" or (stored.response, stored.error) != (response, error):
            return Answered(status, delivered=False, duplicate=True)
    with suppress(Problem):  # as in `send`, it is delivered whatever happens now
        if (entry := log.find(msg_id)) and entry.message.expires_at:
            outcome = {"status": status, "response": response, "error": error, "completed_at": time.time()}
            log.record(Message._make((entry.message._asdict() | outcome).values()))
        else:
            look_up(hub, log, session_id, msg_id)
        log.answer_delivered(msg_id, response, error)
    return Answered(status, delivered=True, duplicate=duplicate)
