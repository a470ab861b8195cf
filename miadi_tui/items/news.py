"""Which of the things that await the user are new, and not an old one in another shape."""

from miadi_tui.backends.platform.source import Need
from miadi_tui.backends.terminals.terminal_records import Terminal, Terminals
from miadi_tui.items.feeds import Readings
from miadi_tui.items.queue import queue_of

SETTLE_SECONDS = 0.4  # an agent starts waiting a moment before its request arrives: that is one notice
BACKLOG_SECONDS = 5


def _lost_session(need: Need) -> str:
    return need.item.session_id if isinstance(need.item, Terminal) and need.why == "lost" else ""


class News:
    def __init__(self, opened: float) -> None:
        self.settling: dict[str, float] = {}  # by key: when a new need was first seen
        self._opened = opened
        self._known: set[str] = set()
        self._loaded: set[str] = set()
        self._lost: set[str] = set()  # sessions: a restore moves a lost agent from row to row

    def settled(self, readings: Readings, now: float) -> list[Need]:
        """The new needs that have lasted a moment. Each is returned once."""
        queue = queue_of(readings)
        waiting, asleep = {need.key for need in queue.waiting}, {need.key for need, _ in queue.snoozed}
        known = set()
        for name, reading in readings.items():
            # What was there before the console opened is in sight already, however slowly it loads.
            loading = now < self._opened + BACKLOG_SECONDS or name not in self._loaded
            if isinstance(reading.snapshot, Terminals):
                self._lost -= {each.session_id for each in reading.snapshot.terminals if each.live}
            for need in reading.needs:
                # A dialog that a request stands for: it outlasts the request when answered in the pane.
                covered = need.key not in waiting and need.key not in asleep
                old = need.key in self._known or _lost_session(need) in self._lost
                if covered or old or (loading and need.since < self._opened):
                    known.add(need.key)
        self._loaded |= {name for name, reading in readings.items() if reading.loaded}
        fresh = [need for need in queue.waiting if need.key not in known]
        seen = {need.key: self.settling.get(need.key, now) for need in fresh}
        new = [need for need in fresh if now - seen[need.key] >= SETTLE_SECONDS]
        self._known = known | {need.key for need in new}
        self.settling = {key: at for key, at in seen.items() if key not in self._known}
        self._lost |= {_lost_session(need) for need in queue.waiting if need.key in self._known} - {""}
        return new
