"""The console: wires the board, the keys and the settings to a terminal."""

import asyncio
import ctypes
import gc
import os
import select
import signal
import sys
import threading
import time
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from miadi_tui.items.index_upkeep import IndexUpkeep
    from miadi_tui.items.residence import Residence

FIRST_PAINT_SECONDS, LOADING_SECONDS = 0.3, 20
LAST_ACTION_SECONDS, CLOSING_SECONDS = 10, 5
PAUSE_SECONDS, ABANDONED_SECONDS = 5, 300  # without a key, before a renewal: at the list, and in a dialog
_M_ARENA_MAX = -8  # glibc's


class Console(App[None], inherit_bindings=False):
    CSS_PATH = "screens/board.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, first: str, residence: "Residence | None" = None, episode: int | None = None) -> None:
        super().__init__()
        self._episode = episode
        self._residence, self.renewing = residence, False
        self._feeds, self._opened = Feeds(), time.time()
        self._first, self._painted = first, threading.Event()
        self._mistakes: list[str] = []
        self.keys: Keys | None = None
        self._upkeep: IndexUpkeep | None = None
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
        self.keys.board.residence, self.keys.board.parked = self._residence, bool(self._residence)
        return self.keys.board

    def on_mount(self) -> None:
        assert self.keys
        self.run_worker(self.keys.run())
        threading.Thread(target=self._start_sources, args=(self.keys.board,), daemon=True).start()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)
        if self._residence:
            threading.Thread(target=self._reside, args=(self._residence, self.keys), daemon=True).start()
            asyncio.get_running_loop().add_signal_handler(self._residence.ASKED, self._follow_request)
        if self._residence or self._episode is not None:
            self._follow_request()

    def _follow_request(self) -> None:
        """Show the episode that `miadi-console open` asks for, if it does."""

        def follow(keys: Keys) -> None:
            number = self._residence.episode_asked_for() if self._residence else self._episode
            if number is not None:
                self._feeds.wait_until_loaded(LOADING_SECONDS)
                keys.board.soon(keys.show_episode, number)

        threading.Thread(target=follow, args=(self.keys,), daemon=True).start()

    def _reside(self, residence: "Residence", keys: Keys) -> None:
        def renew() -> None:
            busy = any(thread.is_alive() for thread in keys.threads)
            quiet = time.monotonic() - keys.last_key
            if quiet > (ABANDONED_SECONDS if busy else PAUSE_SECONDS):
                self.renewing = True
                self.exit()

        # On the UI thread, which an editor that has the terminal holds until it ends.
        residence.keep_watch(lambda: keys.board.soon(renew))
        os.kill(os.getpid(), signal.SIGHUP)

    def _ring(self, board: Board) -> None:
        if not (self._residence and self._residence.ring()):
            board.soon(self.bell)

    def _start_sources(self, board: Board) -> None:
        # Threads share one interpreter: whatever starts before the first rows are drawn delays them.
        self._painted.wait(FIRST_PAINT_SECONDS)
        self._feeds.start(self._first)
        actions.check_remapped_names()
        from miadi_tui.items.announcer import Announcer  # redaction's patterns would slow the launch
        from miadi_tui.items.index_upkeep import IndexUpkeep

        self._upkeep = IndexUpkeep(self._feeds)
        self._upkeep.start()
        Announcer(
            self._feeds,
            self._opened,
            lambda: self._ring(board),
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
        signal.signal(signal.SIGHUP, lambda *_: None)  # a second hangup must not cut the first one's work
        signal.alarm(CLOSING_SECONDS)  # whatever hangs below, the process ends
        try:
            if self.keys:
                self.keys.front.draft_writer.finish()
            drafts.save_the_rest()
            if self._upkeep:
                self._upkeep.close()
            self._feeds.close()
            published_counts.withdraw()
            if self.renewing and self._residence:  # in place, so that an open window or popup stays
                signal.alarm(0)
                os.execvp((command := self._residence.successor())[0], command)
        finally:
            os._exit(code)


def _settle() -> None:
    """Once the sources have loaded, prepare for a long day. The launch did not wait for these imports."""
    from miadi_tui.widgets import composer, typeset  # noqa: F401 - so their first use is quick

    typeset.markdown_parser()
    gc.collect()
    gc.freeze()  # what is left mostly lasts as long as the console: spare the collector from walking it
    gc.enable()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)  # glibc keeps what a first read of the chronicle has freed


def _end_with_terminal() -> None:
    """A wrapper that traps the hangup keeps it from us, and Textual would read the dead terminal for ever."""
    terminal = select.poll()
    terminal.register(sys.stdin, 0)
    if terminal.poll()[0][1] & (select.POLLHUP | select.POLLERR):
        os.kill(os.getpid(), signal.SIGHUP)


def open_console(first: str, *, resident: bool = False, episode: int | None = None) -> None:
    sys.setswitchinterval(0.001)  # keys stay quick while a source reads
    if sys.platform == "linux" and (tune := getattr(ctypes.CDLL(None), "mallopt", None)):
        tune(_M_ARENA_MAX, 1)  # else each thread keeps what it has freed, out of the others' reach
    keyboard.parse_our_way()
    keyboard.rest_between_keys()
    residence = None
    if resident:
        from miadi_tui.items.residence import Residence

        residence = Residence()
    console = Console(first, residence, episode)
    # Not through the event loop, which may be stuck writing to the terminal that has just gone.
    signal.signal(signal.SIGHUP, lambda number, _: console.end(128 + number))
    threading.Thread(target=_end_with_terminal, daemon=True).start()
    console.run()
    for thread in console.keys.threads if console.keys else ():
        thread.join(LAST_ACTION_SECONDS)
    for text in drafts.save_the_rest():
        print(f"This draft could not be saved:\n\n{text}\n")
    sys.stdout.flush()
    console.end(console.return_code or 0)
