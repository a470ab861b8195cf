"""Where replies are written. What is being answered stays in sight above it."""

import asyncio
from collections.abc import Callable

from textual import events
from textual.app import App, ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message_pump import MessagePump
from textual.widgets import TextArea

from miadi_tui.backends.platform.text import one_line, visible
from miadi_tui.widgets.bars import Hint, KeyBar
from miadi_tui.widgets.dialogs import Dialog
from miadi_tui.widgets.keyboard import Input, key_name


class _Area(TextArea):
    def watch(self, *_: object, **__: object) -> None:
        """It would watch the app's theme, which never changes, and so be kept for as long as the app."""


class Composer(Dialog):
    def __init__(
        self, title: str, draft: str, changed: Callable[[str], object], send: tuple[str, ...], optional: bool
    ) -> None:
        super().__init__()
        self._changed, self._send, self._optional = changed, send, optional
        self.bar = KeyBar([Hint(send[0], "send"), Hint("esc", "keep the draft")])
        self._area = _Area(draft, highlight_cursor_line=False)
        self._area.cursor_blink = False
        self._area.border_title = Content(one_line(title))

    def compose(self) -> ComposeResult:
        with Vertical():
            yield self._area
            yield self.bar

    def on_mount(self) -> None:
        self.set_focus(self._area)
        self._area.move_cursor(self._area.document.end)

    async def take(self, event: Input) -> None:
        key, before = key_name(event), self._area.text
        if key in self._send:
            if before.strip() or self._optional:
                self.answer.set_result(before)
        elif key in ("escape", "ctrl+c"):
            self.answer.set_result(None)
        elif isinstance(event, events.Paste):
            pasted = visible(event.text.replace("\r\n", "\n").replace("\r", "\n"))
            self._area.replace(pasted, *self._area.selection, maintain_selection_offset=False)
        elif event.is_printable and event.character:
            self._area.replace(event.character, *self._area.selection, maintain_selection_offset=False)
        else:
            await self._edit(event)
        if self._area.text != before:
            self._changed(self._area.text)

    async def _edit(self, event: events.Key) -> None:
        """Editing keys are bindings, which act only once the key has bubbled up: wait for that."""
        await App.on_event(self.app, event)
        pumps: list[MessagePump] = [*self._area.ancestors_with_self]
        for pump in pumps:
            if pump.call_later((passed := asyncio.Event()).set):
                await passed.wait()
