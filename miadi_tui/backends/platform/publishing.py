"""What a push would send, and sending just that."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.platform import git, git_fetch, places
from miadi_tui.backends.platform.git import Repo, Upstream
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count

_MERGE_SUBJECT = "Merge upstream (miadi-console)"
_RACED = ("(stale info)", "(fetch first)", "(non-fast-forward)", "but expected", "incorrect old value")
_NAMED = 3


class Behind(git.Refused):
    """Upstream has commits that this clone lacks, or it has moved since they were counted."""


class Rewritten(Problem):
    """Upstream has dropped commits that this clone still holds."""


class Commit(NamedTuple):
    id: str
    short: str
    parents: list[str]
    subject: str

    def __str__(self) -> str:
        return f"{self.short} {self.subject}"


class Outgoing(NamedTuple):
    """A push as it was looked over. Sending it sends this and no more, whatever is committed meanwhile."""

    repo: Repo
    tracked: Upstream
    head: str
    tip: str  # upstream's; empty before the first push
    commits: list[Commit]  # newest first


def target(repo: Repo) -> Upstream:
    tracked = git.upstream(repo)
    if tracked is None:
        raise Problem(
            f"{places.shorten(repo.root)} has no remote", "Add one with `git remote add origin URL`."
        )
    git.require_settled(repo)
    if tracked.branch != f"refs/heads/{(current := git.branch(repo))}":
        raise Problem(
            f"branch {current} would be pushed onto {tracked.name}",
            f"Switch branch, or run `git push -u {tracked.remote} HEAD` once.",
        )
    return tracked


def listed(commits: Sequence[Commit]) -> str:
    more = f"; and {len(commits) - _NAMED:,} more" if commits[_NAMED:] else ""
    return "; ".join(map(str, commits[:_NAMED])) + more


def _once_published(repo: Repo, tracked: Upstream, tip: str) -> set[str]:
    """The marks of what upstream has dropped. The reflog tells of fetches that were not ours."""
    earlier = git.text(repo.root, "rev-list", "--walk-reflogs", tracked.ref, "--").split()
    with suppress(git.Refused):  # where it stood before its first entry, as after a clone
        earlier.append(
            git.text(repo.root, "rev-parse", "-q", "--verify", f"{tracked.ref}@{{{len(earlier)}}}")
        )
    return git_fetch.note_dropped(repo, tracked, earlier, tip)


def review(repo: Repo) -> Outgoing:
    """Fetch, then list what a push would send. Raises `Rewritten` if it would undo a purge."""
    tracked = target(repo)
    error = git_fetch.fetch(repo, tracked).error
    if error and "couldn't find remote ref" not in error:
        raise git.Refused(error)
    head, tip = git.commits(repo, tracked.branch, tracked.ref)
    if error and tip:
        raise Rewritten(
            f"{tracked.name} was deleted, and a push would publish all of it again",
            f"If you mean to, run `git push {tracked.remote} HEAD` in {places.shorten(repo.root)}.",
        )
    found = git.log(repo, "%H%x00%h%x00%P%x00%s%x00" + git.MARK, [head] if head else [], tip)
    rows = [line.split("\0") for line in found]
    marked = [
        (Commit(id, short, parents.split(), subject), mark) for id, short, parents, subject, mark in rows
    ]
    dropped = _once_published(repo, tracked, tip) if tip and marked else set()
    if back := [commit for commit, mark in marked if git_fetch.digest(mark) in dropped]:
        raise Rewritten(
            f"{tracked.name} was rewritten, and a merge or a push would publish again "
            f"{count(len(back), 'commit')} that it dropped: {listed(back)}",
            f"In {places.shorten(repo.root)}, run `git rebase -i {tracked.name}` and keep only what is new.",
        )
    return Outgoing(repo, tracked, head, tip, [commit for commit, _ in marked])


def _is_behind(outgoing: Outgoing) -> bool:
    lacking = ("rev-list", "-1", outgoing.tip, f"^{outgoing.head}", "--")
    return bool(outgoing.tip and git.text(outgoing.repo.root, *lacking))


def send(outgoing: Outgoing) -> None:
    repo, tracked, head, tip, _ = outgoing
    if _is_behind(outgoing):
        raise Behind(f"{tracked.name} has commits that this clone lacks.")
    # This is a fast-forward, so the lease forces nothing. It refuses an upstream rewound since the review.
    only = (f"--force-with-lease={tracked.branch}:{tip}", "--no-follow-tags", "--", tracked.remote)
    try:
        git.run(repo.root, "push", *only, f"{head}:{tracked.branch}", timeout=git.WRITE_SECONDS)
    except git.Refused as refusal:
        if any(words in refusal.cause for words in _RACED):
            raise Behind(f"{tracked.name} has just changed.") from None
        raise
    git_fetch.note_dropped(repo, tracked, [], head)


def catch_up(outgoing: Outgoing) -> Outgoing:
    """Merge the upstream that was reviewed, if this clone is behind it, and review again."""
    if not _is_behind(outgoing):
        return outgoing
    git.merge(outgoing.repo, outgoing.tip, _MERGE_SUBJECT)
    return review(outgoing.repo)


def merge_and_send(agreed: Outgoing, now: Outgoing) -> Outgoing | None:
    """Merge the upstream of `now`, then push. If more than was agreed would go, returns that, unsent."""
    merged = catch_up(now)
    if not all(each in agreed.commits or is_our_merge(merged, each) for each in merged.commits):
        return merged
    send(merged)
    return None


def changes(repo: Repo, commit: Commit) -> list[tuple[str, str]]:
    """Each status and path. For a merge, only what is in neither parent."""
    asked = ("-r", "-z", "-c", "--root", "--no-commit-id", "--no-renames", "--name-status", commit.id)
    fields = git.text(repo.root, "diff-tree", *asked).split("\0")[:-1]
    return list(zip(fields[::2], fields[1::2], strict=True))


def is_our_merge(outgoing: Outgoing, commit: Commit) -> bool:
    return (
        commit.subject == _MERGE_SUBJECT
        and len(commit.parents) == 2
        and all(other.id != commit.parents[1] for other in outgoing.commits)
        and not changes(outgoing.repo, commit)
    )
