"""What the model is sent for a session, and the copy of it that is kept for the user to see."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.diary import ava_card, entries, excerpt, settings
from miadi_tui.backends.diary.entries import Entry
from miadi_tui.backends.diary.talk import Conversation
from miadi_tui.backends.platform import clock, files, places
from miadi_tui.backends.platform.redact import redact_strictly
from miadi_tui.backends.platform.store import Document
from miadi_tui.backends.platform.text import one_line, storable

KEPT_COPIES = 200
_LONGEST_PREVIOUS = 60_000
_MENTION = re.compile(r"(?<![\w\\])@")


class ModelRequest(NamedTuple):
    model: str
    system: str
    prompt: str


def _local(stamp: str) -> str:
    return "unknown" if (when := clock.parse(stamp)) is None else clock.local(when)


def _earlier(previous: Entry) -> Sequence[str]:
    name = one_line(redact_strictly(previous.file))
    return (
        f"THE EARLIER ENTRY, {name}, which goes up to {_local(previous.last)}",
        "  " + excerpt.indented(excerpt.cut(previous.text(), _LONGEST_PREVIOUS)),
        "",
    )


def build(cwd: str, talk: Conversation, previous: Entry | None) -> ModelRequest:
    zone = time.strftime("%Z (UTC%z)", time.localtime(clock.parse(talk.last)))
    lines = (
        f"Name: {talk.name or 'none'}",
        f"Directory: {one_line(redact_strictly(cwd))}",
        f"Time span: {_local(talk.reach.first)} to {_local(talk.last)}",
        f"Local time zone, used throughout: {zone}",
        "",
        *(_earlier(previous) if previous else ()),
        "THE SESSION",
        talk.excerpt.text(ava_card.person().upper()),
        "",
        "END OF THE SESSION. Write the entry now, in one <diary> block.\n",
    )
    # A second guard, beside the variable: Claude Code attaches the file that an `@path` names.
    prompt = storable(_MENTION.sub(r"\\@", "\n".join(lines)))
    return ModelRequest(settings.MODEL(), ava_card.diary_prompt(), prompt)


def key(session: str, last: str) -> str:
    return entries.key(f"{session} {last}")


def _copy(name: str) -> Document:
    return Document(places.state("diary", "sent", f"{name}.json"))


def keep(name: str, request: ModelRequest) -> None:
    _copy(name).write(request._asdict())
    folder = os.path.dirname(_copy(name).path)
    copies = sorted((os.path.join(folder, file) for file in os.listdir(folder)), key=transcripts.recency)
    for path in copies[:-KEPT_COPIES]:
        with suppress(OSError):
            files.remove(path)


def kept(name: str) -> ModelRequest | None:
    content = _copy(name).read()
    return ModelRequest(*(str(content.get(field, "")) for field in ModelRequest._fields)) if content else None
