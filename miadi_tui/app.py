"""The console: wires the board, the keys and the settings to a terminal."""

import asyncio
import gc
import os
import signal
import sys
import threading
import time

from textual import events
from textual.app import App
from textual.screen import Screen

from miadi_tui.backends.platform import drafts, published_counts
from miadi_tui.backends.platform.problem import Problem, on_mention
from miadi_tui.items import actions, systems
from miadi_tui.items.feeds import Feeds
from miadi_tui.items.kinds import view_of
from miadi_tui.items.viewer import Viewer
from miadi_tui.screens.board import Board
from miadi_tui.screens.keys import Keys
from miadi_tui.widgets import keyboard, tones

FIRST_PAINT_SECONDS, LOADING_SECONDS = 0.3, 20
LAST_ACTION_SECONDS, CLOSING_SECONDS = 10, 5


class Console(App[None], inherit_bindings=False):
    CSS_PATH = "screens/board.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, first: str) -> None:
        super().__init__()
        self._feeds, self._opened = Feeds(), time.time()
        self._first, self._painted = first, threading.Event()
        self._mistakes: list[str] = []
        self.keys: Keys | None = None
        on_mention(self._note_mistake)
        actions.remap(keyboard.NAMED_KEYS)
        self.register_theme(tones.THEME)
        self.theme = tones.chosen_theme()
        tones.adopt(self.get_css_variables())
        self._prepare()

    def _prepare(self) -> None:
        """Before the terminal is taken over: what the first screen needs for its first rows."""
        spans = view_of(self._feeds, self._first).spans_systems
        self._feeds.load(name := systems.QUICKEST if spans else self._first)
        feed = self._feeds.running[name]

        def stop_waiting() -> None:
            if feed.reading.snapshot is None or (
                spans and not feed.reading.needs and not feed.source.catching_up
            ):
                self._painted.set()  # no row will come of it

        self._feeds.subscribers.append(stop_waiting)
        feed.recall()
        if feed.reading.snapshot is None:
            feed.start()

    def _note_mistake(self, problem: Problem) -> None:
        self._mistakes.append(str(problem))
        if self.keys:
            self.keys.board.soon(self.keys.board.show_problems)

    def get_default_screen(self) -> Screen[None]:
        self.keys = Keys(Viewer(self._feeds), self._first, self._painted)
        self.keys.board.standing = self._mistakes
        return self.keys.board

    def on_mount(self) -> None:
        assert self.keys
        self.run_worker(self.keys.run())
        threading.Thread(target=self._start_sources, args=(self.keys.board,), daemon=True).start()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)

    def _start_sources(self, board: Board) -> None:
        # Threads share one interpreter: whatever starts before the first rows are drawn delays them.
        self._painted.wait(FIRST_PAINT_SECONDS)
        self._feeds.start()
        actions.check_remapped_names()
        from miadi_tui.items.announcer import Announcer  # redaction's patterns would slow the launch

        Announcer(
            self._feeds,
            self._opened,
            lambda: board.soon(self.bell),
            lambda words: board.soon(board.say, words, "bad"),
        ).start()
        self._feeds.wait_until_loaded(LOADING_SECONDS)
        _settle()

    async def on_event(self, event: events.Event) -> None:
        if self.keys and isinstance(event, keyboard.Burst):
            self.keys.arrived(event.inputs)
        elif self.keys and isinstance(event, keyboard.Input) and not event.is_forwarded:
            self.keys.arrived([event])
        else:
            await super().on_event(event)

    def end(self, code: int) -> None:
        """Leave no child behind, and do not wait on threads that only read."""
        signal.alarm(CLOSING_SECONDS)  # whatever hangs below, the process ends
        try:
            if self.keys:
                self.keys.front.draft_writer.finish()
            drafts.save_the_rest()
            self._feeds.close()
            published_counts.withdraw()
        finally:
            os._exit(code)


def _settle() -> None:
    """Once the sources have loaded, prepare for a long day. The launch did not wait for these imports."""
    import ctypes

    from miadi_tui.widgets import composer, typeset  # noqa: F401 - so their first use is quick

    typeset.markdown_parser()
    gc.collect()
    gc.freeze()  # what is left mostly lasts as long as the console: spare the collector from walking it
    gc.enable()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)  # glibc keeps what a first read of the chronicle has freed


def open_console(first: str) -> None:
    sys.setswitchinterval(0.001)  # keys stay quick while a source reads
    keyboard.parse_our_way()
    keyboard.rest_between_keys()
    console = Console(first)
    # Not through the event loop, which may be stuck writing to the terminal that has just gone.
    signal.signal(signal.SIGHUP, lambda number, _: console.end(128 + number))
    console.run()
    for thread in console.keys.threads if console.keys else ():
        thread.join(LAST_ACTION_SECONDS)
    for text in drafts.save_the_rest():
        print(f"This draft could not be saved:\n\n{text}\n")
    sys.stdout.flush()
    console.end(console.return_code or 0)
