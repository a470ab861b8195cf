"""What the records of Pi's transcripts mean."""

from collections.abc import Iterator, Sequence

from miadi_tui.backends.agents.hooked.transcript_form import Record, Stage, call, cause, words
from miadi_tui.backends.agents.kind import Gauge, Said
from miadi_tui.backends.platform import fields

_NEWEST_VERSION = 3
_STOPS: dict[str, Stage] = {"stop": "done", "length": "done", "error": "error", "aborted": "cancelled"}


def opens(first: Record) -> bool:
    return first.get("type") == "session" and fields.whole(first, "version") <= _NEWEST_VERSION


def standing(records: Sequence[Record]) -> Sequence[Record]:
    """They form a tree, whose live branch ends in the last."""
    kept: list[Record] = []
    for record in reversed(records):
        if not kept or "parentId" not in kept[-1] or record.get("id") == kept[-1]["parentId"]:
            kept.append(record)
    return kept[::-1]


def said(record: Record) -> Iterator[Said]:
    message, at, name = (
        fields.part(record, "message"),
        fields.text(record, "timestamp"),
        fields.text(record, "id"),
    )
    if record.get("type") == "session_info" and (title := fields.text(record, "name")):
        yield Said("title", title, at, name)
    elif record.get("type") == "custom_message" and record.get("display"):
        yield Said("notification", words(record.get("content")), at, name)
    elif message.get("role") == "user":
        yield Said("person", words(message.get("content")), at, name)
    elif message.get("role") == "assistant":
        if text := words(message.get("content")):
            yield Said("agent", text, at, name)
        for part in fields.parts(message, "content"):
            if part.get("type") == "toolCall":
                yield call(fields.text(part, "name"), part.get("arguments"), at, name)
        if message.get("stopReason") == "error":
            yield Said("error", cause(fields.text(message, "errorMessage")), at, name)


def stage(record: Record) -> Stage | None:
    match fields.text(message := record.get("message"), "role"):
        case "user":
            return "working"
        case "assistant":
            return _STOPS.get(fields.text(message, "stopReason"), "working")
    return "" if fields.text(record, "type") else None


def gauge(record: Record) -> Gauge:
    message = fields.part(record, "message")
    model = fields.text(record, "modelId") or fields.text(message, "model")
    return Gauge(fields.whole(message.get("usage"), "totalTokens"), model=model)
