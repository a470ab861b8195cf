"""One episode's checked bundles, remembered by file stamp and by tree id so that each is read once."""

import os
import time
from contextlib import suppress
from hashlib import sha1
from typing import TYPE_CHECKING, Any, NamedTuple

from miadi_tui.backends.chronicle.bundle import LARGEST_TEXT, PURPOSE, Bundle, InvalidTake, Output, check
from miadi_tui.backends.chronicle.clone import TICK, Clone, short_name
from miadi_tui.backends.chronicle.episodes import Episode
from miadi_tui.backends.platform import files, git, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document

if TYPE_CHECKING:
    from miadi_tui.backends.platform.git_objects import Tree

NOT_DOWNLOADED = Bundle("its text is not downloaded into this partial clone yet")
Stamps = dict[str, int]  # of each file that the check asked for
Folder = dict[str, tuple[str, Bundle]]  # each take of a `captures` tree, with its own tree id


class Twin(NamedTuple):
    """A valid take of the work tree. A tree that holds the same blobs needs no check of its own."""

    blobs: dict[str, str]
    bundle: Bundle


def path(episode: Episode) -> str:
    return places.cache("takes", short_name(os.path.dirname(episode.path)), f"{episode.name}.json")


def _stamp(file: str) -> int:
    return hash(files.stamp(file) or ())


def _too_large(name: str) -> InvalidTake:
    return InvalidTake(f"{name} is over the limit of {LARGEST_TEXT:,} bytes")


def _check_folder(folder: str, take: str, blobs: dict[str, str]) -> tuple[Stamps, Bundle]:
    """`blobs` receives the id that git would give each file read."""
    stamps: Stamps = {}

    def read(name: str) -> bytes:
        file = f"{folder}/{name}"
        stamp = files.stamp(file)
        stamps[name] = 0 if stamp and stamp[2] > (time.time() - TICK) * 1e9 else hash(stamp or ())
        if stamp is None:
            raise InvalidTake(f"{name} is missing")
        indirect = "/" in name or os.path.islink(file)
        if indirect and not os.path.realpath(file).startswith(os.path.realpath(folder) + os.sep):
            raise InvalidTake(f"{name} leads outside the take's folder")
        if stamp[1] > LARGEST_TEXT:
            raise _too_large(name)
        try:
            data = files.read_bytes(file, LARGEST_TEXT)
        except Problem:
            raise InvalidTake(f"{name} is not a regular file") from None
        except OSError as error:
            stamps[name] = 0
            raise InvalidTake(f"{name} cannot be read: {error.strerror}") from None
        blobs[name] = sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
        return data

    return stamps, check(take, read)


def _check_tree(clone: Clone, tree_id: str, take: str, twin: Twin | None) -> Bundle:
    objects = clone.objects
    tree: Tree | None = None

    def read(name: str) -> bytes:
        assert tree
        *folders, file = name.split("/")
        if not (blob := objects.below(tree, folders).files.get(file)):
            raise InvalidTake(f"{name} is missing")
        if (data := objects.blob(blob, LARGEST_TEXT)) is None:
            raise _too_large(name)
        return data

    try:
        tree = objects.tree(tree_id)
        if (
            twin
            and twin.blobs.items() <= tree.files.items()
            and twin.blobs.get(PURPOSE) == tree.files.get(PURPOSE)
        ):
            return twin.bundle
        return check(take, read)
    except git.Missing as missing:
        texts = (
            [blob for name, blob in tree.files.items() if name.endswith((".txt", PURPOSE))] if tree else []
        )
        clone.missing.update([missing.object_id, *texts])
        return NOT_DOWNLOADED


class BundleIndex:
    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self._document = Document(path(episode))
        self._work: dict[str, tuple[Stamps, Bundle]] = {}
        self._trees: dict[str, Folder] = {}
        self._twins: dict[str, Twin] = {}
        self._unsaved = False
        self.incomplete = False  # a partial clone lacks some of what `in_git` was asked for
        with suppress(Problem, OSError, LookupError, TypeError, ValueError):  # only a cache
            self._load(self._document.read())

    def _load(self, content: dict[str, Any]) -> None:
        bundles = [
            Bundle._make([*row[:5], tuple(map(Output._make, row[5])), row[6], row[7]])
            for row in content["bundles"]
        ]
        self._work = {take: (stamps, bundles[at]) for take, (stamps, at) in content["work"].items()}
        self._trees = {
            captures: {take: (tree, bundles[at]) for take, (tree, at) in folder.items()}
            for captures, folder in content["trees"].items()
        }

    def save(self) -> None:
        if not self._unsaved:
            return
        self._unsaved = False
        bundles: dict[Bundle, int] = {}

        def numbered(takes: dict[str, tuple[Any, Bundle]]) -> dict[str, tuple[Any, int]]:
            return {
                take: (mark, bundles.setdefault(each, len(bundles))) for take, (mark, each) in takes.items()
            }

        work, trees = numbered(self._work), {tree: numbered(folder) for tree, folder in self._trees.items()}
        with suppress(OSError):
            self._document.write({"work": work, "trees": trees, "bundles": list(bundles)}, sync=False)

    def versions(self, take: str) -> list[Bundle]:
        """What was last seen of a take, the work tree first."""
        entries = [self._work.get(take), *(folder.get(take) for folder in self._trees.values())]
        return [entry[1] for entry in entries if entry]

    def work_tree(self) -> dict[str, Bundle]:
        captures, found = self._episode.captures, {}
        try:
            takes = [entry.name for entry in os.scandir(captures) if entry.is_dir()]
        except (FileNotFoundError, NotADirectoryError):
            takes = []
        for take in takes:
            folder, known = f"{captures}/{take}", self._work.get(take)
            if known and all(_stamp(f"{folder}/{name}") == stamp for name, stamp in known[0].items()):
                found[take] = known
            else:
                blobs: dict[str, str] = {}
                _, bundle = found[take] = _check_folder(folder, take, blobs)
                if not bundle.reason:
                    self._twins[take] = Twin(blobs, bundle)
        self._unsaved |= found != self._work
        self._work = found
        return {take: bundle for take, (_, bundle) in found.items()}

    def in_git(self, clone: Clone, *captures: str) -> list[dict[str, Bundle]]:
        """The takes of each `captures` tree; an empty id has none."""
        before = self._trees
        self._trees = dict(before)
        for tree in filter(None, captures):
            if not self._holds(tree):
                self._read_tree(clone, tree)
        self.incomplete = not all(map(self._holds, filter(None, captures)))
        if any(captures):  # a reader that leaves git out must not cost the others their cache
            self._trees = {tree: folder for tree, folder in self._trees.items() if tree in captures}
        self._unsaved |= self._trees != before
        return [{take: entry[1] for take, entry in self._trees.get(tree, {}).items()} for tree in captures]

    def _holds(self, captures: str) -> bool:
        known = self._trees.get(captures)
        return known is not None and all(bundle != NOT_DOWNLOADED for _, bundle in known.values())

    def _read_tree(self, clone: Clone, captures: str) -> None:
        known = {
            (take, tree): bundle
            for folder in self._trees.values()
            for take, (tree, bundle) in folder.items()
            if bundle != NOT_DOWNLOADED
        }
        try:
            self._trees[captures] = {
                take: (tree, known.get((take, tree)) or _check_tree(clone, tree, take, self._twins.get(take)))
                for take, tree in clone.objects.tree(captures).folders.items()
            }
        except git.Missing as missing:
            clone.missing.add(missing.object_id)
