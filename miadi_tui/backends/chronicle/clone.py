"""The git repository around a chronicle: what HEAD and upstream hold for each episode."""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING
from zlib import crc32

from miadi_tui.backends.platform import git, git_fetch, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document

if TYPE_CHECKING:
    from miadi_tui.backends.platform.git_objects import Objects

TICK = 0.02  # file times are coarse: a file changed this recently may change again unnoticed
TRUSTED_SECONDS = 120
Layout = dict[str, str]  # each episode's name, with the id of its `captures` tree


def touched(path: "str | os.DirEntry[str]", since: float) -> bool:
    try:
        return os.stat(path).st_ctime > since - TICK
    except OSError:
        return False


def short_name(path: str) -> str:
    """Stands for a path in the name of a file of ours."""
    return f"{crc32(os.fsencode(path)):08x}"


def is_repository(folder: str) -> bool:
    """A clone of its own, or a submodule."""
    return os.path.exists(os.path.join(folder, ".git"))


class Clone:
    """`folder` is a chronicle, or an episode that is a repository of its own. None leaves git out."""

    def __init__(self, folder: str | None) -> None:
        self.folder = folder
        self.repo: git.Repo | None = None
        self.tracked: git.Upstream | None = None
        self.fetched = git_fetch.Fetched()
        self.as_of = 0.0  # of the last fetch that `upstream` is sure to reflect
        self.problem = ""
        self.head: Layout = {}
        self.upstream: Layout = {}
        self.missing: set[str] = set()  # objects that a partial clone has yet to download
        self._commits: list[str] = []
        self._located = self._looked = 0.0
        self._objects: Objects | None = None
        self._known: dict[tuple[str, ...], bool] = {}

    @property
    def objects(self) -> "Objects":
        if self._objects is None:
            from miadi_tui.backends.platform.git_objects import Objects

            assert self.repo
            self._objects = Objects(self.repo)
        return self._objects

    def release(self) -> None:
        self._objects = None

    @property
    def warnings(self) -> list[str]:
        found = [self.problem] if self.problem else []
        if self.tracked and self.fetched.error:
            reason = " ".join(self.fetched.error.split()).partition(" Please make sure you have")[0]
            if "(publickey" in reason:
                reason += " If the key has a passphrase, `ssh-add` it."
            found.append(f"Cannot fetch {self.tracked.name}, so newer takes may be missing: {reason}")
        return found

    def watched(self) -> list[str]:
        return git.watched(self.repo, self.tracked) if self.repo else []

    def locate(self) -> None:
        """Find the repository and its upstream, without reading either."""
        if self.repo and not any(touched(folder, self._located) for folder in self.repo[1:]):
            return
        self._located = time.time()
        try:
            self.repo = self.repo or (git.discover(self.folder) if self.folder else None)
            self.tracked, self.problem = git.upstream(self.repo) if self.repo else None, ""
        except Problem as problem:
            self.problem = f"git cannot read the chronicle: {problem}"
        if self.repo and self.tracked and not self.fetched.tried:
            # Someone else's failure may be long over; a fetch of our own will tell.
            self.fetched = git_fetch.last_fetch(self.repo, self.tracked)._replace(error="")

    def refresh(self) -> None:
        """Follow commits, checkouts and fetches. Next to free when there were none."""
        now, since = time.time(), self._looked
        self.as_of = self.fetched.succeeded
        if 0 <= now - since < TRUSTED_SECONDS and not any(touched(path, since) for path in self.watched()):
            return
        self._looked = now
        self.locate()
        if self.repo is None:
            return
        self.as_of, self.problem = self.fetched.succeeded, ""
        try:
            commits = git.commits(self.repo, "HEAD", *([self.tracked.ref] if self.tracked else []))
            if commits != self._commits:
                self.head, self.upstream, *_ = *self._layouts(commits), {}
                self._commits, self._known = commits, {}
        except Problem as problem:
            self.problem = f"git cannot read the chronicle: {problem}"
        except git.Missing as missing:
            self.missing.add(missing.object_id)
            self._looked = 0

    def _layouts(self, commits: list[str]) -> list[Layout]:
        cache, known = Document(places.cache("takes", f"{short_name(self.folder or '')}.commits.json")), {}
        with suppress(Problem, OSError):
            known = cache.read()
        found = {commit: known[commit] if commit in known else self.layout(commit) for commit in {*commits}}
        if found != known:
            with suppress(OSError):
                cache.write(found, sync=False)
        return [found[commit] for commit in commits]

    def layout(self, commit: str) -> Layout:
        if not commit:
            return {}
        assert self.repo and self.folder
        inside = os.path.relpath(self.folder, self.repo.root)
        top = self.objects.below(self.objects.tree(commit), [] if inside == "." else inside.split("/"))
        trees = {name: self.objects.tree(tree) for name, tree in top.folders.items()}
        trees.setdefault(os.path.basename(self.folder), top)  # the folder may itself be an episode
        return {name: tree.folders["captures"] for name, tree in trees.items() if "captures" in tree.folders}

    def takes_before(self, episode: str, moment: float) -> set[str]:
        """The takes that upstream held at that time."""
        if not (self.repo and self.tracked and self.upstream):
            return set()
        before = f"--min-age={int(moment)}"
        commit = git.text(self.repo.root, "rev-list", "-1", "--first-parent", before, self.tracked.ref, "--")
        try:
            captures = self.layout(commit).get(episode)
            return set(self.objects.tree(captures).folders) if captures else set()
        except git.Missing as missing:
            self.missing.add(missing.object_id)
            return set()

    def once_held(self, *paths: str) -> bool:
        """Whether one of these files is anywhere in the history."""
        if paths not in self._known and self.repo and any(self._commits):
            with suppress(git.Refused):
                history = ("rev-list", "-1", *filter(None, self._commits), "--", *git.literal(paths))
                self._known[paths] = bool(git.text(self.repo.root, *history))
        return self._known.get(paths, False)
