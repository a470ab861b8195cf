"""Takes for the console: the whole chronicle, kept current."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

from miadi_tui.backends.chronicle import episodes, heard_state, listener_presence, replies, transcriptions
from miadi_tui.backends.chronicle.clone import Clone
from miadi_tui.backends.chronicle.listener_presence import Presence
from miadi_tui.backends.chronicle.settings import state_dir
from miadi_tui.backends.chronicle.take import WORK_TREE, Take
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import Need, Source, noted_in
from miadi_tui.backends.platform.store import Document
from miadi_tui.backends.takes import take_cache
from miadi_tui.backends.takes.all_episodes import Chronicle
from miadi_tui.backends.takes.fetcher import Fetcher

FETCH_SECONDS = 19
WATCHED_TAKES = 100  # of each: the newest, and those not yet heard. A slow sweep covers the rest.
SWEPT_TAKES, SWEEP_SECONDS = 400, 120
RESTLESS_SECONDS = 20  # between reads while something may change with no file to show it
FIRST_SLICE_SECONDS, SLICE_SECONDS = 0.03, 0.5


class Groups(NamedTuple):
    """By the state that each take shows, newest first."""

    unheard: list[Take]
    unanswered: list[Take]
    answering: list[Take]
    missed: list[Take]  # baseline, though recorded since the console's first run: nobody may have heard it
    waiting: list[Take]  # with the failed
    delivered: list[Take]
    baseline: list[Take]


class Takes(NamedTuple):
    root: str
    takes: Sequence[Take]  # newest first
    groups: Groups
    needs: Sequence[Need]
    problems: Sequence[str]
    listeners: Mapping[str, Presence]  # by episode
    clone: Clone  # live, so that a fetch which finds nothing repaints nothing
    recheck: Callable[[Take], None]  # for a take in sight: an edit that no watch saw is read at once
    unread: int = 0  # episodes that a first launch has yet to reach


def _first_run() -> Document:
    return Document(places.state("takes", "first-run.json"))


def _grouped(takes: Sequence[Take], first_run: float) -> Groups:
    groups = Groups([], [], [], [], [], [], [])
    by_state = groups._asdict() | {"failed": groups.waiting}
    for take in takes:
        shown = take.shown
        by_state["missed" if shown == "baseline" and take.when >= first_run else shown].append(take)
    return groups


def _needs(groups: Groups) -> list[Need]:
    failed = [take for take in groups.waiting if take.shown == "failed"]
    awaiting = (*groups.unheard, *groups.unanswered, *groups.missed, *failed)
    return [Need(take, "takes", take.shown, take.when) for take in awaiting]


class TakesSource(Source[Takes]):
    def __init__(self) -> None:
        super().__init__()
        self._chronicle: Chronicle | None = None
        self._fetchers: dict[Clone, Fetcher] = {}
        self._changing_fetchers, self._closed = threading.RLock(), False
        self._snapshot: Takes | None = None
        self._basis: object = None
        self._live = self._unsaved = False
        self._slice = FIRST_SLICE_SECONDS
        self._swept_at = float("-inf")
        self._hot: list[Take] = []
        self._in_sight: list[Take] = []
        self._elsewhere: list[str] = []

    def problems_elsewhere(self) -> list[str]:
        """What another system has against takes, for whoever knows both. Asked at each sweep."""
        return []

    def _open(self) -> Chronicle:
        root = episodes.root()
        if self._chronicle is None or self._chronicle.root != root:
            self._keep_fetching(())
            self._chronicle, self._snapshot, self._hot = Chronicle(root), None, []
        return self._chronicle

    def recall(self) -> Takes | None:
        try:
            chronicle = self._open()
        except Problem:
            return None
        chronicle.by_episode = take_cache.load(chronicle.root)
        return self._publish(chronicle, changed=True) if chronicle.by_episode else None

    def start(self) -> None:
        self._live = True
        with suppress(Problem, OSError):  # each read reports it
            self._since_first_run()

    def close(self) -> None:
        self._closed = True
        self._keep_fetching(())
        self._save()

    def _keep_fetching(self, clones: Sequence[Clone]) -> None:
        with self._changing_fetchers:
            clones = () if self._closed else clones  # a read may be under way as we close
            for gone in {*self._fetchers}.difference(clones):
                self._fetchers.pop(gone).close()
            for clone in clones:
                if clone not in self._fetchers:
                    self._fetchers[clone] = Fetcher(clone, lambda: FETCH_SECONDS, self.poke)
                    self._fetchers[clone].start()
                if clone.missing:
                    self._fetchers[clone].nudge()

    def read(self) -> Takes:
        chronicle = self._open()
        if not self._live:
            return self._publish(chronicle, chronicle.update(chronicle.by_episode))
        due = time.monotonic() + self._slice
        changed = chronicle.update(self._suspects(chronicle), self._slice)
        self.catching_up = bool(chronicle.pending)
        self._keep_fetching(chronicle.clones)
        if chronicle.pending:
            self.poke()
        elif not changed:  # in a quiet moment
            self._save()
        self._unsaved |= changed
        snapshot = self._publish(chronicle, changed)
        # The rest of a read grows with the chronicle. If slices did not, a first read would be quadratic.
        self._slice = min(self._slice * 3, max(SLICE_SECONDS, 4 * (time.monotonic() - due)))
        restless = snapshot.listeners or any(held.restless for held in chronicle.by_episode.values())
        self.period = RESTLESS_SECONDS if restless else SWEEP_SECONDS
        return snapshot

    def _save(self) -> None:
        if self._unsaved and self._chronicle:
            self._unsaved = False
            take_cache.save(self._chronicle.root, list(self._chronicle.by_episode.values()))

    def _recheck(self, take: Take) -> None:
        if self._chronicle and self._chronicle.edited(take):
            self._in_sight = [take]
            self.poke()

    def _suspects(self, chronicle: Chronicle) -> set[str]:
        """Episodes in which a take's own files may have changed."""
        suspects = {take.episode.name for take in (*self._hot, *self._in_sight) if chronicle.edited(take)}
        if self._snapshot and time.monotonic() - self._swept_at > SWEEP_SECONDS * 0.9:
            self._swept_at, swept = time.monotonic(), 0
            self._elsewhere = self.problems_elsewhere()
            for held in sorted(chronicle.by_episode.values(), key=attrgetter("read_at")):
                if swept < SWEPT_TAKES and held.read_at:
                    suspects.add(held.episode.name)
                    swept += len(held.takes) + 5
        return suspects

    def _since_first_run(self) -> float:
        first = _first_run().read().get("at")
        if first is None and self._live:
            with _first_run().edit() as content:
                first = content.setdefault("at", time.time())
        return float(first or "inf")

    def _publish(self, chronicle: Chronicle, changed: bool) -> Takes:
        problems = [*chronicle.warnings, *self._elsewhere]
        first_run, listeners, transcribing = float("inf"), {}, transcriptions.read_all()
        with noted_in(problems):
            listeners = listener_presence.everywhere()
            first_run = self._since_first_run()
        if self._snapshot is None or changed or self._basis != (first_run, transcribing):
            self._basis = (first_run, transcribing)
            takes = [take for held in chronicle.by_episode.values() for take in reversed(held.takes)]
            takes = transcriptions.explained(takes, transcribing)
            takes.sort(key=attrgetter("when", "id"), reverse=True)
            groups = _grouped(takes, first_run)
            hot = (takes, groups.waiting, groups.unheard)
            self._hot = list(
                {take for each in hot for take in each[:WATCHED_TAKES] if take.source == WORK_TREE}
            )
            self._snapshot = Takes(
                chronicle.root, takes, groups, _needs(groups), (), {}, chronicle.clone, self._recheck
            )
        unread = sum(name not in chronicle.by_episode for name in chronicle.pending)
        self._snapshot = self._snapshot._replace(
            problems=list(dict.fromkeys(problems)), listeners=listeners, unread=unread
        )
        return self._snapshot

    def watched(self) -> Iterable[str]:
        if (chronicle := self._chronicle) is None or chronicle.pending:
            return ()
        return [
            *(
                chronicle.root,
                state_dir(),
                heard_state.wakes_folder(),
                replies.folder(),
                transcriptions.folder(),
            ),
            *(f"{chronicle.root}/{name}/captures" for name in chronicle.by_episode),
            *(os.path.join(chronicle.root, name) for name in chronicle.unfinished),
            *(f"{take.episode.captures}/{take.name}" for take in self._hot),
            *(folder for clone in chronicle.clones for folder in clone.watched()),
        ]
