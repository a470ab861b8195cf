"""Commits that wait for git to settle, and pushes that wait for the user. Takes and entries pass through."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, TypeVar

from miadi_tui.backends.outgoing import unattended
from miadi_tui.backends.platform import files, git, places
from miadi_tui.backends.platform.git import Repo
from miadi_tui.backends.platform.problem import Problem, damaged, explain
from miadi_tui.backends.platform.source import Need
from miadi_tui.backends.platform.store import Document

T = TypeVar("T")
System = Literal["takes", "diary"]
_TICK_NS = 20_000_000
_SETTLED = "git has settled, so it can be committed now."


class Held(Problem):
    """Not done, and recorded in the outbox."""


class Waiting(NamedTuple):
    step: Literal["commit", "push"]
    system: System
    root: str
    paths: Sequence[str]  # from the root
    subject: str = ""  # of a commit
    then_push: bool = False
    unpushed: Sequence[str] = ()  # of a push: the revisions that select what upstream lacks
    reason: str = ""
    failed: bool = False  # git refused the queued commit, so only the user tries it again
    since: float = 0

    @property
    def id(self) -> str:
        """A repository has one push, however many commits wait for it."""
        return f"{self.step}:{self.root}" + (f"/{self.paths[0]}" if self.step == "commit" else "")

    @property
    def files(self) -> list[str]:
        return [os.path.join(self.root, path) for path in self.paths]

    @property
    def need(self) -> Need:
        return Need(self, self.system, self.step, self.since)


def _document() -> Document:
    return Document(places.state("git", "outbox.json"))


def recorded() -> list[Waiting]:
    """Oldest first."""
    try:
        return [Waiting(**stored) for stored in _document().read().get("waiting", {}).values()]
    except (TypeError, AttributeError) as error:
        raise damaged(_document().path, error) from None


def _record(item: Waiting) -> None:
    with _document().edit() as content:
        before = content.setdefault("waiting", {}).get(item.id, {})
        content["waiting"][item.id] = item._replace(
            paths=list(dict.fromkeys([*before.get("paths", ()), *item.paths])),
            then_push=item.then_push or before.get("then_push", False),
            since=before.get("since") or time.time(),
        )._asdict()


def forget(item: Waiting) -> None:
    """Unless more was asked of it since it was read."""
    with _document().edit() as content:
        stored = content.get("waiting", {}).get(item.id)
        if stored and {*stored["paths"]} <= {*item.paths} and stored["then_push"] <= item.then_push:
            del content["waiting"][item.id]


def repository(item: Waiting) -> Repo:
    if repo := git.discover(item.root):
        return repo
    raise Problem(f"{places.shorten(item.root)} is no longer a git repository")


def commit(repo: Repo, system: System, paths: Sequence[str], subject: str, *, then_push: bool = False) -> str:
    """The short id. Where git might drop the commit, it is queued instead, and `Held` says why."""
    item = Waiting("commit", system, repo.root, paths, subject, then_push)
    try:
        flush(repo)
        made = git.commit(repo, paths, subject)
    except git.Unsettled as unsettled:
        _record(item._replace(reason=str(unsettled)))
        raise Held(f"the commit is queued, and its files stay in the work tree: {unsettled}") from None
    for earlier in recorded():
        if earlier.id == item.id:  # git refused it before
            _finish(repo, earlier._replace(then_push=earlier.then_push and not then_push))
            forget(earlier)
    return made


def commit_each(items: Sequence[T], commit_one: Callable[[T], str]) -> list[str]:
    """If one has to be queued, the rest still get their turn."""
    made, held = [], None
    for item in items:
        try:
            made.append(commit_one(item))
        except Held as problem:
            held = problem
    if held:
        raise held
    return made


def push(repo: Repo, system: System, paths: Sequence[str]) -> str:
    """Push with nobody watching, and return the branch. What does not go out waits, and `Held` says why."""
    try:
        pushed = unattended.push(repo, paths)
    except Problem as problem:
        if (tracked := git.upstream(repo)) is None:
            raise
        unpushed = [f"refs/heads/{name}" if (name := git.branch(repo)) else tracked.branch, f"^{tracked.ref}"]
        _record(Waiting("push", system, repo.root, paths, unpushed=unpushed, reason=str(problem)))
        raise Held(f"the push waits for `p` in miadi-console: {problem}") from None
    _forget_pushed(repo)
    return pushed.name


def _finish(repo: Repo, item: Waiting) -> str:
    if not (present := [path for path in item.paths if os.path.lexists(os.path.join(repo.root, path))]):
        raise Problem(f"{item.paths[0]} is no longer in the work tree")
    made = git.commit(repo, present, item.subject)
    if item.then_push:
        with suppress(Held):
            push(repo, item.system, present)
    forget(item)
    return made


def retry(item: Waiting) -> str:
    """Make a queued commit now, and its push if one was asked for. Returns the short id."""
    try:
        return _finish(repository(item), item)
    except Problem as problem:
        if any(each.id == item.id for each in recorded()):
            _record(item._replace(reason=str(problem), failed=not isinstance(problem, git.Unsettled)))
        raise


def _is_pushed(item: Waiting) -> bool:
    asked = ("rev-list", "-1", "--ignore-missing", *item.unpushed, "--", *git.literal(item.paths))
    return item.step == "push" and not git.text(item.root, *asked)


def _forget_pushed(repo: Repo) -> None:
    for item in recorded():
        if item.root == repo.root and _is_pushed(item):
            forget(item)


def flush(repo: Repo) -> None:
    """Make this repository's queued commits, oldest first. Each keeps its own failure."""
    _forget_pushed(repo)
    for item in recorded():
        if item.root == repo.root and item.step == "commit" and not item.failed:
            with suppress(Problem):
                retry(item)


