"""Every change to what has been heard. Each reads the state afresh under the episode's lock."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from miadi_tui.backends.chronicle import heard_state
from miadi_tui.backends.chronicle.episode_reader import EpisodeReader
from miadi_tui.backends.chronicle.episodes import Episode
from miadi_tui.backends.chronicle.heard_state import HeardState, Wake
from miadi_tui.backends.chronicle.take import Take
from miadi_tui.backends.platform import processes
from miadi_tui.backends.platform.processes import Process


class HeardMark(NamedTuple):
    """Where one take stands, enough to put it back there."""

    key: str
    baseline: bool
    delivered: bool
    wake: Wake | None = None


@contextmanager
def editing(reader: EpisodeReader) -> Iterator[HeardState]:
    """`reader` must have read. The first change to an episode creates its file as a first listen does."""
    with heard_state.lock(reader.episode.name):
        heard = reader.heard()
        yield heard
        heard.save()


def _put(heard: HeardState, mark: HeardMark) -> HeardMark:
    key = mark.key
    before = HeardMark(key, key in heard.baseline, key in heard.delivered, heard.wakes.pop(key, None))
    if mark.wake:
        heard.wakes[key] = mark.wake
    if mark.delivered:
        heard.delivered[key] = None
    else:
        heard.delivered.pop(key, None)
    if mark.baseline and not before.baseline:
        heard.baseline = dict.fromkeys(sorted([*heard.baseline, key]))
    elif not mark.baseline:
        heard.baseline.pop(key, None)
    return before


def hear(reader: EpisodeReader, keys: Sequence[str]) -> list[HeardMark]:
    """No listener will wake on these, and no answer is owed. Returns what `restore` needs."""
    with editing(reader) as heard:
        return [_put(heard, HeardMark(key, key in heard.baseline, True)) for key in keys]


def unhear(reader: EpisodeReader, keys: Sequence[str]) -> list[HeardMark]:
    """The next listener wakes on these."""
    with editing(reader) as heard:
        heard.unheard_again += keys
        return [_put(heard, HeardMark(key, False, False)) for key in keys]


def restore(reader: EpisodeReader, marks: Sequence[HeardMark]) -> None:
    with editing(reader) as heard:
        for mark in marks:
            _put(heard, mark)


class Marking:
    """Marks takes of any episodes. What was done can be undone, even if a later episode fails."""

    def __init__(self, began: Callable[[], object] = lambda: None) -> None:
        self._began = began  # called once there is something to undo
        self._before: list[tuple[Episode, list[HeardMark]]] = []

    def apply(
        self, mark: Callable[[EpisodeReader, Sequence[str]], list[HeardMark]], takes: Sequence[Take]
    ) -> None:
        for episode in dict.fromkeys(take.episode for take in takes):
            keys = [take.key for take in takes if take.episode == episode]
            self._before.append((episode, mark(_read(episode), keys)))
            if len(self._before) == 1:
                self._began()

    def undo(self) -> None:
        for episode, marks in self._before:
            restore(_read(episode), marks)


def _read(episode: Episode) -> EpisodeReader:
    reader = EpisodeReader(episode)
    reader.read()
    return reader


def claim(reader: EpisodeReader, agent: Process | None) -> tuple[list[Take], list[Take]]:
    """Reserve the unheard takes for this process. Returns them, then all of the episode's.

    A claim dies with its process, so a listener killed before `confirm` leaves them to the next.
    """
    me = processes.find(os.getpid())
    assert me
    with editing(reader) as heard:
        takes = reader.takes(heard)
        free = [
            take
            for take in takes
            if take.state == "unheard" and not ((wake := heard.wakes.get(take.key)) and wake.under_way)
        ]
        if free:
            wake = Wake(*me, time.time(), len(reader.replies()), *(agent or (0, "")))
            heard.wakes |= {take.key: wake for take in free}
        return free, takes


def confirm(reader: EpisodeReader, takes: Sequence[Take]) -> None:
    """The wake has been written out."""
    with editing(reader) as heard:
        for take in takes:
            heard.delivered[take.key] = None
            if wake := heard.wakes.get(take.key):
                heard.wakes[take.key] = wake._replace(written=True)
