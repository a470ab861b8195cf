"""Gives each agent its latest turn, and the ending that the user has yet to see."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.agents import turn_log
from miadi_tui.backends.agents.turn import Turn
from miadi_tui.backends.platform import attention, files, jsonl
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.redact import redact
from miadi_tui.backends.platform.source import noted_in
from miadi_tui.backends.terminals import seen_marks
from miadi_tui.backends.terminals.seen_marks import Marks
from miadi_tui.backends.terminals.terminal_records import Terminal

SETTLE_SECONDS = 2  # an agent may say that it is idle before its reply is on disk
KEPT_DAYS = 30
_LOG_TAIL = files.MIB // 4


class _Known(NamedTuple):
    transcript: str = ""
    basis: object = None  # the transcript's stamp
    state: tuple[str, float] = ("", 0)
    turn: Turn = Turn()
    log_path: str = ""
    log: object = None  # the turn log's stamp
    marks: Marks = Marks()


def forget_old_logs() -> None:
    with suppress(OSError), os.scandir(turn_log.folder()) as logs:
        for log in logs:
            if time.time() - log.stat().st_mtime > KEPT_DAYS * 86_400:
                os.unlink(log.path)


def _marks(path: str) -> Marks:
    events = jsonl.read(path, last=_LOG_TAIL)
    if any(event.get("version") != turn_log.VERSION for event in events):
        raise Problem(f"{path} has a format that this release does not read", "Upgrade miadi-console.")
    return seen_marks.marks_of(events)


def _settling(terminal: Terminal) -> bool:
    return terminal.state == "idle" and 0 <= time.time() - terminal.since < SETTLE_SECONDS


class TurnTracker:
    """Once `witnessing`, it logs the endings that no hook has, and the panes that the user looks at."""

    def __init__(self, *, gauging: bool = True) -> None:
        self._gauging = gauging  # the use of context, which costs a second reading of each transcript
        self.witnessing_since: float | None = None
        self.settling = False  # whether a reply may be about to reach the disk
        self.unseen: Sequence[Terminal] = ()
        self._known: dict[str, _Known] = {}

    def transcripts(self) -> list[str]:
        return [known.transcript for known in list(self._known.values()) if known.transcript]

    def log_stamps(self) -> object:
        return [files.stamp(known.log_path) for known in self._known.values() if known.log_path]

    def follow(self, terminals: Sequence[Terminal], problems: list[str], *, hurried: bool) -> list[Terminal]:
        """When `hurried`, only agents whose state has just changed have their transcripts looked at."""
        before, known, found = self._known, {}, []
        self._looked_at: set[str] | None = None
        self.settling = False
        for terminal in terminals:
            if terminal.session_id:
                with noted_in(problems):
                    now = self._update(terminal, before.get(terminal.session_id, _Known()), hurried)
                    if terminal.live or terminal.session_id not in known:  # it may have left another pane
                        known[terminal.session_id] = now
                    terminal = self._told(terminal, now)
            found.append(terminal)
        self._known, self.unseen = known, [each for each in found if each.unseen == "done" and each.pane]
        return found

    def _is_watched(self, terminal: Terminal) -> bool:
        if terminal.pane is None:
            return False
        if self._looked_at is None:
            self._looked_at = attention.panes(terminal.pane.server.socket)
        return terminal.pane.pane_id in self._looked_at

    def _update(self, terminal: Terminal, known: _Known, hurried: bool) -> _Known:
        state, settling = (terminal.state, terminal.since), _settling(terminal)
        if not hurried or settling or state != known.state:
            known = self._with_turn(terminal, known._replace(state=state))
        if not terminal.live:
            return known
        known = self._with_marks(terminal, known)
        turn, since = known.turn, self.witnessing_since
        if terminal.state not in ("idle", "unknown"):
            return known
        # A hook heard this turn begin, and its agent calls none when one fails.
        unheard = known.marks.began and turn.outcome == "error" and turn.at > known.marks.stopped_at
        if since is None:
            failed = turn._replace(last_message=redact(turn.last_message)) if unheard else None
            return known._replace(log=None, marks=Marks(failed)) if failed else known
        if unheard or (turn.outcome and turn.at > max(since, known.marks.stopped_at)):
            unlogged = turn.prompted_at > known.marks.stopped_at or turn.unprompted
            by_user = not turn.unprompted if unlogged else None
            words, watched = redact(turn.last_message), self._is_watched(terminal)
            turn_log.ended(
                terminal.session_id, turn.outcome, words, watched=watched, at=turn.at, by_user=by_user
            )
            return self._with_marks(terminal, known)
        logged = known.marks.stopped_at > terminal.since - SETTLE_SECONDS and not known.marks.began
        self.settling |= settling and not (turn.outcome and logged)
        return known

    def _with_turn(self, terminal: Terminal, known: _Known) -> _Known:
        path = known.transcript
        borrowed = terminal.job and terminal.session_id not in path  # until it has one of its own
        if not path or borrowed or (stamp := files.stamp(path)) is None:
            path = terminal.kind.transcript(
                terminal.session_id, terminal.config, terminal.cwd, terminal.transcript
            )
            stamp = files.stamp(path) if path else None
        if stamp is None or stamp == known.basis:
            return known
        turn = terminal.kind.last_turn(path)
        context = terminal.kind.gauge(path).percent if terminal.live and self._gauging else None
        # A title that lies too far back to be read again still holds.
        turn = turn._replace(title=turn.title or known.turn.title, context=context)
        return known._replace(transcript=path, basis=stamp, turn=turn)

    def _with_marks(self, terminal: Terminal, known: _Known) -> _Known:
        path = known.log_path or turn_log.path(terminal.session_id)
        if (stamp := files.stamp(path)) == known.log and known.log_path:
            return known
        return known._replace(log_path=path, log=stamp, marks=_marks(path))

    def _told(self, terminal: Terminal, known: _Known) -> Terminal:
        turn = known.turn
        ending = seen_marks.news(known.marks, turn, terminal.state)
        if ending is None:
            return terminal._replace(turn=turn)
        whole = turn.outcome == ending.outcome and turn.last_message.endswith(ending.last_message)
        words = turn.last_message if whole else ending.last_message
        turn = turn._replace(outcome=ending.outcome, end=ending.end, at=ending.at, last_message=words)
        terminal = terminal._replace(turn=turn, unseen=ending.outcome)
        if self.witnessing_since is None and ending.outcome == "done" and self._is_watched(terminal):
            return terminal._replace(unseen="")
        return terminal

    def notice_looks(self, looked_at: set[str]) -> None:
        """A finished turn is seen once its pane is before the user. An error stays until it is dealt with."""
        seen_marks.mark(each for each in self.unseen if each.pane and each.pane.pane_id in looked_at)
