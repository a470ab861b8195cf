"""The requests that wait at this console."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from miadi_tui.backends.approvals.console_side import Desk
from miadi_tui.backends.platform.source import Need, Source


class Approvals(NamedTuple):
    needs: tuple[Need, ...]
    covered: Mapping[str, float]  # by session: a dialog opened before then is a request here, or is answered
    problems: tuple[str, ...] = ()


class ApprovalsSource(Source[Approvals]):
    def __init__(self) -> None:
        super().__init__()
        self.desk = Desk(self.poke)

    def read(self) -> Approvals:
        requests = self.desk.requests
        needs = tuple(Need(each, "agents", each.form, each.since, blocks=True) for each in requests)
        return Approvals(needs, self.desk.answered | {each.session_id: math.inf for each in requests})

    def start(self) -> None:
        self.desk.open()

    def close(self) -> None:
        self.desk.close()
