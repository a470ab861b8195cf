"""How a session's latest turn stands, from the end of its transcript."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from miadi_tui.backends.agents.claude import transcripts, turn_causes
from miadi_tui.backends.agents.claude.running_summary import RunningSummary
from miadi_tui.backends.agents.turn import Turn
from miadi_tui.backends.platform import clock, fields, files

if TYPE_CHECKING:
    from miadi_tui.backends.agents.claude.transcripts import Record

_TAILS = (files.MIB // 16, files.MIB)  # the second only if the first does not reach the turn's start
_WANTED = (b'"user"', b'"assistant"', b'"ai-title"', b'"turn_duration"')
LOCAL = ("<local-command-", "<bash-", "<command-name>", "<system-reminder>")  # these start no turn


def _call(block: "Record") -> str:
    given = block.get("input")
    about = fields.text(given, "description", "command", "pattern", "query", "url", "skill")
    about = about or os.path.basename(fields.text(given, "file_path"))
    return f"{block.get('name')} {about[:200]}".strip()


def _replied(turn: Turn, record: "Record") -> Turn:
    message, said = fields.part(record, "message"), transcripts.content(record)
    words = transcripts.text_of(said).strip()
    turn = turn._replace(end=fields.text(record, "uuid"), at=clock.parse(record.get("timestamp")) or 0)
    if record.get("isApiErrorMessage"):
        return turn._replace(outcome="error", last_message=words, tool="")
    if message.get("model") == transcripts.FILLER:  # added on resuming a turn that was cut off
        return turn._replace(outcome="", tool="")
    calls = list(transcripts.blocks(said, "tool_use"))
    over = words and not calls and message.get("stop_reason") != "tool_use"
    return turn._replace(
        outcome="done" if over else "",
        last_message=words or turn.last_message,
        tool=_call(calls[-1]) if calls else "",
    )


def _prompted(turn: Turn, record: "Record", words: str, path: str) -> Turn:
    origin, cause = fields.text(record.get("origin"), "kind"), turn_causes.cause(words, path)
    if cause == "user" and origin not in ("", "human"):
        cause = "wake"
    turn = turn._replace(outcome="", tool="", cut_at=0)
    if cause == "user":
        return turn._replace(unprompted=False, prompted_at=clock.parse(record.get("timestamp")) or 0)
    return turn._replace(unprompted=cause == "wake")


def _summary(turn: Turn, records: Iterable["Record"], path: str) -> tuple[Turn, bool]:
    """And whether the records reach back to a prompt."""
    opened = False
    for record in records:
        kind = record.get("type")
        if kind == "ai-title":
            turn = turn._replace(title=fields.text(record, "aiTitle"))
        elif record.get("isSidechain") or record.get("isCompactSummary"):
            continue
        elif kind == "assistant":
            turn = _replied(turn._replace(cut_at=0), record)
        elif record.get("pendingBackgroundAgentCount") and turn.outcome == "done":
            turn = turn._replace(outcome="")
        elif kind == "user" and (record.get("origin") or not record.get("isMeta")):
            words = transcripts.text_of(transcripts.content(record)).lstrip()
            if not words or words.startswith(transcripts.INTERRUPTED):  # no words: a tool's result
                cut_at = clock.parse(record.get("timestamp")) if words else 0
                turn = turn._replace(outcome="", tool="", cut_at=cut_at or 0)
            elif record.get("origin") or not words.startswith(LOCAL):
                turn, opened = _prompted(turn, record, words, path), True
    return turn, opened


def _afresh(path: str) -> Turn:
    for tail in _TAILS:
        turn, opened = _summary(Turn(), transcripts.records(path, _WANTED, tail), path)
        if opened or os.path.getsize(path) <= tail:
            break
    return turn


read = RunningSummary(_WANTED, _afresh, lambda turn, records, path: _summary(turn, records, path)[0])
