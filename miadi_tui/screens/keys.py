"""Turns keys into actions, strictly in order: what is typed ahead lands where it was meant to."""

import asyncio
import threading
import time
from contextlib import nullcontext

from miadi_tui.backends.platform.problem import explain
from miadi_tui.items import actions, menu, references
from miadi_tui.items.actions import Role
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import Offers
from miadi_tui.items.preview import fact, heading
from miadi_tui.items.rows import Row, Tone
from miadi_tui.items.viewer import Viewer
from miadi_tui.screens import everywhere, key_intent
from miadi_tui.screens.board import Board
from miadi_tui.screens.console_front import ConsoleFront, Press
from miadi_tui.screens.key_intent import Stroke
from miadi_tui.screens.moves import moves_on
from miadi_tui.widgets.bars import Hint
from miadi_tui.widgets.dialogs import Chooser, Dialog, Page
from miadi_tui.widgets.keyboard import Input, key_name, typed_into

HOLD_SECONDS = 2.0  # the longest that later keys wait for an action which has not said it is slow
WRITING_HOLD_SECONDS = 15.0  # and for one that is to take them as text
PASTED = "Those keys came all at once, as in a paste, and were not used."
IN_WORD = "That key came amid other letters, as in a word, and was not used."
DROPPED = "Further keys are dropped until you pause or press escape."


