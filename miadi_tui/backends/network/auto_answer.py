"""`mpn serve`: answers prompts with a command, unattended."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from miadi_tui.backends.network import answer_command, claims, exchange
from miadi_tui.backends.network.live_peer import Attendance
from miadi_tui.backends.network.message_log import Journal, me
from miadi_tui.backends.network.peer import NotJoined
from miadi_tui.backends.network.protocol import LONGEST_PURPOSE, HubProblem, Prompt, Unreachable
from miadi_tui.backends.platform.problem import Problem, explain

if TYPE_CHECKING:
    from miadi_tui.backends.network.peer import Peer

UNATTENDED = "[unattended: a program answers, and nobody reads it]"


class Report(NamedTuple):
    """A line of the log. It never holds a prompt or an answer."""

    event: str  # ready, answered, failed, dropped, outage or left
    detail: str = ""
    prompt: Prompt | None = None


class Server:
    def __init__(
        self,
        peer: Peer,
        journal: Journal,
        command: str,
        *,
        seconds: float,
        concurrency: int,
        report: Callable[[Report], object],
    ) -> None:
        self._peer, self._journal, self._report = peer, journal, report
        self._command, self._seconds, self._concurrency = command, seconds, concurrency
        self._holder = claims.Holder("serve", me())
        self._attendance = Attendance(peer, journal)
        self._stop = threading.Event()
        self._workers: dict[str, threading.Thread] = {}

    def stop(self) -> None:
        self._stop.set()
        self._attendance.nudge()

    def run(self) -> None:
        """Until `stop` or `mpn leave`. Prompts still being worked on then stay open."""
        plain = self._peer.profile
        # A hub counts UTF-16 units when it cuts a purpose, and the admission must survive that.
        room = (LONGEST_PURPOSE - len(UNATTENDED) - 1) * 2
        start = plain.purpose.encode("utf-16-le", errors="replace")[:room].decode(
            "utf-16-le", errors="ignore"
        )
        self._peer.profile = plain._replace(purpose=f"{start} {UNATTENDED}".strip())
        try:
            with claims.listening(self._journal, plain.session_id, self._holder), self._attendance:
                self._loop()
        except NotJoined:
            self._report(Report("left"))
        finally:
            self._stop.set()
            for worker in list(self._workers.values()):
                worker.join()
            self._peer.profile = plain
            with suppress(HubProblem, NotJoined):
                self._peer.register()

    def _loop(self) -> None:
        attendance, said = self._attendance, ""
        while not self._stop.is_set():
            attendance.step()
            if attendance.outage and said != "outage":
                self._report(Report(said := "outage", attendance.outage.cause))
            if not (attendance.caught_up and attendance.card):
                continue
            if UNATTENDED not in attendance.card.purpose:  # a keepalive or a `join` has registered it since
                with suppress(Unreachable):
                    attendance.card = self._peer.register()
            if said != "ready":
                self._report(Report(said := "ready"))
            for prompt in attendance.take(self._holder, self._concurrency - len(self._workers)):
                worker = self._workers[prompt.msg_id] = threading.Thread(target=self._work, args=(prompt,))
                worker.start()

    def _work(self, prompt: Prompt) -> None:
        try:
            response, error = self._compose(prompt)
            outcome = self._deliver(prompt, response, error)
            event = "dropped" if not outcome.delivered else "failed" if error else "answered"
            self._report(Report(event, error if outcome.delivered else outcome.why_not, prompt))
        except answer_command.Stopped:
            pass
        except (Problem, OSError) as error:
            self._report(Report("dropped", explain(error), prompt))
        finally:
            with suppress(Problem):
                claims.release(self._journal, prompt.msg_id, self._holder)
            del self._workers[prompt.msg_id]
            self._attendance.nudge()

    def _compose(self, prompt: Prompt) -> tuple[object, str]:
        try:
            text = answer_command.run(self._command, prompt, self._seconds, self._stop)
            exchange.check_answer(response := exchange.shaped(text, prompt.response_schema))
        except Problem as failure:
            return None, failure.cause
        return response, ""

    def _deliver(self, prompt: Prompt, response: object, error: str) -> exchange.Answered:
        """The responder has run once; a hub that is away gets the same answer when it returns."""
        session = self._peer.profile.session_id
        while True:
            try:
                return exchange.answer(
                    self._peer.hub, self._journal, session, prompt.msg_id, response, error, patience=0
                )
            except Unreachable:
                if self._stop.wait(0.25) or prompt.expired:
                    raise
