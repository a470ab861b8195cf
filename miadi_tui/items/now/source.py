"""What only the queue itself knows: requests waiting at this console, git's outbox, and snoozes."""

import os
import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from miadi_tui.backends.approvals.console_side import Desk
from miadi_tui.backends.platform import files, outbox
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.source import Need, Source
from miadi_tui.items import snoozes


class NowSnapshot(NamedTuple):
    needs: tuple[Need, ...]
    answered: Mapping[str, float]
    snoozed: Mapping[str, float]
    problems: tuple[str, ...]


class NowSource(Source[NowSnapshot]):
    def __init__(self) -> None:
        super().__init__()
        self.desk = Desk(self.poke)
        self._outbox = outbox.Watch(self.poke)

    def read(self) -> NowSnapshot:
        snoozed: dict[str, float] = {}
        problems: tuple[str, ...] = ()
        try:
            snoozed = snoozes.read()
        except Problem as problem:
            problems = (str(problem),)
        self.period = min([Source.period, *(until - time.time() for until in snoozed.values())])
        needs = tuple(
            Need(
                request,
                "agents",
                "question" if request.questions else "permission",
                request.since,
                blocks=True,
            )
            for request in self.desk.requests
        )
        try:
            needs += tuple(item.need for item in self._outbox.read())
        except (Problem, OSError) as error:
            problems += (explain(error),)
        return NowSnapshot(needs, self.desk.answered, snoozed, problems)

    def watched(self) -> Iterable[str]:
        return [os.path.dirname(snoozes.document().path), *self._outbox.watched()]

    def start(self) -> None:
        files.make_folder(os.path.dirname(snoozes.document().path))
        self._outbox.start()
        self.desk.open()

    def close(self) -> None:
        self.desk.close()
