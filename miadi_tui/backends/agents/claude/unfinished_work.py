"""What a session was in the middle of when it died."""

import re
from collections.abc import Sequence

from miadi_tui.backends.agents.claude import last_turn, session_files, transcripts
from miadi_tui.backends.agents.kind import Unfinished
from miadi_tui.backends.platform import clock, fields, files

_WAITS = {"mia-listen await": r"\bmia-listen\b.*\bawait\b", "mpn inbox --wait": r"\bmpn\b.*\binbox\b.*--wait"}
_SEARCHED = 16 * files.MIB
_ENDED = re.compile(r"<tool-use-id>([^<]+)")


def _waits(transcript: str, began: float) -> Sequence[str]:
    """Those that this process put in the background, and that have not reported back."""
    running: dict[str, str] = {}
    for record in transcripts.records(transcript, (b'"run_in_background"', b"<tool-use-id>"), _SEARCHED):
        said = transcripts.content(record)
        if record.get("type") == "assistant" and (clock.parse(record.get("timestamp")) or began) >= began:
            for call in transcripts.blocks(said, "tool_use"):
                command = fields.text(call.get("input"), "command")
                for name, pattern in _WAITS.items():
                    if fields.part(call, "input").get("run_in_background") and re.search(pattern, command):
                        running[fields.text(call, "id")] = name
        elif record.get("type") in ("user", "attachment"):
            for ended in _ENDED.findall(str(said or record.get("attachment"))):
                running.pop(ended, None)
    return sorted(set(running.values()))


def _was_at_work(transcript: str) -> bool:
    """Neither the user's Escape, nor the filler of an earlier resume, has closed its last turn."""
    for record in reversed(list(transcripts.records(transcript, (b'"user"', b'"assistant"'), files.MIB))):
        words = transcripts.text_of(transcripts.content(record)).lstrip()
        if record.get("type") not in ("user", "assistant") or words.startswith(last_turn.LOCAL):
            continue
        if "message" in record and not record.get("isSidechain") and not record.get("isCompactSummary"):
            filler = fields.text(record.get("message"), "model") == transcripts.FILLER
            return not filler and not words.startswith(transcripts.INTERRUPTED)
    return False


def read(transcript: str, pid: int, config: str, began: float) -> Unfinished:
    turn, left = last_turn.read(transcript), session_files.session_record(pid, config) or {}
    status = left.get("status") if left.get("sessionId") == transcripts.session_of(transcript) else None
    # Only a killed agent leaves its session file.
    cut_off = status in ("busy", "waiting") if status else not turn.outcome and _was_at_work(transcript)
    return Unfinished(cut_off, status == "waiting", turn.tool, _waits(transcript, began))
