"""The requests that wait at this console."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from miadi_tui.backends.approvals.console_side import RequestSocket
from miadi_tui.backends.platform.source import Need, Source


class Approvals(NamedTuple):
    needs: tuple[Need, ...]
    covered: Mapping[str, float]  # by session: a dialog opened before then is a request here, or is answered
    problems: tuple[str, ...] = ()


class ApprovalsSource(Source[Approvals]):
    def __init__(self) -> None:
        super().__init__()
        self.socket = RequestSocket(self.poke)

    def read(self) -> Approvals:
        requests = self.socket.requests
        needs = tuple(Need(each, "agents", each.form, each.since, blocks=True) for each in requests)
        return Approvals(needs, self.socket.answered | {each.session_id: math.inf for each in requests})

    def start(self) -> None:
        self.socket.open()

    def close(self) -> None:
        self.socket.close()
