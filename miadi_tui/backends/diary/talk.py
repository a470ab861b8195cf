"""A conversation as the diary needs it: an excerpt, and how far the talk goes."""

import re
from collections import deque
from typing import NamedTuple

from miadi_tui.backends.agents.claude import conversation
from miadi_tui.backends.agents.kind import Role, Said
from miadi_tui.backends.diary import excerpt
from miadi_tui.backends.diary.ava_label import has_label, she_has_spoken
from miadi_tui.backends.diary.excerpt import Excerpt, Speaker
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.redact import redact_strictly
from miadi_tui.backends.platform.text import one_line

_WRITER = "ava-diary"
_ASKS_FOR_IT = re.compile(rf"/(?:[\w-]+:)?{_WRITER}\b")
_SPEAKERS: dict[Role, Speaker] = {
    "person": excerpt.PERSON,
    "mid_work": excerpt.MID_WORK,
    "answer": excerpt.ANSWER,
    "agent": excerpt.ASSISTANT,
    "question": excerpt.ASSISTANT,
    "tool": excerpt.TOOL,
    "tool_input": Speaker("tool", 80, one_line=True),
    "notification": excerpt.NOTIFICATION,
}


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


def her_words_stand(transcript: str) -> bool:
    """Whether she spoke in a turn that was not rewound. The quick look spares most transcripts a reading."""
    spoken = conversation.read(transcript)
    return she_has_spoken(transcript) and any(
        said.role == "agent" and has_label(said.text) for said in spoken
    )


def condense(transcript: str) -> Conversation | None:
    """None if nobody talked."""
    kept, since, about_the_diary = Excerpt(), deque[str](maxlen=50), False
    title = auto_title = first = cwd = ""
    latest: Said | None = None
    for said in conversation.read(transcript):
        role, text = said.role, said.text
        if role == "title":
            title = text
            continue
        if role == "auto_title":
            auto_title = auto_title or text
            continue
        if role not in _SPEAKERS:
            continue
        speaker, talk = _SPEAKERS[role], False
        if role == "agent":
            speaker, talk = excerpt.AVA if has_label(text) else speaker, not about_the_diary
        elif role in ("person", "mid_work", "answer"):
            # A command becomes talk only when it is answered, which `/exit` never is.
            command = said.command or (text if _ASKS_FOR_IT.match(text) else "")
            talk, about_the_diary = not command, _WRITER in command[:100]
        elif _WRITER in said.command[:500]:
            about_the_diary = True
        kept.add(said.at, speaker, text)
        if talk:
            latest = said
            since.clear()
        if said.at:
            since.append(said.at)
            if not first and clock.parse(said.at) is not None:
                first, cwd = said.at, said.cwd
    if latest is None:
        return None
    stamps = tuple(stamp for stamp in since if clock.parse(stamp) is not None)
    name, reach = (
        one_line(redact_strictly(title or auto_title), 100),
        Reach(first, latest.at, latest.record_id, stamps),
    )
    return Conversation(name, cwd, stamps[-1] if stamps else "", reach, kept)
