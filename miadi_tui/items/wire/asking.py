"""The front end of one action whose user is elsewhere: each question is a message that awaits an answer."""

from collections.abc import Callable, Mapping, Sequence
from queue import SimpleQueue
from typing import Any

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.platform.tmux import Pane
from miadi_tui.items.front_end import Ability, Cancelled, FrontEnd
from miadi_tui.items.preview import Block
from miadi_tui.items.rows import Row, Tone
from miadi_tui.items.wire import codec
from miadi_tui.items.wire.messages import Act, Answer, Ask, Draft, Said, Told


class WireFront(FrontEnd):
    def __init__(
        self,
        act: Act,
        abilities: frozenset[Ability],
        send: Callable[[Told], object],
        shown_whole: Callable[[Item], bool],
    ) -> None:
        self.act, self.abilities, self._send, self._shown_whole = act, abilities, send, shown_whole
        self._heard: SimpleQueue[Answer | Draft | None] = SimpleQueue()
        self._step = 0

    def hear(self, message: Answer | Draft) -> None:
        """One that is not for the open question is dropped, so none can answer a later one."""
        if message.step == self._step:
            self._heard.put(message)

    def hang_up(self) -> None:
        self._heard.put(None)

    def _ask(self, form: Any, title: str, keep: Callable[[str], None] | None = None, **parts: Any) -> Answer:
        self._step += 1
        self._send(Ask(self.act.call, self._step, form, title, **parts))
        while (heard := self._heard.get()) is not None:
            if heard.step != self._step:
                continue
            if isinstance(heard, Answer):
                return heard
            if keep:
                keep(heard.text)
        self.hang_up()
        raise Cancelled

    def _yes(self, form: str, title: str, keep: Callable[[str], None] | None = None, **parts: Any) -> Answer:
        if not (answer := self._ask(form, title, keep, **parts)).yes:
            raise Cancelled
        return answer

    def _picked(self, form: str, title: str, rows: Sequence[Row], several: bool) -> list[int]:
        picked = sorted(set(self._yes(form, title, rows=tuple(rows), several=several).picked))
        if not picked or picked[-1] >= len(rows) or (picked[1:] and not several):
            raise Problem("that answer is not one of those offered")
        return picked

    def say(self, words: str, tone: Tone) -> None:
        self._send(Said(self.act.call, words, tone))

    def page(self, title: str, blocks: Sequence[Block]) -> None:
        self._ask("page", title, blocks=codec.fitted(blocks)[0])

    def read(
        self, title: str, above: Sequence[Block], below: Sequence[Block], words: tuple[str, ...], verb: str
    ) -> bool:
        nearest = codec.fitted(above[: -codec.MANY // 2 : -1], codec.LONG // 4)[0]
        shown = codec.fitted(below, codec.LONG // 2)[0]
        return self._ask("read", title, blocks=shown, above=nearest[::-1], marks=words, verb=verb).yes

    def quote(self, title: str, blocks: Sequence[Block], quotable: Mapping[int, str]) -> int | None:
        shown = codec.fitted(blocks)[0]
        places = tuple(at for at in quotable if at < len(shown) - 1 or shown[at : at + 1] == (blocks[at],))
        rows = tuple(Row("", "", "plain", "", None, quotable[at][:100]) for at in places)
        picked = self._yes("quote", title, blocks=shown, rows=rows, quotable=places).picked
        return picked[0] if picked and picked[0] in places else None

    def confirm(self, question: str, blocks: Sequence[Block], verb: str, *, careful: bool) -> None:
        shown, whole = codec.fitted(blocks)
        if not whole:
            raise Problem("that is too long to show whole from here", "Decide it on its own host.")
        self._yes("confirm", question, blocks=shown, verb=verb, careful=careful)

    def choose(self, title: str, rows: Sequence[Row]) -> int:
        return self._picked("choose", title, rows, False)[0]

    def pick(self, title: str, rows: Sequence[Row], *, several: bool) -> list[int]:
        return self._picked("pick", title, rows, several)

    def compose(self, title: str, draft: str, keep: Callable[[str], None], *, optional: bool) -> str:
        return self._yes("compose", title, keep, draft=draft, optional=optional).text

    def has_read(self, item: Item) -> bool:
        if self.act.hasty:
            raise Problem(self.act.hasty)
        return self.act.read and self._shown_whole(item)

    def copy(self, text: str) -> None:
        self._yes("copy", "", draft=text)

    def go(self, screen: str, at: str) -> bool:
        return self._ask("go", screen, at=at).yes

    def jump(self, pane: Pane, *, risky: bool) -> str | None:
        self._yes("jump", "", at=pane.pane_id, careful=risky)
        return None
