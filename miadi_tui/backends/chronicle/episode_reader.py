"""An episode's takes: the work tree and upstream joined, then set against what has been heard."""

import os
import time
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from miadi_tui.backends.chronicle import bundle_index, episodes, heard_state, replies
from miadi_tui.backends.chronicle.bundle import Bundle
from miadi_tui.backends.chronicle.bundle_index import BundleIndex
from miadi_tui.backends.chronicle.clone import Clone, is_repository
from miadi_tui.backends.chronicle.episodes import Episode
from miadi_tui.backends.chronicle.heard_state import CATCH_UP_SECONDS, HeardState
from miadi_tui.backends.chronicle.replies import Reply
from miadi_tui.backends.chronicle.reply_matching import Answers
from miadi_tui.backends.chronicle.take import WORK_TREE, GitState, Take, TakeState
from miadi_tui.backends.platform import clock, files

EXCERPT = 120
ANSWERING_SECONDS = 15 * 60
FRESH_FETCH_SECONDS = 60


class FoundTake(NamedTuple):
    name: str
    key: str
    bundle: Bundle
    source: str
    git: GitState


def _key(take: str, bundle: Bundle) -> str:
    return "" if bundle.reason or not (english := bundle.translation) else f"{take}:{english.sha256}"


def _time_in_name(take: str) -> float:
    numbered = len(take) == 12 and take.isdigit()
    return (numbered and clock.parse(f"20{take[:6]}T{take[6:]}")) or 0


def _start(text: str) -> str:
    return text if len(text) <= EXCERPT else text[: EXCERPT - 3] + "..."


def _replies(*names: str, damage: list[str] | None = None) -> list[Reply]:
    return [reply for name in names for reply in replies.read(name, damage)]