class OutboxWatch:
    """What still waits, with today's reason. Once started, it makes queued commits as git settles."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._started = False
        self._flushing = threading.Lock()
        self._folders: list[str] = []
        self._stamps: object = None
        self._found: list[Waiting] = []

    def start(self) -> None:
        self._started, self._stamps = True, None
        with suppress(OSError):  # else its busier parent would be watched
            files.make_folder(os.path.dirname(_document().path))

    def watched(self) -> list[str]:
        return [os.path.dirname(_document().path), *self._folders]

    def read(self) -> list[Waiting]:
        stamps = [files.stamp(path) for path in self.watched()]
        if stamps != self._stamps:
            # File times are coarse: what has only just changed may change again with the same stamp.
            lasting = all(time.time_ns() - stamp[2] > _TICK_NS for stamp in stamps if stamp)
            self._folders = []
            self._found = [now for item in recorded() if (now := self._current(item))]
            self._stamps = stamps if lasting else None
        return self._found

    def _current(self, item: Waiting) -> Waiting | None:
        try:
            repo = repository(item)
            self._folders += git.watched(repo, git.upstream(repo))
            if item.step == "push":
                if not _is_pushed(item):
                    return item
                self._flush(repo)
                return None
            git.require_settled(repo)
            if not item.then_push and git.holds(repo, item.paths):  # the user has committed it
                self._flush(repo, done=item)
                return None
        except Problem as problem:
            return item._replace(reason=str(problem))
        if item.failed:
            return item
        self._flush(repo)
        return item._replace(reason=_SETTLED)

    def _flush(self, repo: Repo, done: Waiting | None = None) -> None:
        """On a thread, since hooks and remotes can be slow."""

        def run() -> None:
            try:
                if done:
                    forget(done)
                flush(repo)
            except (Problem, OSError) as error:
                self._found = [item._replace(reason=explain(error)) for item in self._found]
            else:
                self._stamps = None  # another repository may have had to wait for this one
            finally:
                self._flushing.release()
                self._changed()

        if self._started and self._flushing.acquire(blocking=False):
            threading.Thread(target=run, daemon=True).start()
