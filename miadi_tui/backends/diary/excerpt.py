"""The opening and the end of a conversation as bounded, redacted text.

Items are kept raw as they stream past, and only those that end up in the excerpt are redacted.
"""

import time
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.redact import redact_strictly

HEAD, TAIL = 40_000, 120_000
_SPARE = 4096  # read past a cap, so that a secret which lies across it is seen whole
_OVERHEAD = 20  # about what a time and a speaker add


class Speaker(NamedTuple):
    tag: str  # `{person}` stands for the user's name
    cap: int
    one_line: bool = False


PERSON = Speaker("{person}", 6000)
MID_WORK = Speaker("{person} (typed while work was under way)", 6000)
ANSWER = Speaker("{person} (answering the question above)", 6000)
NOTIFICATION = Speaker("NOTIFICATION (from the system, not from {person})", 14_000)
AVA, ASSISTANT = Speaker("AVA", 8000), Speaker("ASSISTANT", 8000)
TOOL = Speaker("tool", 120, one_line=True)

# Time, speaker, the start of the text, its whole length, and what it is expected to take up.
_Item = tuple[object, Speaker, str, int, int]


def local_time(stamp: object) -> str:
    when = clock.parse(stamp)
    return "--" if when is None else time.strftime("%m-%d %H:%M", time.localtime(when))


def cut(text: str, cap: int, length: int = 0) -> str:
    """Redact, then cut. `length` is that of the whole text, when `text` is only its start."""
    whole = redact_strictly(text)
    unread = max(0, length - len(text))
    shown = max(0, min(cap, len(whole) - _SPARE // 2) if unread else cap)
    missing = max(0, len(whole) - shown) + unread
    return f"{whole[:shown]} [… {missing:,} more characters]" if missing else whole


def indented(text: str) -> str:
    """No line of outside text starts in the first column, where it could pass for a speaker."""
    return "\n  ".join(text.splitlines())


def _line(item: _Item, person: str) -> str:
    stamp, speaker, text, length, _ = item
    shown = cut(text, speaker.cap, length)
    shown = " ".join(shown.split()) if speaker.one_line else indented(shown)
    return f"[{local_time(stamp)}] {speaker.tag.replace('{person}', person)}: {shown}"


def _lines(items: Iterable[_Item], person: str, most: int) -> list[str]:
    """Lines until they take up more than `most` characters."""
    lines: list[str] = []
    for item in items:
        lines.append(_line(item, person))
        if (most := most - len(lines[-1]) - 1) < 0:
            break
    return lines


class Excerpt:
    def __init__(self) -> None:
        self.count = 0
        self._head: list[_Item] = []
        self._tail: deque[_Item] = deque()
        self._head_size = self._tail_size = self._dropped = 0

    def add(self, stamp: object, speaker: Speaker, text: str) -> None:
        length, cap = len(text), speaker.cap
        size = (length if length < cap else cap) + _OVERHEAD
        item = (stamp, speaker, text if length < cap else text[: cap + _SPARE], length, size)
        self.count += 1
        if self._head_size < 2 * HEAD:  # twice what is needed, since redaction shortens items
            self._head.append(item)
            self._head_size += size
            return
        self._tail.append(item)
        self._tail_size += size
        while self._tail_size - self._dropped > 2 * TAIL:
            self._dropped += self._tail.popleft()[4]

    def text(self, person: str) -> str:
        kept = [*self._head, *self._tail]
        closing = _lines(reversed(kept), person, HEAD + TAIL)[::-1]
        end = "\n".join(closing)
        if len(closing) == self.count and len(end) <= HEAD + TAIL:
            return end
        opening = "\n".join(_lines(self._head, person, HEAD))[:HEAD]
        unread = sum(item[4] for item in kept[: len(kept) - len(closing)]) + self._dropped
        missing = max(1, unread + len(end) - len(opening) - TAIL)
        # The cut falls inside an item, whose rest must not pass for a speaker's line either.
        return f"{opening}\n[… about {missing:,} characters are missing here …]\n  {end[-TAIL:]}"
