"""Who said what in a transcript. Only what the person really typed or chose is credited to him."""

import re
from collections import deque
from typing import NamedTuple

from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.agents.claude.transcripts import Record
from miadi_tui.backends.diary import excerpt
from miadi_tui.backends.diary.excerpt import Excerpt, Speaker
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.redact import redact
from miadi_tui.backends.platform.text import one_line

_HOST_SPANS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_COLOURS = re.compile(r"\x1b\[[0-9;:]*[A-Za-z]")
_NOT_SPEECH = ("<local-command-", "<bash-stdout>", "<bash-stderr>", "[Request interrupted by user")
_SUMMARY_OPENING = "This session is being continued from a previous conversation"
_TOOL_DETAILS = ("description", "file_path", "query", "prompt", "command")
_TOOL_TEXT = Speaker("tool", 80, one_line=True)
_WRITER = "ava-diary"


class Reach(NamedTuple):
    """How far the talk goes. Asking for the diary, and hearing where it went, is not talk."""

    first: str  # the timestamp of the first kept record, which a fork shares with its parent
    talk: str  # that of the last record of talk
    uuid: str  # that record's
    since: tuple[str, ...]  # those of the kept records from there on


class Conversation(NamedTuple):
    name: str
    cwd: str
    last: str
    reach: Reach
    excerpt: Excerpt


def _between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _cleaned(text: str) -> str:
    for tag in _HOST_SPANS if "<" in text else ():
        before, *spans = text.split(f"<{tag}>")
        parts = (span.partition(f"</{tag}>") for span in spans)
        text = before + "".join(after if closed else f"<{tag}>{inside}" for inside, closed, after in parts)
    return (_COLOURS.sub("", text) if "\x1b" in text else text).strip()


def _command(text: str) -> str:
    """A slash command or a shell line as he typed it; empty for anything else."""
    if text.startswith("<command-") and (name := _between(text, "command-name")):
        return f"{name} {_between(text, 'command-args')}".strip()
    if text.startswith("<bash-input>"):
        return f"! {_between(text, 'bash-input')}"
    return text if re.match(rf"/(?:[\w-]+:)?{_WRITER}\b", text) else ""


def _origin(holder: Record) -> object:
    origin = holder.get("origin")
    return origin.get("kind") if type(origin) is dict else None


class _Reader:
    def __init__(self) -> None:
        self.excerpt = Excerpt()
        self.custom_title = self.ai_title = self.cwd = self.first = ""
        self.talk: tuple[object, object] | None = None
        self.since: deque[str] = deque(maxlen=50)
        self._about_the_diary = False
        self._questions: set[str] = set()
        self._queued: list[str] = []  # typed mid-work, with no reply yet

    def _keep(self, record: Record, speaker: Speaker, text: str, talk: bool = False) -> None:
        stamp = record.get("timestamp")
        self.excerpt.add(stamp, speaker, text)
        if talk:
            self.talk = (stamp, record.get("uuid"))
            self.since.clear()
        if type(stamp) is str:
            self.since.append(stamp)
            if not self.first and clock.parse(stamp) is not None:
                self.first, self.cwd = stamp, str(record.get("cwd") or "")

    def _he_says(self, record: Record, speaker: Speaker, text: str) -> None:
        # A command becomes talk only when it is answered, which `/exit` never is.
        command = _command(text) if text[:1] in "</" else ""
        self._about_the_diary = _WRITER in command[:100]
        self._keep(record, speaker, command or text, not command)

    def _notified(self, record: Record, text: str) -> None:
        if "<task-notification>" in text:
            summary = text.partition("<summary>")[2].partition("</summary>")[0].strip()
            text = f"{summary}\n{_between(text, 'result')}".strip()
        if text:
            self._keep(record, excerpt.NOTIFICATION, text)

    def user(self, record: Record) -> None:
        said = transcripts.content(record)
        if self._questions:
            self._answers(record, said)
        text = transcripts.text_of(said)
        if not text or record.get("isCompactSummary") or record.get("isVisibleInTranscriptOnly"):
            return
        text, origin = _cleaned(text), _origin(record)
        if not text or text.startswith(_NOT_SPEECH) or (not origin and text.startswith(_SUMMARY_OPENING)):
            return
        if origin != "human" and (origin or "<task-notification>" in text):
            self._notified(record, text)
        elif text in self._queued:  # the same message, now delivered as a turn
            self._queued.remove(text)
        else:
            self._he_says(record, excerpt.PERSON, text)

    def _answers(self, record: Record, said: object) -> None:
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
                self._keep(record, excerpt.ASSISTANT, question)
                self._he_says(record, excerpt.ANSWER, str(answer))

    def attachment(self, record: Record) -> None:
        attached = record.get("attachment")
        if type(attached) is not dict or attached.get("type") != "queued_command":
            return
        text = _cleaned(transcripts.text_of(attached.get("prompt")))
        if (_origin(attached) or _origin(record)) != "human":
            self._notified(record, text)
        elif text:
            self._queued = [*self._queued[-20:], text]
            self._he_says(record, excerpt.MID_WORK, text)

    def assistant(self, record: Record) -> None:
        if record.get("isApiErrorMessage"):
            return
        for block in transcripts.blocks(transcripts.content(record)):
            kind = block.get("type")
            if kind == "text" and (text := str(block.get("text") or "").strip()):
                speaker = excerpt.AVA if transcripts.has_label(text) else excerpt.ASSISTANT
                self._keep(record, speaker, text, not self._about_the_diary)
                self._queued.clear()
            elif kind == "tool_use":
                self._tool(record, block)

    def _tool(self, record: Record, block: Record) -> None:
        name, given = block.get("name"), block.get("input")
        given = given if type(given) is dict else {}
        if name == "AskUserQuestion":
            self._questions.add(str(block.get("id")))
        elif _WRITER in str(given.get("command") or given.get("skill"))[:500]:
            self._about_the_diary = True
        for detail in _TOOL_DETAILS:
            if value := given.get(detail):
                speaker = _TOOL_TEXT if detail in ("prompt", "command") else excerpt.TOOL
                self._keep(record, speaker, f"{name} {value}")
                return
        self._keep(record, excerpt.TOOL, str(name))


def read(path: str) -> Conversation | None:
    """None if nobody talked."""
    reader = _Reader()
    kinds = {"user": reader.user, "assistant": reader.assistant, "attachment": reader.attachment}
    for record in transcripts.records(path):
        kind = str(record.get("type"))
        if kind in kinds:
            if not (record.get("isSidechain") or record.get("isMeta")):
                kinds[kind](record)
        elif kind == "custom-title":
            reader.custom_title = str(record.get("customTitle") or "")
        elif kind == "ai-title":
            reader.ai_title = reader.ai_title or str(record.get("aiTitle") or "")
    if reader.talk is None:
        return None
    since = tuple(stamp for stamp in reader.since if clock.parse(stamp) is not None)
    talk, uuid = (str(value or "") for value in reader.talk)
    name = one_line(redact(reader.custom_title or reader.ai_title), 100)
    reach = Reach(reader.first, talk, uuid, since)
    return Conversation(name, reader.cwd, since[-1] if since else "", reach, reader.excerpt)
