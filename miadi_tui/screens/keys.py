"""Turns keys into actions, strictly in order: what is typed ahead lands where it was meant to."""

import asyncio
import threading
import time
from contextlib import nullcontext
from typing import TYPE_CHECKING

from miadi_tui.backends.platform.problem import explain
from miadi_tui.items import actions
from miadi_tui.items.feeds import Feeds
from miadi_tui.items.kinds import kind_of
from miadi_tui.items.preview import fact, heading
from miadi_tui.screens import everywhere, key_intent, menu
from miadi_tui.screens.board import Board
from miadi_tui.screens.key_intent import Role, Stroke
from miadi_tui.screens.ui import Cancelled, Press, Ui
from miadi_tui.widgets.bars import Hint
from miadi_tui.widgets.item_list import Row
from miadi_tui.widgets.keyboard import Input, key_name, typed_into
from miadi_tui.widgets.tones import Tone

if TYPE_CHECKING:
    from miadi_tui.widgets.dialogs import Dialog

HOLD_SECONDS = 2.0  # the longest that later keys wait for an action which has not said it is slow
WRITING_HOLD_SECONDS = 15.0  # and for one that is to take them as text
PASTED = "Those keys came all at once, as in a paste, and were not used."
DROPPED = "Further keys are dropped until you pause or press escape."


