"""The commits and pushes that wait in git's outbox."""

from collections.abc import Iterable
from typing import NamedTuple

from miadi_tui.backends.outgoing import outbox
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.source import Need, Source


class Outbox(NamedTuple):
    needs: tuple[Need, ...]
    problems: tuple[str, ...] = ()


class OutboxSource(Source[Outbox]):
    def __init__(self) -> None:
        super().__init__()
        self._watch = outbox.OutboxWatch(self.poke)

    def read(self) -> Outbox:
        try:
            return Outbox(tuple(item.need for item in self._watch.read()))
        except (Problem, OSError) as error:
            return Outbox((), (explain(error),))

    def watched(self) -> Iterable[str]:
        return self._watch.watched()

    def start(self) -> None:
        self._watch.start()
