"""What the records of Codex's transcripts mean. Only its events tell a prompt from its own notes."""

from collections.abc import Iterator, Sequence

from miadi_tui.backends.agents.hooked.transcript_form import Record, Stage, call, cause, words
from miadi_tui.backends.agents.kind import Gauge, Role, Said
from miadi_tui.backends.platform import fields

_SPEAKERS: dict[str, Role] = {
    "UserMessage": "person",
    "AgentMessage": "agent",
    "user_message": "person",  # in earlier releases
    "agent_message": "agent",
}
_BEFORE_A_TURN = ("session_meta", "thread_settings_applied")


def opens(first: Record) -> bool:
    return first.get("type") == "session_meta"


def standing(records: Sequence[Record]) -> Sequence[Record]:
    kept: list[Record] = []
    for record in records:
        kept.append(record)
        if fields.text(event := record.get("payload"), "type") == "thread_rolled_back":
            starts = [at for at, each in enumerate(kept) if stage(each) == "working"]
            if turns := fields.whole(event, "num_turns"):
                del kept[starts[-turns] if turns <= len(starts) else 0 :]
    return kept


def said(record: Record) -> Iterator[Said]:
    payload, at, name = (
        fields.part(record, "payload"),
        fields.text(record, "timestamp"),
        str(record.get("ordinal", "")),
    )
    item = fields.part(payload, "item") if payload.get("type") == "item_completed" else payload
    kind = fields.text(item, "type")
    if record.get("type") == "event_msg" and kind in _SPEAKERS:
        yield Said(_SPEAKERS[kind], words(item.get("content") or item.get("message")), at, name)
    elif kind in ("function_call", "custom_tool_call"):
        yield call(fields.text(item, "name"), fields.parse(fields.text(item, "arguments")), at, name)
    elif stage(record) == "error":
        yield Said("error", cause(fields.text(item.get("error"), "message")), at, name)


def stage(record: Record) -> Stage | None:
    match kind := fields.text(payload := fields.part(record, "payload"), "type"):
        case "task_started":
            return "working"
        case "task_complete":
            return "error" if payload.get("error") else "done"
        case "turn_aborted":
            return "cancelled"
    return "" if (kind or record.get("type")) in _BEFORE_A_TURN else None


def gauge(record: Record) -> Gauge:
    payload = fields.part(record, "payload")
    if record.get("type") == "turn_context":
        return Gauge(model=fields.text(payload, "model"), mode=fields.text(payload, "approval_policy"))
    info = fields.part(payload, "info")
    return Gauge(
        fields.whole(info.get("last_token_usage"), "total_tokens"), fields.whole(info, "model_context_window")
    )
