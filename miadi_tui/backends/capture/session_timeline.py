"""A captured session, for the console. Only the ends of its files are read, whatever their size."""

import os
from typing import Any, NamedTuple

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.binding_line import BindingLine
from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.capture import events
from miadi_tui.backends.platform import clock, fields, files, jsonl
from miadi_tui.backends.platform.fields import text
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.redact import redact_json

TAIL = files.MIB // 4

# In the order they take within one turn. A tool's result adds nothing to its call.
_KINDS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool",
    "PermissionRequest": "permission",
    "PostToolUseFailure": "failure",
    "SubagentStart": "subagent",
    "SubagentStop": "subagent",
    "Stop": "reply",
    "StopFailure": "failure",
    "Notification": "notice",
    "PreCompact": "compact",
    "SessionEnd": "end",
}


class Moment(NamedTuple):
    at: float | None  # the kit's capture kept no times
    kind: str
    label: str
    text: str


class Name(NamedTuple):
    name: str
    since: float | None
    source: str


def _tail(session_id: str, name: str) -> list[dict[str, Any]]:
    try:
        return jsonl.read(os.path.join(capture_paths.session_folder(session_id), name), last=TAIL)
    except (Problem, OSError):
        return []


def _moment(line: dict[str, Any]) -> Moment | None:
    event, label, words = text(line, "event"), text(line, "label"), " ".join(text(line, "text").split())
    kind = _KINDS.get(event)
    if kind is None or (kind == "subagent" and not label) or (kind == "reply" and not words):
        return None  # compaction stops a subagent that has no type
    if kind == "prompt" and words.startswith(transcripts.NOTIFICATION):
        return Moment(clock.parse(line.get("at")), "notice", "task", "A background task reported back")
    if kind == "prompt" and transcripts.relayed(words):
        return Moment(clock.parse(line.get("at")), "notice", "peer", "A message came that you did not type")
    if len(text(line, "text")) > events.EXCERPT:
        words = words[: events.EXCERPT - 1] + "…"
    return Moment(
        clock.parse(line.get("at")), kind, label, words or ("started" if event == "SubagentStart" else "")
    )


def _from_logs(session_id: str, most: int) -> list[dict[str, Any]]:
    """Logs hold no times, so events are placed by the prompt that they belong to."""
    payloads = [
        payload | {"hook_event_name": event}
        for event in _KINDS
        for payload in _tail(session_id, capture_paths.event_log("", events.LOGS[event][0]))[-most:]
    ]
    prompts = [text(each, "prompt_id") for each in payloads if each["hook_event_name"] == "UserPromptSubmit"]
    turns = {prompt: turn for turn, prompt in enumerate(prompts) if prompt}

    def turn(payload: dict[str, Any]) -> int:
        if payload["hook_event_name"] == "SessionEnd":
            return len(prompts)
        return turns.get(text(payload, "prompt_id"), -1)

    return [events.summary(redact_json(payload)) for payload in sorted(payloads, key=turn)[-most:]]


def timeline(session_id: str, most: int = 200) -> list[Moment]:
    """The latest moments, oldest first."""
    lines = _tail(session_id, capture_paths.EVENTS) or _from_logs(session_id, most)
    return [moment for line in lines if (moment := _moment(line))][-most:]


def names(session_id: str) -> list[Name]:
    """Every name the session has had, oldest first."""
    found: list[Name] = []
    for line in map(BindingLine.read, _tail(session_id, capture_paths.BINDINGS)):
        name = line.name
        if not text(name, "name") or (found and found[-1].name == name["name"]):
            continue
        for earlier in fields.items(name, "former"):
            if (called := text(earlier, "name")) and all(called != known.name for known in found):
                found.append(Name(called, None, ""))
        since = name.get("since")
        at = since / 1000 if isinstance(since, int | float) else clock.parse(line.at)
        found.append(Name(name["name"], at, text(name, "source")))
    return found