class Keys:
    def __init__(self, viewer: Viewer, first: str, painted: threading.Event) -> None:
        self.board = Board(viewer, first, painted, self.show_hints)
        self.front = ConsoleFront(self.board)
        self._everywhere = everywhere.offers_on(self.board)
        self.threads: list[threading.Thread] = []
        self._queue: asyncio.Queue[tuple[Input, Stroke]] = asyncio.Queue()
        self.last_key = 0.0
        self._dropped = ""  # what to say if the gate drops a key at the list
        self._everywhere.action(actions.HELP, "help", "The keys of this screen", footer=False)(self._help)
        self._everywhere.action(actions.PALETTE, "palette", "Find an action by name", footer=False)(
            self._palette
        )

    def _entries(self) -> list[menu.MenuEntry]:
        """Keys, footer, help and palette are all drawn from this."""
        board = self.board
        found = menu.entries(
            board.viewer, self.front.abilities, board.view, board.items.chosen(), self._everywhere.offers
        )
        taken = {entry.action for entry in found}
        return found + [move for move in moves_on(board) if move.action not in taken]

    def arrived(self, burst: list[Input]) -> None:
        self.board.untouched = self.board.parked = False
        self.last_key = time.monotonic()
        strokes = key_intent.strokes([key_name(event) for event in burst], burst[0].time)
        for event, stroke in zip(burst, strokes, strict=True):
            self.front.gate.arrived(stroke)
            self._queue.put_nowait((event, stroke))

    async def run(self) -> None:
        while True:
            event, stroke = await self._queue.get()
            await self._await_action()
            try:
                await self._take(event, stroke)
            except Exception as error:  # one odd item must not end the console
                self._refuse(stroke, explain(error), "bad")

    async def _await_action(self) -> None:
        while press := self.front.holder:
            writing = actions.role_of(press.stroke.key) is Role.WRITE
            if not await _within(WRITING_HOLD_SECONDS if writing else HOLD_SECONDS, self.front.ready):
                if writing:
                    self._refuse(press.stroke, "That is slow to open.")
                self.front.release_keys(press)

    async def _take(self, event: Input, stroke: Stroke) -> None:
        if dialog := self.front.dialog:
            await self._in_dialog(dialog, event, stroke)
        elif not self.front.gate.admits(stroke, actions.role_of):
            if self._dropped and self._dropped != self.board.notice.words:
                self.board.say(self._dropped, "warn")
        else:
            # With more keys waiting, nobody is looking at this one's result.
            async with self.board.one_frame() if self._queue.empty() else nullcontext():
                if self.board.filtering:
                    self._filter(event)
                else:
                    await _within(HOLD_SECONDS, self.board.settled)
                    self._press(stroke)
                self.show_hints()

    async def _in_dialog(self, dialog: Dialog, event: Input, stroke: Stroke) -> None:
        press = self.front.asker
        assert press
        if not self.front.gate.admits(stroke, actions.role_of):
            dialog.bar.warn("That key came too soon. Press it again.")
        elif (isinstance(dialog, Page) and key_intent.pasted_at_page(stroke, actions.role_of)) or (
            isinstance(dialog, Chooser)
            and key_intent.pasted_at_chooser(stroke, press.stroke, dialog.numbered)
        ):
            self.front.gate.refused(stroke.key, time.monotonic())
            dialog.bar.warn("A paste does not answer this.")
        elif isinstance(dialog, Page) and dialog.is_stray(stroke.key):
            self.front.gate.surprised(time.monotonic(), key_intent.PAUSE_SECONDS)  # a word may hold a `y`
            dialog.bar.warn(f"{stroke.key} does not answer this.")
        elif not dialog.answer.done():
            dialog.bar.warn("")
            await dialog.take(event)
            if dialog.answer.done():
                press.stroke, self._dropped = stroke, DROPPED
                self.front.gate.lift()
                self.front.hold_keys(press)

    def _filter(self, event: Input) -> None:
        key = key_name(event)
        if key in ("enter", "escape", "ctrl+c"):
            self.board.filtering = False
            self.board.filter(self.board.place.query if key == "enter" else "")
        elif key in ("down", "up"):
            self.board.items.move(1 if key == "down" else -1)
        elif (query := typed_into(self.board.place.query, event)) is not None:
            self.board.filter(query)

    def _press(self, stroke: Stroke) -> None:
        key = stroke.key
        if self.board.notice.tone not in ("bad", "dim"):
            self.board.say("")
        if key_intent.pasted_at_list(stroke, actions.role_of):
            self._refuse(stroke, PASTED)
        elif entry := next((entry for entry in self._entries() if key in entry.action.keys), None):
            self._perform(entry, Press(stroke, self.board.items.chosen(), bool(self.board.items.selected)))
        elif len(key) == 1 or actions.role_of(key) is not Role.NONE:
            self._refuse(stroke, f"{key} does nothing here. {actions.HELP.key} lists the keys.")

    def _refuse(self, stroke: Stroke, words: str, tone: Tone = "warn") -> None:
        """What was typed on the strength of that key must not act."""
        writing = actions.role_of(stroke.key) is Role.WRITE
        self.front.gate.refused(stroke.key, time.monotonic(), writing=writing)
        self._dropped = f"{words} {DROPPED}"
        self.board.say(words, tone)

    def _missed(self, entry: menu.MenuEntry, press: Press) -> bool:
        """Whether the key was meant for an item that has just left. Clearing a queue in a row is not that."""
        replaced = self.board.replaced
        return (
            not entry.everywhere
            and [item.id for item in press.items] == [replaced.by]
            and key_intent.unread(press.stroke.time, replaced.time)
            and (not replaced.expected or entry.action is actions.OPEN)
        )

    def _perform(self, entry: menu.MenuEntry, press: Press) -> None:
        if entry.refusal:
            self._refuse(press.stroke, menu.refused(entry.refusal).words)
        elif self._missed(entry, press):
            self._refuse(press.stroke, menu.refused(menu.LEFT).words)
        elif entry.move:
            entry.move()
        else:
            self._dropped = ""
            self.front.hold_keys(press)
            self.board.acted_on = set() if entry.everywhere else {item.id for item in press.items}
            self.threads = [thread for thread in self.threads if thread.is_alive()]
            self.threads.append(threading.Thread(target=self._act, args=(entry, press), daemon=True))
            self.threads[-1].start()

    def show_episode(self, number: int) -> None:
        """For `miadi-console open`. An open chooser gives way; any other dialog is answered first."""
        if isinstance(dialog := self.front.dialog, Chooser) and not dialog.answer.done():
            dialog.answer.set_result(None)
        asked = Offers()
        asked.action(actions.FOLLOW, "open", "")(lambda ui: references.open_episode(ui, number))
        entry = menu.MenuEntry(actions.FOLLOW, "open", "", [(asked.offers[0], [])], everywhere=True)
        self.board.parked = False
        self._perform(entry, Press(key_intent.strokes([""], time.monotonic())[0], [], False))

    def _in_word(self, stroke: Stroke) -> bool:
        time.sleep(max(stroke.time + key_intent.WORD_SECONDS - time.monotonic(), 0))
        return self.front.call(lambda: self.front.gate.in_word(stroke, actions.role_of))

    def _act(self, entry: menu.MenuEntry, press: Press) -> None:
        board, selected, self.front.local.press = self.board, self.board.items.selected, press
        if entry.action.abrupt and self._in_word(press.stroke):
            board.soon(board.acted_on.clear)
            board.soon(self._ended, entry, press, IN_WORD, True)
            return
        result = menu.perform(
            Dialogue(board.viewer, self.front, press.items, press.selected), board.wanted, entry
        )
        if result.state == "cancelled":
            board.soon(board.acted_on.clear)
        elif result.state == "done" and not entry.everywhere:
            board.soon(selected.difference_update, [item.id for item in press.items])
        board.soon(self._ended, entry, press, result.words, result.state == "failed")

    def _ended(self, entry: menu.MenuEntry, press: Press, words: str, failed: bool) -> None:
        if failed and self.front.holder is press:
            self._refuse(press.stroke, words, "bad")
        elif words or (self.board.notice.tone == "dim" and not entry.everywhere):
            self.board.say(words, "bad" if failed else "good")
        self.board.relist(True)
        self.front.release_keys(press)

    def show_hints(self) -> None:
        query = self.board.place.query
        if self.board.filtering:
            self.board.keys.show((), [Hint("enter", "keep"), Hint("esc", "clear")], f"/{query}▏")
            return
        usable = (entry for entry in self._entries() if entry.footer and not entry.refusal)
        hints = [Hint(entry.action.key, entry.label) for entry in usable if entry.action.key]
        last = Hint(actions.CLEAR.key, "clear") if query else Hint(actions.FILTER.key, "filter")
        self.board.keys.show(hints, [last, Hint(actions.HELP.key, "help")])

    def _palette(self, ui: Dialogue) -> None:
        rows = [
            (
                Row(
                    "", entry.action.key, "dim" if entry.refusal else "accent", entry.label, None, entry.help
                ),
                entry,
            )
            for entry in self.front.call(self._entries)
            if entry.action is not actions.PALETTE
        ]
        chosen = ui.choose("Actions", rows)
        press = Press(self.front.local.press.stroke, list(ui.items), ui.has_selection)
        self.front.call(lambda: self._perform(chosen, press))

    def _help(self, ui: Dialogue) -> None:
        entries, blocks = self.front.call(self._entries), []
        for title, shared in ((self.board.wanted.title(), False), ("Everywhere", True)):
            blocks.append(heading(title, "accent"))
            for entry in (entry for entry in entries if entry.everywhere == shared):
                words = f"{entry.help} (not now: {entry.refusal})" if entry.refusal else entry.help
                blocks.append(fact(entry.action.key or "palette", words, "dim" if entry.refusal else "plain"))
        ui.page("Keys", blocks)


async def _within(seconds: float, event: asyncio.Event) -> bool:
    try:
        return event.is_set() or await asyncio.wait_for(event.wait(), seconds)
    except TimeoutError:
        return False
