"""Serves screens, previews and actions to one user elsewhere, over any transport."""

import secrets
import threading
import time
from collections.abc import Callable, Collection, Sequence
from itertools import islice

import miadi_tui
from miadi_tui.backends.platform.problem import explain
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.search.finding import Hit
from miadi_tui.items import actions, common_actions, menu
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.feeds import Feeds
from miadi_tui.items.front_end import Ability
from miadi_tui.items.kinds import Offer, kind_of, view_of
from miadi_tui.items.viewer import Viewer
from miadi_tui.items.wire import codec
from miadi_tui.items.wire.asking import WireFront
from miadi_tui.items.wire.cards import Deck
from miadi_tui.items.wire.finder import SessionFinder
from miadi_tui.items.wire.messages import (
    VERSION,
    Act,
    Answer,
    Draft,
    Ended,
    Find,
    Hello,
    Listed,
    Look,
    Ping,
    Pong,
    Shown,
    Told,
    Wanted,
    Watch,
)

RELIST_SECONDS = 60  # order depends on the time too
MOST_CALLS = 16  # under way at once
EARLIER_BLOCKS, EARLIER_CHARACTERS = 60, 30_000


class Session:
    """`send` is called from several threads, one call at a time, and must not raise.

    Only `screens` can be watched, only items that it `carries` are told or acted on, and of the actions
    that every screen has, only those named in `everywhere` are offered. It searches only with `open_hit`.
    """

    def __init__(
        self,
        feeds: Feeds,
        send: Callable[[Told], object],
        *,
        screens: Collection[str] = ("now",),
        everywhere: Collection[str] = ("undo",),
        abilities: Collection[Ability] = (),
        carries: Callable[[Item], bool] = lambda item: True,
        withheld: str = "",
        account: str = "",
        open_hit: Callable[[Dialogue, Hit, bool], str | None] | None = None,
    ) -> None:
        self.id = secrets.token_urlsafe(16)
        self._viewer, self._write, self._screens, self._carries = Viewer(feeds), send, screens, carries
        self._abilities = frozenset(abilities)
        self._everywhere = [each for each in common_actions.common.offers if each.action.name in everywhere]
        self._finder, self._open_hit = SessionFinder(), open_hit
        self._decks: dict[str, Deck] = {}
        self._watched: set[str] = set()
        self._acting: dict[int, WireFront] = {}
        self._spent: set[int] = set()
        self._shown_whole: dict[str, Item] = {}
        self._calls = threading.Semaphore(MOST_CALLS)
        self._sending, self._dealing, self._taking = threading.Lock(), threading.Lock(), threading.Lock()
        self._changed, self._closed = threading.Event(), False
        self._send(Hello(VERSION, self.id, miadi_tui.__version__, time.time(), withheld, account))
        feeds.subscribers.append(self._changed.set)
        threading.Thread(target=self._keep_telling, daemon=True).start()

    def receive(self, message: Wanted) -> None:
        """From any thread. It does not wait for the work that it starts."""
        match message:
            case Ping():
                self._send(Pong(time.time()))
            case Watch(screen) if screen in self._screens:
                self._watched.add(screen)
                self._changed.set()
            case Look():
                self._start(message.call, lambda: self._look(message))
            case Find() if self._open_hit:
                self._start(message.call, lambda: self._finder.find(message))
            case Act():
                self._take(message)
            case Answer() | Draft() if message.session == self.id:
                if front := self._acting.get(message.call):
                    front.hear(message)

    def close(self, seconds: float = 0) -> None:
        """Open questions are cancelled. An action past its last question goes on, and is given that long."""
        with self._taking:
            self._closed = True
        if self._changed.set in (subscribers := self._viewer.feeds.subscribers):
            subscribers.remove(self._changed.set)
        self._changed.set()
        for front in list(self._acting.values()):
            front.hang_up()
        deadline = time.monotonic() + seconds
        for _ in range(MOST_CALLS):
            self._calls.acquire(timeout=max(0, deadline - time.monotonic()))
        self._finder.close()

    def _send(self, message: Told) -> None:
        with self._sending:
            if not self._closed:
                self._write(message)

    def _keep_telling(self) -> None:
        actions.keys_apply.set(False)
        while not self._closed:
            self._changed.clear()
            self._tell()
            self._changed.wait(RELIST_SECONDS)

    def _tell(self) -> None:
        with self._dealing:
            for screen in sorted(self._watched.copy()):
                try:
                    if screen not in self._decks:
                        view = view_of(self._viewer.feeds, screen)
                        self._decks[screen] = Deck(
                            self._viewer, view, self._abilities, self._everywhere, self._carries
                        )
                    for message in self._decks[screen].changes():
                        self._send(message)
                except Exception as error:
                    self._send(Listed(screen, None, problems=(explain(error),)))

    def _start(self, call: int, work: Callable[[], Told]) -> bool:
        def run() -> None:
            actions.keys_apply.set(False)
            try:
                result = work()
            except Exception as error:
                result = Ended(call, "failed", explain(error))
            self._send(result)
            self._calls.release()

        if not (room := self._calls.acquire(blocking=False)):
            self._send(Ended(call, *menu.refused("too much is under way")))
        else:
            threading.Thread(target=run, daemon=True).start()
        return room

    def _look(self, look: Look) -> Told:
        deck = self._decks.get(look.screen)
        if not (items := deck and deck.on_screen([look.target])):
            return Ended(look.call, *menu.refused(menu.LEFT))
        preview = kind_of(item := items[0]).preview(self._viewer, item)
        blocks, whole = codec.fitted(preview.blocks)
        earlier = None
        if preview.earlier is not None:
            earlier = codec.fitted(islice(preview.earlier, EARLIER_BLOCKS), EARLIER_CHARACTERS)[0]
        kept = [pair for pair in list(self._shown_whole.items())[-MOST_CALLS:] if pair[0] != item.id]
        self._shown_whole = dict([*kept, (item.id, item)] if whole else kept)
        return Shown(look.call, preview.title, blocks, earlier, whole)

    def _take(self, act: Act) -> None:
        """A call that comes again is dropped without a word, since its first coming is answered."""
        if act.session != self.id:
            self._send(Ended(act.call, *menu.refused("that was meant for an earlier connection")))
            return
        with self._taking:
            if self._closed or act.call in self._spent:
                return
            self._spent.add(act.call)
            if any(_same_deed(act, front.act) for front in list(self._acting.values())):
                self._send(Ended(act.call, *menu.refused("that is already under way")))
                return
            front = self._acting[act.call] = WireFront(
                act, self._abilities, self._send, lambda item: self._shown_whole.get(item.id) == item
            )

            def work() -> Told:
                try:
                    return self._act(act, front)
                finally:
                    del self._acting[act.call]

            if not self._start(act.call, work):
                del self._acting[act.call]

    def _on_hit(self, hit: Hit) -> list[Offer]:
        if not (run := self._open_hit):
            return []
        return [
            Offer(actions.OPEN, "read", "", lambda ui, _: run(ui, hit, False)),
            Offer(actions.RETRY, "resume", "", lambda ui, _: run(ui, hit, True)),
        ]

    def _act(self, act: Act, front: WireFront) -> Told:
        deck = self._decks.get(act.screen)
        if deck is None or (items := deck.on_screen(act.targets)) is None:
            return Ended(act.call, *menu.refused(menu.LEFT))
        everywhere = self._on_hit(act.hit) if act.hit else self._everywhere
        offered = deck.entries(self._viewer, items, everywhere)
        if not (entry := next((each for each in offered if each.action.name == act.action), None)):
            return Ended(act.call, *menu.refused(f"{act.action} does nothing here"))
        dialogue = Dialogue(self._viewer, front, items, act.selected or len(items) > 1)
        result = menu.perform(dialogue, act.screen, entry)
        self._tell()  # what it changed arrives before its result
        return Ended(act.call, result.state, result.words, bool(dialogue.changes))


def _same_deed(one: Act, other: Act) -> bool:
    def named(act: Act) -> Sequence[str]:
        return [act.action, *sorted(target.id for target in act.targets)]

    return named(one) == named(other)
