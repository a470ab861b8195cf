"""Key events as the names that people write, and as one line of typed text."""

import re
import selectors
import time
from collections.abc import Iterable
from itertools import groupby
from types import SimpleNamespace
from typing import cast

from textual import events
from textual._xterm_parser import XTermParser
from textual.drivers import linux_driver
from textual.keys import Keys
from textual.message import Message

Input = events.Key | events.Paste
NAMED_KEYS = frozenset(key.value for key in Keys)
END = 10**9  # a move that reaches either end
ALERT_SECONDS, RESTING_WAIT = 3, 1.0


def key_name(event: Input) -> str:
    """`j`, `G`, `?`, `space`, `ctrl+p`. A paste has no name, so it never acts as a key."""
    if isinstance(event, events.Paste):
        return ""
    plain = event.is_printable and event.key != "space"
    return event.character if plain and event.character else event.key


def typed_into(line: str, event: Input) -> str | None:
    """`line` after this event, or None if the event is not an edit."""
    if isinstance(event, events.Paste):
        return line + " ".join(event.text.split())[:200]
    if event.key == "backspace":
        return line[:-1]
    if event.key == "ctrl+w":
        return re.sub(r"\S*\s*$", "", line)
    if event.key == "ctrl+u":
        return ""
    return line + event.character if event.is_printable and event.character else None


class Burst(events.Event):
    """The keys that one read from the terminal held."""

    def __init__(self, inputs: list[Input]) -> None:
        super().__init__()
        self.inputs = inputs


class _Parser(XTermParser):
    def feed(self, data: str) -> Iterable[Message]:
        for is_input, run in groupby(super().feed(data), lambda message: isinstance(message, Input)):
            messages = list(run)
            yield from [Burst(cast(list[Input], messages))] if is_input else messages

    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[events.Key]:
        if len(sequence) == 2 and sequence[0] == "\x1b" and sequence[1] not in "[O\x7f":
            yield events.Key("escape", None)
            sequence = sequence[1]
        yield from super()._sequence_to_key_events(sequence, alt)


def parse_our_way() -> None:
    """Deliver keys that came together as a `Burst`, and Escape with a key close behind as two keys.

    By default tmux joins those for half a second, and Textual would take the pair for an alt+key.
    It has no setting for this.
    """
    vars(linux_driver)["XTermParser"] = _Parser


class _Selector(selectors.SelectSelector):
    def __init__(self) -> None:
        super().__init__()
        self._last_input = time.monotonic()

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        resting = time.monotonic() - self._last_input > ALERT_SECONDS
        if ready := super().select(RESTING_WAIT if resting else timeout):
            self._last_input = time.monotonic()
        return ready


def rest_between_keys() -> None:
    """Textual wakes ten times a second to see if Escape stands alone or input should stop.

    Both matter only just after a key, and the wakes are a fifth of the idle cost. Keys stay prompt.
    """
    vars(linux_driver)["selectors"] = SimpleNamespace(**vars(selectors) | {"SelectSelector": _Selector})
