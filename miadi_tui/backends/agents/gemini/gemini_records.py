"""What the records of Gemini's transcripts mean. A message is written again whenever it grows."""

import os
from collections.abc import Iterator, Sequence

from miadi_tui.backends.agents.hooked.transcript_form import Record, Stage, call, cause, words
from miadi_tui.backends.agents.kind import Gauge, Said
from miadi_tui.backends.platform import clock, fields

_WINDOW = 1_048_576  # of every Gemini model that it offers; the transcript does not say
_OWN_NOTES = ("<session_context>", "<state_snapshot>", "<hook_context>")


def opens(first: Record) -> bool:
    return bool(fields.text(first, "sessionId"))


def opening(session_id: str, cwd: str) -> Record:
    import hashlib  # slow to load, and a hook seldom needs it

    now, project = clock.iso(), hashlib.sha256(os.fsencode(cwd)).hexdigest()
    return {
        "sessionId": session_id,
        "projectHash": project,
        "startTime": now,
        "lastUpdated": now,
        "kind": "main",
    }


def is_later_record(record: Record) -> bool:
    return not opens(record) and stage(record) is not None


def standing(records: Sequence[Record]) -> Sequence[Record]:
    kept: dict[object, Record] = {}
    for number, record in enumerate(records):
        if (back := fields.text(record, "$rewindTo")) in kept:
            while kept.popitem()[0] != back:
                pass
        elif not back:
            kept[fields.text(record, "id") or number] = record
    return list(kept.values())


def _prompt(record: Record) -> str:
    text = (
        words(record.get("displayContent") or record.get("content")) if record.get("type") == "user" else ""
    )
    return "" if text.startswith(_OWN_NOTES) else text


def said(record: Record) -> Iterator[Said]:
    at, name = fields.text(record, "timestamp"), fields.text(record, "id")
    if text := _prompt(record):
        yield Said("person", text, at, name)
    elif record.get("type") == "gemini":
        if text := words(record.get("content")):
            yield Said("agent", text, at, name)
        for each in fields.parts(record, "toolCalls"):
            yield call(fields.text(each, "displayName", "name"), each.get("args"), at, name)
    elif stage(record) == "error":
        yield Said("error", cause(words(record.get("content"))), at, name)
    elif summary := fields.text(record.get("$set"), "summary"):
        yield Said("auto_title", summary)


def stage(record: Record) -> Stage | None:
    text = words(record.get("content"))
    match record.get("type"):
        case "user":
            return "working" if _prompt(record) else ""
        case "gemini":
            return "done" if text and not record.get("toolCalls") else "working"
        case "error":  # a mistyped command is one too
            return "error" if "API Error" in text else ""
        case "info" | "warning":
            return "cancelled" if text == "Request cancelled." else ""
    return "" if "sessionId" in record or any(key.startswith("$") for key in record) else None


def gauge(record: Record) -> Gauge:
    model = fields.text(record, "model")
    return Gauge(fields.whole(record.get("tokens"), "input"), _WINDOW * model.startswith("gemini"), model)
