"""What the user said when refusing or allowing a tool, which only the transcript holds."""

from __future__ import annotations

import os

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.platform import clock, files, jsonl
from miadi_tui.backends.platform.fields import text
from miadi_tui.backends.platform.redact import redact_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from miadi_tui.backends.capture.session_folder import SessionFolder

_REFUSALS_WITHIN, _ACCEPTANCES_WITHIN = 50, 30  # records of the transcript
_TAILS = (files.MIB // 4, 4 * files.MIB)
# Errors that a hook, a rule or the tool itself gave are nobody's feedback.
_REFUSAL_WORDS = ("user", "reject")
_MACHINE_STARTS = ("PreToolUse", "<tool_use_error>", "Exit code", "Error", "Permission to use")


def _last_records(path: str) -> list[dict[str, Any]]:
    for tail in _TAILS:
        records = list(transcripts.records(path, last=tail))
        if len(records) >= _REFUSALS_WITHIN or os.path.getsize(path) <= tail:
            break
    return records[-_REFUSALS_WITHIN:]


def _from_person(first_line: str) -> bool:
    machine = first_line.startswith(_MACHINE_STARTS) or " hook " in first_line
    return not machine and any(word in first_line.lower() for word in _REFUSAL_WORDS)


def _findings(records: list[dict[str, Any]]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """The stem of a log, the key of the tool call's id, and the fields."""
    calls: dict[str, dict[str, Any]] = {}
    for number, record in enumerate(records):
        content = transcripts.content(record)
        if record.get("type") == "assistant":
            calls |= {text(call, "id"): call for call in transcripts.blocks(content, "tool_use")}
        for result in transcripts.blocks(content, "tool_result") if record.get("type") == "user" else ():
            call_id, when = text(result, "tool_use_id"), text(record, "timestamp")
            call = calls.get(call_id, {})
            tool = {
                "use_id": call_id,
                "name": call.get("name", "unknown"),
                "input": call.get("input", {}),
            }
            if result.get("is_error"):
                first, _, said = transcripts.text_of(result.get("content")).partition("\n")
                if said.strip() and _from_person(first):
                    fields = {f"rejected_tool_{key}": value for key, value in tool.items()}
                    fields |= {"user_feedback_message": said.strip(), "rejection_timestamp": when}
                    yield "CorrectiveFeedback", "rejected_tool_use_id", fields
            elif len(records) - number <= _ACCEPTANCES_WITHIN:
                said = transcripts.text_of(content).strip()
                if len(said) > 5 and not said.startswith(("<system-reminder>", "[Request interrupted")):
                    fields = {f"accepted_tool_{key}": value for key, value in tool.items()}
                    fields |= {"followup_instruction": said, "acceptance_timestamp": when}
                    yield "AcceptedRedirection", "accepted_tool_use_id", fields


def derive(folder: SessionFolder, payload: dict[str, Any]) -> None:
    path = text(payload, "transcript_path")
    if not os.path.isfile(path):
        return
    for stem, id_key, fields in _findings(_last_records(path)):
        filed = jsonl.read(capture_paths.event_log(folder.path, stem), last=16 * files.MIB)
        if any(earlier.get(id_key) == fields[id_key] for earlier in filed):
            continue
        common = {"session_id": payload["session_id"], "hook_event_name": stem, "timestamp": clock.iso()}
        record = redact_json(common | fields)
        folder.log(stem, jsonl.encode(record), ".json")
        if prompt := record.get("followup_instruction"):
            source = {
                "hook_event_name": "UserPromptSubmit",
                "prompt": prompt,
                "source": "accepted_redirection",
            }
            folder.log("user_inputs", jsonl.encode(common | source))
