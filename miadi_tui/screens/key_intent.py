"""Which keys count: those that the user meant for what is on screen.

Nothing here reads a clock or a screen. Keys are names, and times are passed in.
"""

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from miadi_tui.items.actions import Role

READING_SECONDS = 0.5  # to take in something new
REACTION_SECONDS = 0.25  # a key this soon after a change was already on its way
PAUSE_SECONDS, WRITING_PAUSE_SECONDS = 0.7, 1.5  # the silence that ends a run of keys, or a sentence
TOGETHER_SECONDS = 0.015
WORD_SECONDS = 0.3  # between the letters of a word
WAYS_OUT = ("escape", "ctrl+c")


LOOKING = (Role.DOWN, Role.MOVE, Role.SCREEN, Role.EXPLAIN)
# What hands do and words do not: move and start to write, or move and act, perhaps again further down.
_BY_HAND = re.compile(r"[jmsc]*(w.*|e)?|[jmc]*a(j+a?)*")
_NOT_IN_TEXT = re.compile(r"up|down|left|right|home|end|page\w+|backspace|delete|f\d+|ctrl\+[^@ghjkl]")
_LOOK_AHEAD = 64


class Stroke(NamedTuple):
    """One key of a burst, which is what the terminal delivered at once: a paste, or keys on a slow link."""

    burst: Sequence[str]
    at: int
    time: float
    could_be_text: bool

    @property
    def key(self) -> str:
        return self.burst[self.at]


def strokes(burst: Sequence[str], time: float) -> list[Stroke]:
    marked = "" in burst  # a paste that the terminal marked has no name, and what is beside it was typed
    could_be_text = len(burst) > 1 and not marked and not any(map(_NOT_IN_TEXT.fullmatch, burst))
    return [Stroke(burst, at, time, could_be_text) for at in range(len(burst))]


def pasted_at_list(stroke: Stroke, role: Callable[[str], Role]) -> bool:
    """Whether the rest of the burst reads as words rather than as commands."""
    rest = stroke.burst[stroke.at : stroke.at + _LOOK_AHEAD]
    return stroke.could_be_text and not _BY_HAND.fullmatch("".join(map(role, rest)))


def pasted_at_page(stroke: Stroke, role: Callable[[str], Role]) -> bool:
    return pasted_at_list(stroke, role) or (stroke.could_be_text and role(stroke.key) is Role.WRITE)


def pasted_at_chooser(stroke: Stroke, opened_at: Stroke, numbered: bool = False) -> bool:
    """Text narrows a chooser, but a line break in it does not choose, nor a digit where digits do."""
    choosing = {"enter", *("123456789" if numbered else "")}
    if stroke.key not in choosing or not stroke.could_be_text:
        return False
    same_burst = opened_at.burst is stroke.burst
    since_opened = stroke.burst[opened_at.at + 1 :] if same_burst else stroke.burst
    by_hand = choosing | ({"j", "k", "space"} if numbered else set())
    return not by_hand.issuperset(since_opened) and (same_burst or stroke.at + 1 < len(stroke.burst))


@dataclass
class _Hold:
    since: float  # keys from before this were typed blind
    reacted: float
    until: float
    pause: float
    again: str | None  # the key that counts if pressed once more; None until one is dropped
    writing: bool = False


class Gate:
    """Drops the run of keys that was meant for something that did not happen."""

    def __init__(self) -> None:
        self._hold: _Hold | None = None
        self._strokes: deque[Stroke] = deque(maxlen=1000)

    def arrived(self, stroke: Stroke) -> None:
        self._strokes.append(stroke)

    def refused(self, key: str, now: float, *, writing: bool = False) -> None:
        """`key` did not do what was expected. With `writing`, a sentence is likely to follow it."""
        pause = WRITING_PAUSE_SECONDS if writing else PAUSE_SECONDS
        self._hold = _Hold(now, now, now + pause, pause, key, writing)

    def surprised(self, now: float, seconds: float) -> None:
        """A dialog opened that no earlier key may answer, nor one in its first `seconds`."""
        self._hold = _Hold(now, now + seconds, now + seconds, PAUSE_SECONDS, None)

    def lift(self) -> None:
        self._hold = None

    def admits(self, stroke: Stroke, role: Callable[[str], Role]) -> bool:
        hold, key, time = self._hold, stroke.key, stroke.time
        if hold is None:
            return True
        if time >= hold.since and stroke.at == 0:
            insisted = key == hold.again and time >= hold.reacted and len(stroke.burst) == 1
            if time >= hold.until or key in WAYS_OUT or insisted:
                self._hold = None
                return True
        if time >= hold.since and not hold.writing:
            around = stroke.burst[max(0, stroke.at - _LOOK_AHEAD) : stroke.at + _LOOK_AHEAD]
            if all(role(each) in LOOKING for each in around):
                return True
        hold.until = max(hold.until, time + hold.pause)
        hold.again = key if hold.again in (None, key) else ""
        return False

    def alone(self, time: float) -> bool:
        """Whether the key of that time had no other just before it, or with it."""
        return sum(-REACTION_SECONDS < other.time - time < TOGETHER_SECONDS for other in self._strokes) <= 1

    def in_word(self, stroke: Stroke, role: Callable[[str], Role]) -> bool:
        """Whether a letter was typed as part of a sentence. It is known `WORD_SECONDS` after it."""
        near = [each for each in self._strokes if abs(each.time - stroke.time) < WORD_SECONDS]
        at = next((at for at, each in enumerate(near) if each is stroke), None)
        if at is None or len(stroke.key) > 1:
            return False
        before, after = [each.key for each in near[:at][-1:]], [each.key for each in near[at + 1 :][:1]]
        return after == ["space"] or any(
            len(key) == 1 and key != stroke.key and role(key) not in LOOKING for key in before + after
        )

    def wait_before_leaving(self, pressed: float, now: float, *, risky: bool) -> float:
        """Seconds until a jump is safe: once it is made, keys reach the other pane and cannot be dropped."""
        last = max(self._strokes[-1].time if self._strokes else pressed, pressed)
        quiet = PAUSE_SECONDS if last > pressed else READING_SECONDS if risky else 0
        return max(0, last + quiet - now)


def unread(pressed: float, shown: float | None) -> bool:
    """Whether a key came before the user could have read what was shown at that time."""
    return shown is None or pressed < shown + READING_SECONDS