class Keys:
    def __init__(self, feeds: Feeds) -> None:
        self.board = Board(feeds, lambda item: kind_of(item).preview(self.ui, item), self.show_hints)
        self.ui = Ui(self.board)
        self.threads: list[threading.Thread] = []
        self._queue: asyncio.Queue[tuple[Input, Stroke]] = asyncio.Queue()
        self._dropped = ""  # what to say if the gate drops a key at the list
        everywhere.offers.action(actions.HELP, "help", "The keys of this screen", footer=False)(_help)
        everywhere.offers.action(actions.PALETTE, "palette", "Find an action by name", footer=False)(
            self._palette
        )

    def arrived(self, burst: list[Input]) -> None:
        self.board.untouched = False
        strokes = key_intent.strokes([key_name(event) for event in burst], burst[0].time)
        for event, stroke in zip(burst, strokes, strict=True):
            self.ui.gate.arrived(stroke.time)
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
        while press := self.ui.holder:
            writing = actions.role_of(press.stroke.key) is Role.WRITE
            if not await _within(WRITING_HOLD_SECONDS if writing else HOLD_SECONDS, self.ui.ready):
                if writing:
                    self._refuse(press.stroke, "That is slow to open.")
                self.ui.release_keys(press)

    async def _take(self, event: Input, stroke: Stroke) -> None:
        if dialog := self.ui.dialog:
            await self._in_dialog(dialog, event, stroke)
        elif not self.ui.gate.admits(stroke, actions.role_of):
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

    async def _in_dialog(self, dialog: "Dialog", event: Input, stroke: Stroke) -> None:
        from miadi_tui.widgets.dialogs import Chooser, Page

        press = self.ui.asker
        assert press
        if not self.ui.gate.admits(stroke, actions.role_of):
            dialog.bar.warn("That key came too soon. Press it again.")
        elif (isinstance(dialog, Page) and key_intent.pasted_at_page(stroke, actions.role_of)) or (
            isinstance(dialog, Chooser) and key_intent.pasted_at_chooser(stroke, press.stroke)
        ):
            self.ui.gate.refused(stroke.key, time.monotonic())
            dialog.bar.warn("A paste does not answer this.")
        elif not dialog.answer.done():
            dialog.bar.warn("")
            await dialog.take(event)
            if dialog.answer.done():
                press.stroke, self._dropped = stroke, DROPPED
                self.ui.gate.lift()
                self.ui.hold_keys(press)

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
        elif entry := next((entry for entry in menu.entries(self.ui) if key in entry.action.keys), None):
            self._perform(entry, Press(stroke, self.board.items.chosen(), bool(self.board.items.selected)))
        elif len(key) == 1 or actions.role_of(key) is not Role.NONE:
            self._refuse(stroke, f"{key} does nothing here. {actions.HELP.key} lists the keys.")

    def _refuse(self, stroke: Stroke, words: str, tone: Tone = "warn") -> None:
        """What was typed on the strength of that key must not act."""
        writing = actions.role_of(stroke.key) is Role.WRITE
        self.ui.gate.refused(stroke.key, time.monotonic(), writing=writing)
        self._dropped = f"{words} {DROPPED}"
        self.board.say(words, tone)

    def _missed(self, entry: menu.Entry, press: Press) -> bool:
        """Whether the key was meant for an item that has just left. Clearing a queue in a row is not that."""
        replaced = self.board.replaced
        return (
            not entry.everywhere
            and [item.id for item in press.items] == [replaced.by]
            and key_intent.unread(press.stroke.time, replaced.time)
            and (not replaced.expected or entry.action is actions.OPEN)
        )

    def _perform(self, entry: menu.Entry, press: Press) -> None:
        if entry.refusal:
            self._refuse(press.stroke, f"Not now: {entry.refusal}.")
        elif self._missed(entry, press):
            self._refuse(press.stroke, "Not now: the item that was here has just left.")
        elif entry.move:
            entry.move()
        else:
            self._dropped = ""
            self.ui.hold_keys(press)
            self.board.acted_on = set() if entry.everywhere else {item.id for item in press.items}
            self.threads = [thread for thread in self.threads if thread.is_alive()]
            self.threads.append(threading.Thread(target=self._act, args=(entry, press), daemon=True))
            self.threads[-1].start()

    def _act(self, entry: menu.Entry, press: Press) -> None:
        board, self.ui.local.press = self.board, press
        touched = (
            set() if entry.everywhere else {board.wanted, *(kind_of(item).screen for item in press.items)}
        )
        said, failed = [], False
        try:
            for step in entry.steps:
                said.append(step(self.ui))
            if entry.left_out:
                said.append(f"That did not apply to {entry.left_out} of the selected items.")
            if not entry.everywhere:
                board.soon(board.items.selected.difference_update, [item.id for item in press.items])
        except Cancelled:
            board.soon(board.acted_on.clear)
        except Exception as error:
            said, failed = [*said, explain(error)], True
        if press.undos:
            self.ui.undos = [*self.ui.undos[-99:], press.undos]
        for name in touched & board.feeds.running.keys():
            board.feeds.running[name].refresh(wait=HOLD_SECONDS / 2)
        board.soon(self._ended, entry, press, " ".join(filter(None, said)), failed)

    def _ended(self, entry: menu.Entry, press: Press, words: str, failed: bool) -> None:
        if failed and self.ui.holder is press:
            self._refuse(press.stroke, words, "bad")
        elif words or (self.board.notice.tone == "dim" and not entry.everywhere):
            self.board.say(words, "bad" if failed else "good")
        self.board.relist(True)
        self.ui.release_keys(press)

    def show_hints(self) -> None:
        query = self.board.place.query
        if self.board.filtering:
            self.board.keys.show((), [Hint("enter", "keep"), Hint("esc", "clear")], f"/{query}▏")
            return
        usable = (entry for entry in menu.entries(self.ui) if entry.footer and not entry.refusal)
        hints = [Hint(entry.action.key, entry.label) for entry in usable if entry.action.key]
        last = Hint(actions.CLEAR.key, "clear") if query else Hint(actions.FILTER.key, "filter")
        self.board.keys.show(hints, [last, Hint(actions.HELP.key, "help")])

    def _palette(self, ui: Ui) -> None:
        rows = [
            (
                Row(
                    "", entry.action.key, "dim" if entry.refusal else "accent", entry.label, None, entry.help
                ),
                entry,
            )
            for entry in ui.call(lambda: menu.entries(ui))
            if entry.action is not actions.PALETTE
        ]
        chosen = ui.choose("Actions", rows)
        press = Press(ui.local.press.stroke, ui.items, ui.has_selection)
        ui.call(lambda: self._perform(chosen, press))


def _help(ui: Ui) -> None:
    entries, blocks = ui.call(lambda: menu.entries(ui)), []
    for title, shared in ((ui.board.wanted.title(), False), ("Everywhere", True)):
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