class EpisodeReader:
    """Reads and never marks. Keep one to read again cheaply; it is for one thread at a time."""

    def __init__(self, episode: Episode, clone: Clone | None = None) -> None:
        self.episode = episode
        self.clone = clone or Clone(
            episode.path if is_repository(episode.path) else os.path.dirname(episode.path)
        )
        self.former: list[str] = []  # names it had before it was renamed
        self.found: list[FoundTake] = []
        self.damage: list[str] = []  # in its replies, when they were last read
        self.index = BundleIndex(episode)
        self._bundles: dict[tuple[str, str], Bundle] = {}

    def read(self, before_git: Callable[[], object] = lambda: None) -> list[Take]:
        """In take order. `before_git` runs once the work tree is read: the place to wait for a fetch."""
        work = self.index.work_tree()
        before_git()
        self.clone.refresh()
        self.scan(work)
        self.index.save()
        self.clone.release()
        return self.takes(self.heard())

    @property
    def warnings(self) -> list[str]:
        return [*self.clone.warnings, *self.damage]

    def bundle(self, take: Take) -> Bundle:
        return self._bundles[take.name, take.key]

    def _was_called(self, name: str) -> bool:
        """Receipts are never rewritten, so after a rename they name a folder that is gone."""
        (number, slug), then = episodes.parts(self.episode.name), episodes.parts(name)
        folder = os.path.join(os.path.dirname(self.episode.path), name)
        alike = (number is not None and number == then[0]) or (slug and slug == then[1])
        if not alike or not name.isprintable() or "/" in name or os.path.exists(folder):
            return False
        if any(
            {name, self.episode.name} <= layout.keys() for layout in (self.clone.head, self.clone.upstream)
        ):
            return False  # side by side in one commit, they are two episodes
        manifests = (f"{folder}/{manifest}" for manifest in episodes.MANIFESTS)
        return os.path.exists(heard_state.path(name)) or self.clone.once_held(*manifests)

    def _owned(self, bundle: Bundle) -> Bundle:
        if bundle.episode in (None, self.episode.name, *self.former):
            return bundle
        return bundle._replace(
            reason=f"capture.json belongs to episode {bundle.episode!r:.200}, not this one"
        )

    def scan(self, work: dict[str, Bundle]) -> None:
        """Join the work tree's takes with those of the clone, as it was last refreshed."""
        clone, name = self.clone, self.episode.name
        head, upstream = self.index.in_git(clone, clone.head.get(name, ""), clone.upstream.get(name, ""))
        claimed = {bundle.episode for bundle in (*work.values(), *upstream.values())} - {name}
        self.former = sorted(filter(self._was_called, filter(None, claimed)), reverse=True)
        self.found = []
        for take in sorted({*work, *upstream}):
            here, there, versions = work.get(take), upstream.get(take), []
            if here:
                git: GitState = "committed" if here == head.get(take) else "uncommitted"
                git = "pushed" if here == there else git if clone.repo else "none"
                versions.append(
                    FoundTake(take, _key(take, owned := self._owned(here)), owned, WORK_TREE, git)
                )
            if there and there != here and clone.tracked:
                key = _key(take, owned := self._owned(there))
                if not versions or key != versions[0].key:
                    versions.append(FoundTake(take, key, owned, clone.tracked.name, "upstream"))
            self.found += [found for found in versions if found.key] or versions[:1]
        self._bundles = {(found.name, found.key): found.bundle for found in self.found}

    def heard(self) -> HeardState:
        """As it is on disk, or as a first listen would make it. Nothing is written."""
        heard, clone = HeardState(self.episode.name, self.former), self.clone
        if heard.exists and not heard.blind_at:
            return heard
        long_ago, decided = heard.created - CATCH_UP_SECONDS, {*heard.baseline, *heard.unheard_again}
        old = [
            found
            for found in self.found
            if found.key
            and found.key not in decided
            and (found.bundle.arrived or found.bundle.when or 0) <= long_ago
        ]
        if heard.exists:  # what upstream already held when it could not be seen is not news
            held = clone.takes_before(self.episode.name, heard.blind_at) if old else set()
            old = [found for found in old if found.name in held]
            if clone.as_of > heard.created and not clone.missing:
                heard.blind_at = 0
        elif clone.tracked and (clone.fetched.error or clone.missing):
            heard.blind_at = heard.created
        elif clone.tracked and heard.created - clone.as_of > FRESH_FETCH_SECONDS:
            heard.blind_at = heard.created - 1  # commit times are whole seconds; when in doubt, wake
        heard.baseline |= dict.fromkeys(found.key for found in old)
        return heard

    def replies(self) -> list[Reply]:
        self.damage = []
        return _replies(*self.former, self.episode.name, damage=self.damage)

    def _rows(self, standing: Callable[[FoundTake], tuple[TakeState, str, bool | None, bool]]) -> list[Take]:
        takes, previous, episode = [], "", self.episode
        for found in self.found:
            name, key, bundle, source, git = found
            state, reason, answered, answering = standing(found)
            id = f"take:{episode.name}/{name}" + ("/upstream" if name == previous else "")
            when, text, previous = bundle.when or _time_in_name(name), _start(bundle.english), name
            takes.append(
                Take(id, episode, name, key, when, text, state, reason, source, git, answered, answering)
            )
        return takes

    def takes(self, heard: HeardState) -> list[Take]:
        handed_over, now = heard.handed_over, time.time()
        answers = Answers(self.replies(), handed_over)

        def standing(found: FoundTake) -> tuple[TakeState, str, bool | None, bool]:
            key, wake = found.key, None if found.bundle.labelling else handed_over.get(found.key)
            state: TakeState = "baseline" if key in heard.baseline else "unheard" if key else "waiting"
            answered = True if answers.exist_for(found.name, key) else False if wake else None
            answering = bool(wake and not answered and now - wake.at < ANSWERING_SECONDS and wake.agent_alive)
            return "delivered" if key in heard.delivered else state, found.bundle.reason, answered, answering

        return self._rows(standing)

    def undecided(self, problem: str) -> list[Take]:
        """The takes, when nobody can say which were heard."""
        return self._rows(lambda found: ("waiting", found.bundle.reason or problem, None, False))


@lru_cache(maxsize=4)
def _loaded(episode: Episode, stamp: object) -> BundleIndex:
    return BundleIndex(episode)


def _index(episode: Episode) -> BundleIndex:
    return _loaded(episode, files.stamp(bundle_index.path(episode)))


def indexed_bundle(take: Take) -> Bundle | None:
    """The whole of a take that was read earlier, without checking it again."""
    versions = _index(take.episode).versions(take.name)
    return next((bundle for bundle in versions if not take.key or _key(take.name, bundle) == take.key), None)


def replies_to(take: Take) -> list[Reply]:
    claimed = bundle_of(take).episode
    former = [claimed] if take.key and claimed and claimed != take.episode.name else []
    name = take.episode.name
    return Answers(_replies(*former, name), HeardState(name, former).handed_over).to(take.name, take.key)


def bundle_of(take: Take) -> Bundle:
    """From the index, unless that has been deleted. Empty if the take itself is gone."""
    if bundle := indexed_bundle(take):
        return bundle
    reader = EpisodeReader(take.episode)
    reader.index = _index(take.episode)  # so the next take is found even if the index cannot be saved
    return next((reader.bundle(now) for now in reader.read() if now.id == take.id), Bundle())
