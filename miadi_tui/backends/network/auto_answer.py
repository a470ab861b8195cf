"""`mpn serve`: answers prompts with a command, unattended."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from miadi_tui.backends.network import answer_command, claims, exchange
from miadi_tui.backends.network.live_peer import LivePeer
from miadi_tui.backends.network.message_log import MessageLog, me
from miadi_tui.backends.network.peer import NotJoined, Peer
from miadi_tui.backends.network.protocol import LONGEST_PURPOSE, HubProblem, Prompt, Unreachable
from miadi_tui.backends.platform.problem import Problem, explain

UNATTENDED = "[unattended: a program answers, and nobody reads it]"
ServeEvent = Literal["ready", "answered", "failed", "dropped", "outage", "left"]


class ServeReport(NamedTuple):
    """A line of the log. It never holds a prompt or an answer."""

    event: ServeEvent
    detail: str = ""
    prompt: Prompt | None = None


class AutoAnswerer:
    def __init__(
        self,
        peer: Peer,
        log: MessageLog,
        command: str,
        *,
        seconds: float,
        concurrency: int,
        report: Callable[[ServeReport], object],
    ) -> None:
        self._peer, self._log, self._report = peer, log, report
        self._command, self._seconds, self._concurrency = command, seconds, concurrency
        self._holder = claims.Holder("serve", me())
        self._live = LivePeer(peer, log)
        self._stop = threading.Event()
        self._workers: dict[str, threading.Thread] = {}

    def stop(self) -> None:
        self._stop.set()
        self._live.nudge()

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
            with claims.listening(self._log, plain.session_id, self._holder), self._live:
                self._loop()
        except NotJoined:
            self._report(ServeReport("left"))
        finally:
            self._stop.set()
            for worker in list(self._workers.values()):
                worker.join()
            self._peer.profile = plain
            with suppress(HubProblem, NotJoined):
                self._peer.register()

    def _loop(self) -> None:
        live, said = self._live, ""
        while not self._stop.is_set():
            live.step()
            if live.outage and said != "outage":
                self._report(ServeReport(said := "outage", live.outage.cause))
            if not (live.caught_up and live.card):
                continue
            if UNATTENDED not in live.card.purpose:  # a keepalive or a `join` has registered it since
                with suppress(Unreachable):
                    live.card = self._peer.register()
            if said != "ready":
                self._report(ServeReport(said := "ready"))
            for prompt in live.take(self._holder, self._concurrency - len(self._workers)):
                worker = self._workers[prompt.msg_id] = threading.Thread(target=self._work, args=(prompt,))
                worker.start()

    def _work(self, prompt: Prompt) -> None:
        try:
            response, error = self._compose(prompt)
            outcome = self._deliver(prompt, response, error)
            event: ServeEvent = "dropped" if not outcome.delivered else "failed" if error else "answered"
            self._report(ServeReport(event, error if outcome.delivered else outcome.why_not, prompt))
        except answer_command.Stopped:
            pass
        except (Problem, OSError) as error:
            self._report(ServeReport("dropped", explain(error), prompt))
        finally:
            with suppress(Problem):
                claims.release(self._log, prompt.msg_id, self._holder)
            del self._workers[prompt.msg_id]
            self._live.nudge()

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
                    self._peer.hub, self._log, session, prompt.msg_id, response, error, patience=0
                )
            except Unreachable:
                if self._stop.wait(0.25) or prompt.expired:
                    raise
