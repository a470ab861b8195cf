"""Every episode of a chronicle, read again only where something has changed."""

import os
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from miadi_tui.backends.chronicle import episodes, heard_state, replies
from miadi_tui.backends.chronicle.clone import TICK, Clone, is_repository, touched
from miadi_tui.backends.chronicle.episode_reader import EpisodeReader
from miadi_tui.backends.chronicle.episodes import Episode
from miadi_tui.backends.chronicle.settings import state_dir
from miadi_tui.backends.chronicle.take import Take
from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.takes import launch_order
from miadi_tui.backends.takes.fetcher import read_fetched


class EpisodeTakes(NamedTuple):
    """One episode, as last read."""

    episode: Episode
    takes: list[Take]
    problem: str = ""
    former: tuple[str, ...] = ()
    marks: object = None  # differs once its folders, state or trees have changed
    read_at: float = 0  # 0: recalled, and not read yet
    restless: bool = False  # may change with time alone


def _takes_and_problem(reader: EpisodeReader) -> tuple[list[Take], str]:
    try:
        reader.scan(reader.index.work_tree())
        reader.index.save()
        return reader.takes(reader.heard()), " ".join(reader.damage)
    except (Problem, OSError) as error:
        problem = explain(error)
    return reader.undecided(problem), problem


class Chronicle:
    def __init__(self, root: str) -> None:
        self.root = root
        self.clone = Clone(root)
        self._own_clones: dict[str, Clone] = {}  # of the episodes that are repositories
        self.by_episode: dict[str, EpisodeTakes] = {}
        self.pending: list[str] = []  # episodes that `update` had no time for
        self.unfinished: list[str] = []  # folders that may yet get a manifest

    @property
    def clones(self) -> list[Clone]:
        return [self.clone, *self._own_clones.values()]

    @property
    def warnings(self) -> list[str]:
        found = [held.problem for held in self.by_episode.values() if held.problem]
        found += [
            f"{places.shorten(self.root)}/{name} has no {episodes.MANIFEST}, so its takes are not listed."
            for name in self.unfinished
            if name not in self.by_episode and os.path.isdir(f"{self.root}/{name}/captures")
        ]
        return [*found, *(warning for clone in self.clones for warning in clone.warnings)]

    def find_clones(self, names: Iterable[str]) -> None:
        self._own_clones = {
            name: self._own_clones.get(name) or Clone(folder)
            for name in names
            if is_repository(folder := f"{self.root}/{name}")
        }

    def _clone_of(self, name: str) -> Clone:
        return self._own_clones.get(name, self.clone)

    def names(self) -> list[str]:
        """Newest first, with those that only upstream has."""
        local = episodes.names(self.root)
        self.unfinished = sorted({*os.listdir(self.root)}.difference(local))
        renamed = {name for held in self.by_episode.values() for name in held.former}
        elsewhere = self.clone.upstream.keys() - self.clone.head.keys() - renamed
        return sorted({*local, *elsewhere}, reverse=True)

    def edited(self, take: Take) -> bool:
        """Whether anything in its folder has changed since its episode was read."""
        held, folder = self.by_episode.get(take.episode.name), f"{take.episode.captures}/{take.name}"
        if not (held and held.read_at):
            return False
        try:
            return any(touched(path, held.read_at) for path in (folder, *os.scandir(folder)))
        except OSError:
            return False

    def _marker(self) -> Callable[[str], object]:
        state, wakes, answers = state_dir(), heard_state.wakes_folder(), replies.folder()
        recent = (time.time() - TICK) * 1e9

        def marks(name: str) -> object:
            here, clone = f"{self.root}/{name}", self._clone_of(name)
            paths = (episodes.manifest_in(here), f"{here}/captures", f"{state}/{name}.json")
            stamps = [*map(files.stamp, (*paths, f"{wakes}/{name}.json", f"{answers}/{name}.jsonl"))]
            if any(stamp and stamp[2] > recent for stamp in stamps):
                return object()
            return hash((*stamps, clone.head.get(name), clone.upstream.get(name), clone.repo, clone.tracked))

        return marks

    def update(self, suspects: Iterable[str] = (), seconds: float | None = None) -> bool:
        """Read the episodes that changed, and `suspects`. True if any take did.

        Those never read before get about `seconds`, and the rest of them stay `pending`.
        """
        self.clone.refresh()
        before, names = self.by_episode, self.names()
        self.find_clones(names)
        for clone in self._own_clones.values():
            clone.refresh()
        marks, suspected = self._marker(), set(suspects)
        known = {name: held for name in names if (held := before.get(name)) and held.read_at}
        unread = self._queue({*names} - known.keys(), hurried=seconds is not None)
        read = {
            name: self._read(name, now, old)
            for name, old in known.items()
            if (now := marks(name)) != old.marks or old.restless or name in suspected
        }
        deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        for name in unread:
            read[name] = self._read(name, marks(name), before.get(name))
            if time.monotonic() > deadline:
                break
        for clone in self.clones:
            clone.release()
        self.pending = [name for name in unread if name not in read]
        by_episode = before | read
        renamed = {former for name in names if name in by_episode for former in by_episode[name].former}
        self.by_episode = {
            name: by_episode[name] for name in names if name in by_episode and name not in renamed
        }
        return self.by_episode.keys() != before.keys() or any(
            name not in before or held[:3] != before[name][:3] for name, held in read.items()
        )

    def _queue(self, unread: set[str], hurried: bool) -> list[str]:
        """Episodes that have just appeared, then those still pending."""
        fresh = sorted(unread.difference(self.pending), reverse=True)
        if fresh and hurried:
            fresh = launch_order.likeliest_first(self.root, fresh, self.clone)
        return [*fresh, *(name for name in self.pending if name in unread)]

    def _read(self, name: str, marks: object, old: EpisodeTakes | None) -> EpisodeTakes:
        started, episode = time.time(), episodes.load(os.path.join(self.root, name))
        reader = EpisodeReader(
            old.episode if old and old.episode == episode else episode, self._clone_of(name)
        )
        takes, problem = _takes_and_problem(reader)
        unsettled = not os.path.exists(heard_state.path(name))  # a recent take will age into the baseline
        restless = bool(problem or reader.index.incomplete) or any(
            take.answering or (unsettled and take.state == "unheard") for take in takes
        )
        takes = old.takes if old and old.takes == takes else takes
        return EpisodeTakes(reader.episode, takes, problem, tuple(reader.former), marks, started, restless)


def read_all(root: str, *, fetch: bool) -> tuple[list[Take], list[str]]:
    """For a command: every take, by episode then in take order, and the warnings."""
    chronicle = Chronicle(root)

    def read(wait_for_fetch: Callable[[], None] = lambda: None) -> None:
        wait_for_fetch()
        chronicle.update()

    if fetch:
        chronicle.find_clones(episodes.names(root))
        for clone in chronicle.clones:
            read_fetched(clone, read)
    else:
        read()
    by_episode = [chronicle.by_episode[name] for name in sorted(chronicle.by_episode)]
    return [take for held in by_episode for take in held.takes], chronicle.warnings
