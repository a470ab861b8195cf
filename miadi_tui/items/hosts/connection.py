"""One connection to another host: what it lists, and the calls under way. It is never reused once cut."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from queue import SimpleQueue
from typing import NamedTuple

from miadi_tui.backends.hosts import ssh
from miadi_tui.backends.platform import fields
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.items.wire import codec
from miadi_tui.items.wire.lines import LineReader
from miadi_tui.items.wire.messages import (
    MOST_CARDS,
    VERSION,
    Answer,
    Ask,
    Card,
    Cards,
    Ended,
    Found,
    Hello,
    Listed,
    Ping,
    Pong,
    Said,
    Shown,
    Wanted,
    Watch,
)

SCREENS = ("now", "terminals")
GREETING_SECONDS, QUIET_SECONDS, PONG_SECONDS = 30, 10, 8
MOST_BANNER_LINES, MOST_UNREAD = 1000, 200
Reply = Shown | Said | Ask | Ended | Found


class FarScreen(NamedTuple):
    listed: Listed
    cards: tuple[Card, ...]


class Call(NamedTuple):
    number: int
    replies: SimpleQueue[Reply | None]  # None once the connection is cut


class Connection:
    def __init__(self, host: str, incoming: int, outgoing: int, changed: Callable[[], object]) -> None:
        """It closes `outgoing` when it ends."""
        self.host, self._lines, self._changed = host, LineReader(incoming), changed
        self.hello = Hello(0, "", "", 0)
        self.behind = 0.0  # seconds by which its clock trails ours
        self.screens: dict[str, FarScreen] = {}
        self.cut = False
        self._cards: dict[str, dict[str, Card]] = {screen: {} for screen in SCREENS}
        self._calls: dict[int, Call] = {}
        self._numbers = count(1)
        self._unsent: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._write, args=(outgoing,), daemon=True).start()

    @property
    def loaded(self) -> bool:
        return all(name in self.screens and self.screens[name].listed.loaded for name in SCREENS)

    def send(self, message: Wanted) -> None:
        """It never waits, even for a host that has stopped reading."""
        if not self.cut:
            self._unsent.put(codec.line(message))

    def _write(self, outgoing: int) -> None:
        with suppress(OSError):
            while unsent := memoryview(self._unsent.get()):
                while unsent:
                    unsent = unsent[os.write(outgoing, unsent) :]
        os.close(outgoing)

    def begin(self) -> Call:
        call = Call(next(self._numbers), SimpleQueue())
        self._calls[call.number] = call
        if self.cut:
            call.replies.put(None)
        return call

    def forget(self, call: Call) -> None:
        """A question that it has asked, or still asks, is cancelled."""
        self._calls.pop(call.number, None)
        while not call.replies.empty():
            self._decline(call.replies.get())

    @contextmanager
    def calling(self) -> Iterator[Call]:
        try:
            yield (call := self.begin())
        finally:
            self.forget(call)

    def _decline(self, reply: Reply | None) -> None:
        if isinstance(reply, Ask) and self._unsent.qsize() < MOST_UNREAD:
            self.send(Answer(self.hello.session, reply.call, reply.step, False))

    def run(self) -> None:
        """Until the other side closes. A `Problem` says why we gave up on it."""
        try:
            for screen in SCREENS:
                self.send(Watch(screen))
            self._greet()
            pinged = time.monotonic()
            while True:
                if (line := self._lines.next(pinged + QUIET_SECONDS - time.monotonic())) is not None:
                    self._take(line)
                if time.monotonic() >= pinged + QUIET_SECONDS:
                    pinged = time.monotonic()
                    self.send(Ping())
                    if (line := self._lines.next(PONG_SECONDS)) is None:
                        raise self._silent("it has stopped answering")
                    self._take(line)
        except (EOFError, OSError):
            return
        except codec.Malformed as malformed:
            raise ssh.LoginRefused(malformed.cause, ssh.other_version(self.host).fix) from None
        finally:
            self.cut = True
            self._unsent.put(b"")
            for call in list(self._calls.values()):
                call.replies.put(None)

    def _silent(self, cause: str) -> Problem:
        return Problem(cause, f"See whether `ssh {self.host}` works.")

    def _greet(self) -> None:
        """What comes before its greeting is from a login script."""
        deadline = time.monotonic() + GREETING_SECONDS
        for _ in range(MOST_BANNER_LINES):
            if (line := self._lines.next(deadline - time.monotonic())) is None:
                raise self._silent(f"it gave no answer in {GREETING_SECONDS} s")
            if (said := fields.parse(line)).get("type") == "Hello":
                if said.get("version") != VERSION or not isinstance(hello := codec.told(line), Hello):
                    raise ssh.other_version(self.host)
                self.hello, self.behind = hello, time.time() - hello.now
                return
        raise ssh.LoginRefused(
            "its login script prints without end", "Have it print only in interactive shells."
        )

    def _take(self, line: bytes) -> None:
        match message := codec.told(line):
            case Cards(screen, cards) if screen in SCREENS:
                self._cards[screen].update((card.id, card) for card in cards)
                if len(self._cards[screen]) > 2 * MOST_CARDS:
                    raise codec.Malformed("it lists too much")
            case Listed(screen, order) if screen in SCREENS:
                held = self._cards[screen]
                if order is not None:
                    held = {name: held[name] for name in order[:MOST_CARDS] if name in held}
                self._cards[screen] = held
                self.screens = {**self.screens, screen: FarScreen(message, tuple(held.values()))}
                self._changed()
            case Shown() | Said() | Ask() | Ended() | Found():
                if (call := self._calls.get(message.call)) is None:
                    self._decline(message)
                elif call.replies.qsize() < MOST_UNREAD:
                    call.replies.put(message)
                elif not isinstance(message, Said):
                    raise codec.Malformed("it answers what was not asked")
            case Pong():
                pass
            case _:
                raise codec.Malformed("a message is out of place")
