"""The console as an action sees it. Actions run on their own threads, so every call here may block."""

from __future__ import annotations

import asyncio
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from miadi_tui.backends.platform import drafts, editor, tmux
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.source import Item, S, Source
from miadi_tui.items.actions import SEND
from miadi_tui.items.preview import Block, Preview
from miadi_tui.screens import key_intent
from miadi_tui.widgets.item_list import Row
from miadi_tui.widgets.latest import Latest

if TYPE_CHECKING:
    from miadi_tui.screens.board import Board
    from miadi_tui.widgets.dialogs import Dialog

T = TypeVar("T")
AnySource = TypeVar("AnySource", bound=Source[Any])


class Cancelled(Exception):
    """The person closed a dialog; the action ends there, quietly."""


class Undo(NamedTuple):
    screen: str
    run: Callable[[], str]


@dataclass(eq=False)
class Press:
    """An action under way."""

    stroke: key_intent.Stroke  # the key that began it, or that answered its latest dialog
    items: list[Item]
    selected: bool  # whether `items` is a selection
    undos: list[Undo] = field(default_factory=list)


class Ui:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.dialog: Dialog | None = None
        self.asker: Press | None = None  # whose dialog it is
        self.holder: Press | None = None  # the action that later keys wait for
        self.ready = asyncio.Event()  # set while there is none
        self.ready.set()
        self.gate = key_intent.Gate()
        self.undos: list[list[Undo]] = []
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

    def source(self, source: type[AnySource]) -> AnySource:
        for feed in list(self.board.feeds.running.values()):
            if isinstance(feed.source, source):
                return feed.source
        raise Problem("the console is still starting", "Try again in a moment.")

    def snapshot(self, source: type[Source[S]]) -> S | None:
        """The latest of any system; None while it is loading or not in use."""
        feeds = list(self.board.feeds.running.values())
        return next((feed.reading.snapshot for feed in feeds if isinstance(feed.source, source)), None)

    def working(self, words: str) -> None:
        """Say what is under way, and give the keys back to the person meanwhile."""
        self.board.soon(self.board.say, words, "dim")
        self.board.soon(self.release_keys, getattr(self.local, "press", None))

    def undoable(self, screen: str, undo: Callable[[], str]) -> None:
        """What `u` will do next; `undo` returns its message."""
        self.local.press.undos.append(Undo(screen, undo))

    @property
    def items(self) -> list[Item]:
        """What was selected, or else under the cursor, when the key was pressed."""
        press: Press = self.local.press
        return press.items

    @property
    def has_selection(self) -> bool:
        press: Press = self.local.press
        return press.selected

    def require_deliberate(self, item: Item) -> None:
        """Refuse a key that came before `item` could be read, or amid others, as in a typed sentence."""
        pressed = self.local.press.stroke.time
        if key_intent.unread(pressed, self.call(lambda: self.board.reader.shown_since(item.id))):
            raise Problem(
                "That came too soon after the request reached the screen", "Read it, and press again."
            )
        time.sleep(2 * key_intent.TOGETHER_SECONDS)
        if not self.call(lambda: self.gate.alone(pressed)):
            raise Problem("That key came amid others, as in a paste", "Press it by itself.")

    def leave(self, *, risky: bool) -> None:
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

    def go(self, screen: str, *, at: str | None = None, query: str | None = None) -> bool:
        """Open a screen, on an item or a filter. False if it does not list the item."""
        self.call(lambda: self.board.open(screen, at, query))
        asyncio.run_coroutine_threadsafe(
            self.board.settled.wait(), self.call(asyncio.get_running_loop)
        ).result()
        return at is None or at in self.board.items.listed.positions

    def page(self, title: str, blocks: Sequence[Block]) -> None:
        from miadi_tui.widgets.dialogs import Page

        self._ask(lambda: Page(Preview(title, blocks)), cancellable=False)

    def confirm(
        self, question: str, blocks: Sequence[Block], verb: str, *, read: bool = False, whole: bool = False
    ) -> None:
        """Returns on a yes; a no ends the action. No key typed before the question answers it.

        With `read`, a yes counts only after time to read, and with `whole` only once the end is in sight.
        """
        from miadi_tui.widgets.dialogs import Page

        self._ask(
            lambda: Page(Preview(question, blocks), verb, whole),
            guard=key_intent.READING_SECONDS if read else 0,
        )

    def choose(self, title: str, options: Sequence[tuple[Row, T]]) -> T:
        from miadi_tui.widgets.dialogs import Choice, Chooser, narrowing

        find = narrowing([Choice(str(number), *option) for number, option in enumerate(options)])
        chosen: T = self._ask(lambda: Chooser(title, find)).value
        return chosen

    def find(
        self,
        title: str,
        find: Callable[[str], Sequence[tuple[Row, T]]],
        empty: str,
        *,
        updating: Callable[[], bool],
    ) -> T:
        """Like `choose`, with options looked up as the person types, and again while `updating`."""
        from miadi_tui.widgets.dialogs import Choice, Chooser

        def choices(query: str) -> list[Choice]:
            return [Choice(str(number), *option) for number, option in enumerate(find(query))]

        chosen: T = self._ask(lambda: Chooser(title, choices, empty, updating)).value
        return chosen

    @contextmanager
    def compose(self, about: str, title: str, *, optional: bool = False) -> Iterator[str]:
        """`with ui.compose(…) as text:` send it. An error, or a no to `confirm`, keeps the draft."""
        from miadi_tui.widgets.composer import Composer

        def keep(text: str) -> None:
            try:
                drafts.keep(about, text)
            except OSError as error:
                self.board.soon(self.board.say, f"{explain(error)} {kept()}", "bad")

        def kept() -> str:
            return "Your draft is kept" + (
                "." if drafts.on_disk(about) else " only until the console closes."
            )

        def changed(text: str) -> None:
            self.draft_writer.submit(lambda: keep(text))

        self.draft_writer.finish()
        draft = drafts.read(about)
        text: str = self._ask(
            lambda: Composer(title, draft, changed, SEND.keys or SEND.default_keys, optional)
        )
        self.draft_writer.finish()
        try:
            yield text.strip()
        except Cancelled:
            self.board.soon(self.board.say, f"Not sent. {kept()}" if text.strip() else "", "warn")
            raise
        except (Problem, OSError) as error:
            raise Problem(explain(error), kept() if text.strip() else "") from error
        drafts.keep(about, "")

    def hand_over(self, command: Sequence[str]) -> None:
        """Give the terminal to another program until it ends."""

        def run() -> int | OSError:
            interrupt = signal.signal(signal.SIGINT, lambda *_: None)  # ctrl+c is meant for that program
            with self.board.app.suspend():
                try:
                    return subprocess.run(command).returncode
                except OSError as error:  # raised inside `suspend`, it would leave the console suspended
                    return error
                finally:
                    signal.signal(signal.SIGINT, interrupt)

        if outcome := self.call(run):
            raise outcome if isinstance(outcome, OSError) else Problem(f"{command[0]} exited {outcome}")

    def edit(self, path: str) -> None:
        self.hand_over(editor.command(path))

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
