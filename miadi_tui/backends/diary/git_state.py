"""Where entries stand in git. git itself is asked, so that filters and line-ending rules apply."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.diary import entries, jobs
from miadi_tui.backends.diary.entries import Entry, GitState
from miadi_tui.backends.diary.jobs import DiaryJob
from miadi_tui.backends.outgoing import outbox, unattended
from miadi_tui.backends.platform import files, git, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import decode


class DiaryGit(NamedTuple):
    repo: git.Repo | None = None
    tracked: git.Upstream | None = None
    states: Mapping[str, GitState] = {}  # of the files that HEAD holds

    def state(self, file: str) -> GitState:
        return self.states.get(file, "untracked")

    def watched(self) -> list[str]:
        return git.watched(self.repo, self.tracked) if self.repo else []

    def stamp(self) -> list[object]:
        """Changes with every commit, checkout, fetch and push."""
        log = [os.path.join(self.repo.git_dir, "logs/HEAD")] if self.repo else []
        return [files.stamp(path) for path in (*self.watched(), *log)]


def _names(folder: str, *arguments: str) -> list[str]:
    return [name for name in git.text(folder, *arguments).split("\0") if name]


def read(folder: str) -> DiaryGit:
    repo = git.discover(folder)
    if repo is None:
        return DiaryGit()
    tracked = git.upstream(repo)
    if not git.text(folder, "rev-list", "-1", "--ignore-missing", "HEAD", "--"):
        return DiaryGit(repo, tracked)
    held = _names(folder, "ls-tree", "-z", "--name-only", "HEAD")
    states: dict[str, GitState] = dict.fromkeys(held, "pushed" if tracked else "committed")
    if tracked:
        plainly = ("-z", "--format=", "--name-only", "--relative", "--no-renames", "--no-show-signature")
        for name in _names(folder, "log", *plainly, "--no-follow", "HEAD", "--not", "--remotes", "--", "."):
            if name in states:
                states[name] = "committed"
    for line in _names(folder, "status", "-z", "--no-renames", "--untracked-files=no", "--", ":(glob)*"):
        if (name := os.path.basename(line[3:])) in states:
            states[name] = "edited"
    return DiaryGit(repo, tracked, states)


def repo_of(folder: str) -> git.Repo:
    if repo := git.discover(folder):
        return repo
    raise Problem(f"{places.shorten(folder)} is not in a git repository", "Run `git init` there.")


def changes(entry: Entry) -> str:
    """What a commit would record; for an entry with nothing to commit, its latest commit."""
    if entry.git == "untracked":
        return "\n".join(f"+{line}" for line in entry.text().removesuffix("\n").split("\n"))
    # Unlike `git diff`, `diff-index` never rewrites the index.
    asked = ("diff-index", "HEAD") if entry.git == "edited" else ("log", "-1", "--format=")
    output = git.run(entry.folder, *asked, "-p", "--no-color", "--", *git.literal([entry.file]))
    _, start, hunks = decode(output).partition("\n@@")
    return (start + hunks).strip("\n")


def _path(repo: git.Repo, folder: str, file: str) -> str:
    return os.path.relpath(os.path.join(os.path.realpath(folder), file), repo.root)


def commit(folder: str, file: str, *, then_push: bool = False) -> str:
    """Commit that one file under its present title, unless it already is. Returns the short id."""
    repo, subject = repo_of(folder), unattended.ENTRY_SUBJECT + entries.read(folder, file).title
    return outbox.commit(repo, "diary", [_path(repo, folder, file)], subject, then_push=then_push)


def publish(folder: str, file: str) -> str:
    """Push a committed entry, with nobody watching. Returns the branch pushed to."""
    repo = repo_of(folder)
    return outbox.push(repo, "diary", [_path(repo, folder, file)])


def shipped(job: DiaryJob, state: Callable[[str], GitState | None]) -> bool:
    """All that a failed job had left was a commit or a push, and that has since been made."""
    enough = ("pushed",) if job.goal == "push" else ("committed", "pushed")
    return job.stopped_at_git and all(state(path) in enough for path in job.written)


def give_up(step: outbox.Waiting) -> None:
    """Stop waiting for a commit or a push. A failed job that had nothing else left goes with it."""
    for job in jobs.listed():
        jobs.change(job.session, lambda now: None if jobs.only_ships(now, step.files) else {})
    outbox.forget(step)


def state_of(path: str) -> GitState | None:
    with suppress(Problem):
        return read(os.path.dirname(path)).state(os.path.basename(path))
    return None
