"""A page from which the user may write, quoting the part in view."""

from collections import Counter
from collections.abc import Mapping

from rich.segment import Segment

from miadi_tui.items.actions import REPLY
from miadi_tui.items.preview import Preview
from miadi_tui.widgets.bars import Hint, KeyBar
from miadi_tui.widgets.dialogs import Page
from miadi_tui.widgets.keyboard import Input, key_name
from miadi_tui.widgets.panel import Line, fit
from miadi_tui.widgets.preview_panel import PreviewPanel
from miadi_tui.widgets.tones import STYLES


class _QuotingPanel(PreviewPanel):
    def __init__(self, quotable: Mapping[int, str]) -> None:
        super().__init__()
        self._quotable, self._picked = quotable, -1

    def _in_view(self) -> Counter[int]:
        return Counter(at for at in self.blocks_in_view if at in self._quotable)

    @property
    def quoted(self) -> int | None:
        """The picked block while it is in view, else the first of which more than a scrap shows."""
        if self._picked in (lines := self._in_view()):
            return self._picked
        return next((at for at in lines if lines[at] > 2), next(iter(lines), None))

    def pick_next(self, step: int) -> None:
        if (quoted := self.quoted) is not None:
            blocks = list(self._in_view())
            self._picked = blocks[(blocks.index(quoted) + step) % len(blocks)]
            self.redraw()

    def move(self, lines: int) -> None:
        self.caught_up.clear()
        super().move(lines)

    def body(self) -> tuple[str, list[Line], str]:
        (title, lines, more), quoted = super().body(), self.quoted
        marked = [
            list(Segment.apply_style(fit(line, self.inner.width), STYLES["cursor"])) if at == quoted else line
            for at, line in zip(self.blocks_in_view, lines, strict=False)
        ]
        place = "" if quoted is None else f"quoting {self._quotable[quoted]}"
        return title, marked, " · ".join(filter(None, (place, more)))


class QuotingPage(Page):
    """Its answer is a list of the quoted block's position, which is None if no such block is in view."""

    _panel: _QuotingPanel

    def __init__(self, preview: Preview, quotable: Mapping[int, str]) -> None:
        super().__init__(preview)
        self._panel = _QuotingPanel(quotable)
        self.bar = KeyBar(
            [Hint(REPLY.key, "reply, quoting"), Hint("tab", "next in view"), Hint("esc", "close")]
        )

    async def take(self, event: Input) -> None:
        await self._panel.caught_up.wait()  # a key means what the keys before it have brought into view
        key = key_name(event)
        if key in REPLY.keys:
            self.answer.set_result([self._panel.quoted])
        elif key in ("tab", "shift+tab"):
            self._panel.pick_next(1 if key == "tab" else -1)
        elif key == "enter":
            self.answer.set_result(None)
        else:
            await super().take(event)
