"""A prompt and its answer, and the shapes they take on the wire."""

from typing import Literal, NamedTuple

from miadi_tui.backends.hub import wire
from miadi_tui.backends.platform import clock

StoredStatus = Literal["queued", "delivered", "complete", "error", "timeout"]


class StoredMessage(NamedTuple):
    msg_id: str
    project: str
    sender_session: str
    idempotency_key: str | None
    target_session: str
    target_name: str
    status: StoredStatus
    created: float
    expires: float
    prompt: str | None  # erased once the message is final, since no route gives it out after that
    passed_on: wire.Json  # sender, conversation_id, response_schema and hops, as they were sent
    outcome: wire.Json  # response, error and completed_at; empty until final

    @property
    def final(self) -> bool:
        return self.status not in ("queued", "delivered")

    def answered(self, response: object, error: str | None, now: float) -> "StoredMessage":
        return self._finished("error" if error else "complete", now, response=response, error=error)

    def timed_out(self, now: float) -> "StoredMessage":
        return self._finished("timeout", now, error="message expired before a response arrived")

    def _finished(self, status: StoredStatus, now: float, **outcome: object) -> "StoredMessage":
        return self._replace(status=status, prompt=None, outcome={**outcome, "completed_at": clock.iso(now)})

    def receipt(self) -> wire.Json:
        return {
            "msg_id": self.msg_id,
            "status": self.status,
            "target_session": self.target_session,
            "target_name": self.target_name,
        }

    def _envelope(self) -> wire.Json:
        return {
            "msg_id": self.msg_id,
            "project": self.project,
            **self.passed_on,
            "created_at": clock.iso(self.created),
            "expires_at": clock.iso(self.expires),
        }

    def public(self) -> wire.Json:
        key = {"idempotency_key": self.idempotency_key} if self.idempotency_key else {}
        sender = {"sender_session": self.sender_session}
        return self._envelope() | key | sender | self.receipt() | self.outcome

    def frame(self) -> bytes:
        """The `prompt` event for its target or, once final, the `response` event for its sender."""
        if self.final:
            return wire.frame("response", self.public(), self.msg_id)
        return wire.frame("prompt", self._envelope() | {"prompt": self.prompt}, self.msg_id)
