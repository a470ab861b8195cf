"""Who said what in a transcript. Only what the user really typed or chose is credited to them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from miadi_tui.backends.agents.claude import record_chain, transcripts
from miadi_tui.backends.agents.claude.transcripts import FILLER, INTERRUPTED, NOTIFICATION
from miadi_tui.backends.agents.kind import Role, Said
from miadi_tui.backends.platform import fields

if TYPE_CHECKING:
    from miadi_tui.backends.agents.claude.transcripts import Record

_HOST_SPANS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_COLOURS = re.compile(r"\x1b\[[0-9;:]*[A-Za-z]")
_NOT_SPEECH = ("<local-command-", "<bash-stdout>", "<bash-stderr>", INTERRUPTED)
FIRST_LOOK = 64 * 1024
_SUMMARY_OPENING = "This session is being continued from a previous conversation"
_TOOL_DETAILS: dict[str, Role] = {
    "description": "tool",
    "file_path": "tool",
    "query": "tool",
    "prompt": "tool_input",
    "command": "tool_input",
}


def _between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _cleaned(text: str) -> str:
    for tag in _HOST_SPANS if "<" in text else ():
        before, *spans = text.split(f"<{tag}>")
        parts = (span.partition(f"</{tag}>") for span in spans)
        text = before + "".join(after if closed else f"<{tag}>{inside}" for inside, closed, after in parts)
    return (_COLOURS.sub("", text) if "\x1b" in text else text).strip()


def _command(text: str) -> str:
    """A slash command or a shell line as it was typed; empty for anything else."""
    if text.startswith("<command-") and (name := _between(text, "command-name")):
        return f"{name} {_between(text, 'command-args')}".strip()
    if text.startswith("<bash-input>"):
        return f"! {_between(text, 'bash-input')}"
    return ""


def _origin(holder: Record) -> str:
    return fields.text(holder.get("origin"), "kind")


def _said(record: Record, role: Role, text: str, command: str = "") -> Said:
    at = stamp if type(stamp := record.get("timestamp")) is str else ""
    said = role, text, at, str(record.get("uuid") or ""), str(record.get("cwd") or ""), command
    return tuple.__new__(Said, said)  # half the cost of `Said(...)`


def _typed(record: Record, role: Role, text: str) -> Said:
    command = _command(text) if text[:1] == "<" else ""
    return _said(record, role, command or text, command)


def _relayed(attributes: str, words: str) -> str:
    sender = re.search(r'(?:teammate_id|from|source)="([^"]*)"', attributes)
    return f"{sender[1]}: {words.strip()}" if sender else words.strip()


def _notified(record: Record, text: str) -> Iterator[Said]:
    if NOTIFICATION in text:
        summary = text.partition("<summary>")[2].partition("</summary>")[0].strip()
        text = f"{summary}\n{_between(text, 'result')}".strip()
    elif relayed := transcripts.relayed(text):
        tag = relayed[1]
        text = "\n\n".join(
            _relayed(*each) for each in re.findall(rf"(?s)<{tag}([^>]*)>(.*?)(?:</{tag}>|\Z)", text)
        )
    if text:
        yield _said(record, "notification", text)


class _Speakers:
    """Tells who speaks in each record, which can depend on the records before it."""

    def __init__(self) -> None:
        self._questions: set[str] = set()
        self._plans: dict[str, str] = {}  # proposed, by the call's id
        self._queued: list[str] = []  # typed mid-work, with no reply yet

    def user(self, record: Record) -> Iterator[Said]:
        said = transcripts.content(record)
        if self._questions:
            yield from self._answers(record, said)
        if self._plans:
            yield from self._approved(record, said)
        text = said if type(said) is str else transcripts.text_of(said)
        if not text or record.get("isCompactSummary") or record.get("isVisibleInTranscriptOnly"):
            return
        text, origin = _cleaned(text), _origin(record)
        if not text or text.startswith(_NOT_SPEECH) or (not origin and text.startswith(_SUMMARY_OPENING)):
            return
        if origin != "human" and (origin or NOTIFICATION in text or transcripts.relayed(text)):
            yield from _notified(record, text)
        elif text in self._queued:  # the same message, now delivered as a turn
            self._queued.remove(text)
        else:
            yield _typed(record, "person", text)

    def _answers(self, record: Record, said: object) -> Iterator[Said]:
        for block in transcripts.blocks(said):
            if (asked := str(block.get("tool_use_id"))) not in self._questions:
                continue
            self._questions.remove(asked)
            result = record.get("toolUseResult")
            answers = result.get("answers") if type(result) is dict else None
            if type(answers) is not dict:
                reply = transcripts.text_of(block.get("content"))
                answers = {} if block.get("is_error") else dict(re.findall(r'"([^"]*)"="([^"]*)"', reply))
            for question, answer in answers.items():
                yield _said(record, "question", question)
                yield _typed(record, "answer", str(answer))

    def _approved(self, record: Record, said: object) -> Iterator[Said]:
        for block in transcripts.blocks(said, "tool_result"):
            proposed = self._plans.pop(str(block.get("tool_use_id")), None)
            plan = fields.text(record.get("toolUseResult"), "plan") or proposed  # the user may have edited it
            if plan and proposed is not None and not block.get("is_error"):
                yield _said(record, "plan", plan)

    def attachment(self, record: Record) -> Iterator[Said]:
        attached = record.get("attachment")
        if type(attached) is not dict or attached.get("type") != "queued_command":
            return
        text = _cleaned(transcripts.text_of(attached.get("prompt")))
        if (_origin(attached) or _origin(record)) != "human":
            yield from _notified(record, text)
        elif text:
            self._queued = [*self._queued[-20:], text]
            yield _typed(record, "mid_work", text)

    def assistant(self, record: Record) -> Iterator[Said]:
        message = fields.part(record, "message")
        if record.get("isApiErrorMessage"):
            yield _said(record, "error", transcripts.text_of(message.get("content")))
            return
        for block in transcripts.blocks(message.get("content")) if message.get("model") != FILLER else ():
            kind = block.get("type")
            if kind == "text" and (text := str(block.get("text") or "").strip()):
                self._queued.clear()
                yield _said(record, "agent", text)
            elif kind == "tool_use":
                yield self._tool(record, block)

    def _tool(self, record: Record, block: Record) -> Said:
        name, given = block.get("name"), fields.part(block, "input")
        if name == "AskUserQuestion":
            self._questions.add(str(block.get("id")))
        elif name == "ExitPlanMode":
            self._plans[str(block.get("id"))] = fields.text(given, "plan")
        command = str(given.get("command") or given.get("skill") or "")
        for detail, role in _TOOL_DETAILS.items():
            if value := given.get(detail):
                return _said(record, role, f"{name} {value}", command)
        return _said(record, "tool", str(name), command)


def _spoken(records: Iterable[Record]) -> Iterator[Said]:
    speakers = _Speakers()
    kinds = {"user": speakers.user, "assistant": speakers.assistant, "attachment": speakers.attachment}
    for record in records:
        kind = str(record.get("type"))
        if kind in kinds:
            if not (record.get("isSidechain") or record.get("isMeta")):
                yield from kinds[kind](record)
        elif kind == "custom-title":
            yield Said("title", str(record.get("customTitle") or ""))
        elif kind == "ai-title":
            yield Said("auto_title", str(record.get("aiTitle") or ""))


def read(path: str, last: int | None = None) -> Iterator[Said]:
    """All of it, or what its `last` bytes hold."""
    end = transcripts.size(path)
    yield from _spoken(record_chain.standing(path, 0 if last is None else max(0, end - last), end))


def backwards(path: str, most: int | None = None) -> Iterator[Said]:
    """Newest first, from ever more of the file's end, up to `most` bytes."""
    end, span, given = transcripts.size(path), FIRST_LOOK, set[Said]()
    limit = end if most is None else min(end, most)
    while True:
        span = min(span, limit)
        records = record_chain.standing(path, end - span, end, only_sure=span < limit)
        found = [said for said in _spoken(records) if said not in given]
        yield from reversed(found)
        if span == limit:
            return
        given.update(found)
        span *= 4


def entered(record: Record) -> Iterator[str]:
    """What a record says that the user entered, uncleaned, and even if it is only queued so far."""
    if record.get("type") == "user":
        if _origin(record) not in ("", "human") or record.get("isMeta") or record.get("isSidechain"):
            return
        said = transcripts.content(record)
    elif record.get("subtype") == "local_command" or record.get("operation") == "enqueue":
        said = record.get("content")
    else:
        return
    for block in transcripts.blocks(said):
        if type(words := block.get("text")) is str and not words.startswith(NOTIFICATION):
            yield words
