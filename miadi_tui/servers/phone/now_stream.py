"""One open page's `Session`, as server-sent events that are ready to draw."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from miadi_tui.backends.platform.text import visible
from miadi_tui.items.feeds import Feeds
from miadi_tui.items.wire import codec
from miadi_tui.items.wire.messages import Told, Watch
from miadi_tui.items.wire.session import Session
from miadi_tui.servers.phone import rich_text

BEAT_SECONDS = 10  # the page takes a longer silence for a lost connection
_COLOURS = re.compile(r"\x1b\[[0-9;:]*m|\x1b\]8;.*?\x1b\\|[\x0e\x0f]")
_SHOWN = {"text", "label", "title", "words", "empty", "state", "figures", "help", "verb"}


def _drawable(fields: dict[str, Any]) -> dict[str, Any]:
    """A direction override would reorder a command in a browser too. Ids and drafts go back as they came."""
    if fields.get("form") == "terminal":
        fields["text"] = _COLOURS.sub("", fields["text"]).rstrip()
    fields |= {name: visible(fields[name]) for name in _SHOWN if isinstance(fields.get(name), str)}
    if fields.get("form") == "markdown" and fields["label"] != "whole":
        fields["rich"] = rich_text.tree(fields["text"])
    return fields


def event(message: Told) -> str:
    return f"data: {json.dumps(json.loads(codec.line(message), object_hook=_drawable))}\n\n"


class Stream:
    """Made on the loop; ended from any thread."""

    def __init__(self, feeds: Feeds) -> None:
        self._loop = asyncio.get_running_loop()
        self._events: asyncio.Queue[str | None] = asyncio.Queue()
        self.session = Session(feeds, lambda message: self._put(event(message)))
        self.session.receive(Watch("now"))

    def _put(self, told: str | None) -> None:
        with suppress(RuntimeError):  # the loop has ended
            self._loop.call_soon_threadsafe(self._events.put_nowait, told)

    def end(self) -> None:
        self.session.close()
        self._put(None)

    async def events(self) -> AsyncIterator[str]:
        while True:
            try:
                async with asyncio.timeout(BEAT_SECONDS):
                    told = await self._events.get()
            except TimeoutError:
                told = ":\n\n"
            if told is None:
                return
            yield told
