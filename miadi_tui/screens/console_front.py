"""The console as a front end. Actions run on their own threads, so every call here may block."""

import asyncio
import os
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from miadi_tui.backends.platform import child, tmux, user_file
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import Item
from miadi_tui.items.actions import SEND
from miadi_tui.items.front_end import LACKING, Cancelled, FrontEnd
from miadi_tui.items.preview import Block, Preview
from miadi_tui.items.rows import Row, Tone
from miadi_tui.screens import key_intent
from miadi_tui.screens.board import Board
from miadi_tui.widgets.dialogs import Choice, Chooser, Dialog, Finder, Page, Picker, narrowing
from miadi_tui.widgets.latest import Latest
from miadi_tui.widgets.quoting_page import QuotingPage
from miadi_tui.widgets.reading_page import ReadingPage

T = TypeVar("T")


@dataclass(eq=False)
class Press:
    """An action under way."""

    stroke: key_intent.Stroke  # the key that began it, or that answered its latest dialog
    items: list[Item]
    selected: bool  # whether `items` is a selection


class ConsoleFront(FrontEnd):
    abilities = frozenset(LACKING)

    def __init__(self, board: Board) -> None:
        self.board = board
        self.dialog: Dialog | None = None
        self.asker: Press | None = None  # whose dialog it is
        self.holder: Press | None = None  # the action that later keys wait for
        self.ready = asyncio.Event()  # set while there is none
        self.ready.set()
        self.gate = key_intent.Gate()
        self.local = threading.local()
        self.draft_writer = Latest()
        self._one_dialog = asyncio.Lock()

    def hold_keys(self, press: Press) -> None:
        self.holder = press
        self.ready.clear()

    def release_keys(self, press: Press | None) -> None:
        if press is self.holder:
            self.holder = None
            self.ready.set()

    def say(self, words: str, tone: Tone) -> None:
        self.board.soon(self.board.say, words, tone)
        if tone == "dim":
            self.board.soon(self.release_keys, getattr(self.local, "press", None))

    def read_on(self) -> None:
        self.call(lambda: self.board.activate(self.board.preview))

    def has_read(self, item: Item) -> bool:
        """Refuse a key that came before `item` could be read, or amid others, as in a typed sentence."""
        pressed = self.local.press.stroke.time
        if key_intent.unread(pressed, self.call(lambda: self.board.preview.shown_since(item.id))):
            raise Problem(
                "That came too soon after the request reached the screen", "Read it, and press again."
            )
        time.sleep(2 * key_intent.TOGETHER_SECONDS)
        if not self.call(lambda: self.gate.alone(pressed)):
            raise Problem("That key came amid others, as in a paste", "Press it by itself.")
        return self.call(lambda: self.board.preview.seen_whole)

    def jump(self, pane: tmux.Pane, *, risky: bool) -> str | None:
        """A console in a popup then closes. One outside tmux attaches, and comes back on detach."""
        self._leave(risky=risky)
        if self.board.residence:
            if self.board.residence.jump(pane):
                self.call(self.board.park)
            return None
        if not tmux.inside():
            tmux.select(pane := tmux.fresh(pane))
            if complaint := self._hand_over(tmux.attach_command(pane), keep_errors=True).errors:
                raise Problem(f"tmux: {complaint.strip()}")
            return None
        tmux.jump(pane)
        if tmux.in_popup():
            self.call(self.board.app.exit)
        return None if pane.pane_id != os.environ.get("TMUX_PANE") else "That is this pane."

    def _leave(self, *, risky: bool) -> None:
        """Call before a jump. It drops the keys typed ahead; `risky` if one could answer a dialog there."""
        press = self.local.press

        def wait() -> float:
            return self.gate.wait_before_leaving(press.stroke.time, time.monotonic(), risky=risky)

        def drop_keys() -> None:
            self.gate.refused("", time.monotonic(), writing=True)
            self.release_keys(press)

        self.call(drop_keys)
        while seconds := self.call(wait):
            time.sleep(seconds)
        self.call(lambda: self.gate.surprised(time.monotonic(), 0))

    def go(self, screen: str, at: str) -> bool:
        self.call(lambda: self.board.open(screen, at))
        asyncio.run_coroutine_threadsafe(
            self.board.settled.wait(), self.call(asyncio.get_running_loop)
        ).result()
        return at in self.board.items.listed.positions

    def page(self, title: str, blocks: Sequence[Block]) -> None:
        self._ask(lambda: Page(Preview(title, blocks)), cancellable=False)

    def quote(self, title: str, blocks: Sequence[Block], quotable: Mapping[int, str]) -> int | None:
        at: int | None = self._ask(lambda: QuotingPage(Preview(title, blocks), quotable))[0]
        return at

    def confirm(self, question: str, blocks: Sequence[Block], verb: str, *, careful: bool) -> None:
        """No key typed before the question answers it."""
        guard = key_intent.READING_SECONDS if careful else 0
        self._ask(lambda: Page(Preview(question, blocks), verb, careful), guard=guard)

    def choose(self, title: str, rows: Sequence[Row]) -> int:
        find = narrowing([Choice(str(number), row, number) for number, row in enumerate(rows)])
        return int(self._ask(lambda: Chooser(title, find)).value)

    def pick(self, title: str, rows: Sequence[Row], *, several: bool) -> list[int]:
        return list(self._ask(lambda: Picker(title, rows, several)))

    def find(
        self,
        title: str,
        find: Callable[[str], Sequence[tuple[Row, T]]],
        empty: str,
        progress: Callable[[], str],
        verb: str,
    ) -> tuple[T, bool]:
        def choices(query: str) -> list[Choice]:
            # Named by what they show, so that the cursor stays on its hit while others arrive above it.
            found, seen = [], Counter[Row]()
            for row, value in find(query):
                seen[row] += 1
                found.append(Choice(f"{hash(row)} {seen[row]}", row, value))
            return found

        chosen, second = self._ask(lambda: Finder(title, choices, empty, progress, verb))
        return chosen.value, second

    def read(
        self, title: str, above: Sequence[Block], below: Sequence[Block], words: tuple[str, ...], verb: str
    ) -> bool:
        return bool(self._ask(lambda: ReadingPage(title, above, below, words, verb), cancellable=False))

    def compose(self, title: str, draft: str, keep: Callable[[str], None], *, optional: bool) -> str:
        from miadi_tui.widgets.composer import Composer  # Textual's editor would slow the launch

        def changed(text: str) -> None:
            self.draft_writer.submit(lambda: keep(text))

        try:
            return str(
                self._ask(lambda: Composer(title, draft, changed, SEND.keys or SEND.default_keys, optional))
            )
        finally:
            self.draft_writer.finish()

    def _hand_over(self, command: Sequence[str], *, keep_errors: bool = False) -> child.Ran:
        """Give the terminal to another program until it ends."""

        def run() -> child.Ran | OSError:
            interrupt = signal.signal(signal.SIGINT, lambda *_: None)  # ctrl+c is meant for that program
            with self.board.app.suspend():
                try:
                    return child.in_terminal(command, keep_errors=keep_errors)
                except OSError as error:  # raised inside `suspend`, it would leave the console suspended
                    return error
                finally:
                    signal.signal(signal.SIGINT, interrupt)

        if isinstance(outcome := self.call(run), OSError):
            raise outcome
        return outcome

    def edit(self, path: str) -> None:
        if code := self._hand_over(command := user_file.editor_command(path)).code:
            raise Problem(f"{command[0]} exited {code}")

    def copy(self, text: str) -> None:
        if tmux.inside():
            tmux.copy(text)
        else:
            self.call(lambda: self.board.app.copy_to_clipboard(text))

    def call(self, work: Callable[[], T]) -> T:
        """Run `work` on the UI thread, and wait for it."""
        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

        self.board.soon(run)
        return outcome.result()

    def _ask(self, make: Callable[[], Dialog], cancellable: bool = True, guard: float | None = None) -> Any:
        """With `guard`, keys count only from that many seconds after the dialog opens."""
        answer: Future[Any] = Future()
        press = self.local.press

        async def converse() -> None:
            async with self._one_dialog:
                self.board.say("")
                # Once the keys were given back, those on their way are meant for the list.
                late = press is not self.holder
                self.hold_keys(press)
                if late or guard is not None:
                    seconds = max(guard or 0, key_intent.REACTION_SECONDS if late else 0)
                    self.gate.surprised(time.monotonic(), seconds)
                self.dialog, self.asker = (dialog := make()), press
                await self.board.app.push_screen(dialog)
                self.release_keys(press)
                result = await dialog.answer
                await dialog.leave()
                self.dialog = None
                answer.set_result(result)

        self.call(lambda: self.board.run_worker(converse()))
        if answer.result() is None and cancellable:
            raise Cancelled
        return answer.result()
