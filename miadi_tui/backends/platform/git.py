"""git as a program, so that SSH config, credentials, hooks, filters and signing all apply."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from miadi_tui.backends.platform import child, clock, files, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import decode

WRITE_SECONDS = 300  # hooks and uploads can be slow

_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_EDITOR": "true", "LANGUAGE": "en"}
# Set when we run under a git hook; they would point every command at that repository.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_INDEX_SECONDS = 5
# The file that git keeps while each is under way. Aborting one may drop the commits made meanwhile.
_UNDER_WAY = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "BISECT_START": "bisect",
}
MARK = "%at %ae %s"  # names a commit, even once it has been rebased


class Refused(Problem):
    """git said no, in its own words."""


class Unsettled(Problem):
    """A commit made now would be on no branch, or an abort could drop it."""


class Missing(Exception):
    """An object that a partial clone has not downloaded. `git_fetch.download` gets it."""

    def __init__(self, object_id: str) -> None:
        self.object_id = object_id


class Repo(NamedTuple):
    root: str
    git_dir: str
    common_dir: str  # differs from `git_dir` in a linked work tree


class Upstream(NamedTuple):
    remote: str
    branch: str  # on the remote: refs/heads/main
    ref: str  # here: refs/remotes/origin/main

    @property
    def name(self) -> str:
        return self.ref.removeprefix("refs/remotes/")


def run(folder: str, *arguments: str, input: bytes = b"", timeout: float = 60) -> bytes:
    """git's output. It has no terminal, so a wanted passphrase is a refusal and never a prompt."""
    env = {name: value for name, value in os.environ.items() if name not in _REDIRECTING} | _UNATTENDED
    if "fetch" in arguments[:3]:  # fetches repeat unasked, so ssh must not open a dialog either
        env["SSH_ASKPASS_REQUIRE"] = "never"
    try:
        ran = child.run(["git", "-C", folder, *arguments], seconds=timeout, input=input, env=env)
    except FileNotFoundError:
        raise Problem("git is not on PATH", "Install git.") from None
    except child.Overdue:
        raise Refused(f"git {arguments[0]} gave no answer in {timeout:g} s") from None
    if ran.code:
        raise Refused((ran.errors + ran.output).strip() or f"git {arguments[0]} exited {ran.code}")
    return bytes(ran.stdout)


def end_running() -> None:
    """Stop every git command still under way, before this process exits."""
    child.end_running("git")


def text(folder: str, *arguments: str) -> str:
    return os.fsdecode(run(folder, *arguments)).removesuffix("\n")


def literal(paths: Sequence[str]) -> list[str]:
    """Pathspecs that match these names alone, whatever characters they hold."""
    return [f":(literal){path}" for path in paths]


def discover(folder: str) -> Repo | None:
    """The work tree that holds `folder`. None outside one, or where git is not installed."""
    try:
        found = text(folder, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    except Refused as refusal:
        if "not a git repository" in refusal.cause or "cannot change to" in refusal.cause:
            return None
        raise
    except Problem:
        return None
    root, git_dir, common = found.split("\n")
    return Repo(root, git_dir, os.path.realpath(os.path.join(folder, common)))


def branch(repo: Repo) -> str:
    """Empty on a detached HEAD."""
    return text(repo.root, "branch", "--show-current")


def require_settled(repo: Repo) -> None:
    where = places.shorten(repo.root)
    for file, command in _UNDER_WAY.items():
        if os.path.exists(os.path.join(repo.git_dir, file)):
            fix = "End it with `git bisect reset`." if command == "bisect" else "Finish or abort it."
            raise Unsettled(f"git {command} is under way in {where}", fix)
    if not branch(repo):
        raise Unsettled(f"HEAD is detached in {where}", "Switch to a branch.")


def upstream(repo: Repo) -> Upstream | None:
    """What the current branch tracks, else origin/main. None without such a remote."""
    fields = "%(HEAD)%00%(upstream:remotename)%00%(upstream:remoteref)%00%(upstream)"
    for line in text(repo.root, "for-each-ref", f"--format={fields}", "refs/heads").split("\n"):
        current, *tracked = line.split("\0")
        if current == "*" and all(tracked) and tracked[0] != ".":
            return Upstream(*tracked)
    if "origin" in text(repo.root, "remote").split("\n"):
        return Upstream("origin", "refs/heads/main", "refs/remotes/origin/main")
    return None


def watched(repo: Repo, tracked: Upstream | None) -> list[str]:
    """The folders in which a commit, checkout, fetch or push shows."""
    refs = ["refs/heads", *([os.path.dirname(tracked.ref)] if tracked else [])]
    return [repo.git_dir, repo.common_dir, *(os.path.join(repo.common_dir, ref) for ref in refs)]


def log(repo: Repo, format: str, tips: Sequence[str], beyond: str) -> list[str]:
    """A line for each commit that one of `tips` holds and `beyond` does not, newest first."""
    if not tips:
        return []
    asked = "".join(f"{revision}\n" for revision in (*tips, *([f"^{beyond}"] if beyond else []))).encode()
    found = run(repo.root, "rev-list", f"--format={format}", "--ignore-missing", "--stdin", input=asked)
    return decode(found).split("\n")[1::2]


def commits(repo: Repo, *revisions: str) -> list[str]:
    """The id of each revision; empty for one that does not exist yet."""
    asked = os.fsencode("".join(f"{revision}\n" for revision in revisions))
    lines = run(repo.root, "cat-file", "--batch-check=%(objectname)", input=asked).split(b"\n")[:-1]
    return ["" if b" " in line else line.decode() for line in lines]


def _writing(repo: Repo) -> files.Lock:
    return files.Lock(
        places.state("git", "locks", f"{crc32(os.fsencode(repo.git_dir)):08x}"), wait=WRITE_SECONDS
    )


def _await_turn(repo: Repo) -> None:
    """An agent may be committing or starting a rebase, or the git of a writer that was killed."""
    clock.until(lambda: not os.path.exists(os.path.join(repo.git_dir, "index.lock")), _INDEX_SECONDS)
    require_settled(repo)


def holds(repo: Repo, paths: Sequence[str]) -> bool:
    """Whether HEAD has these files as they are in the work tree."""
    present = all(os.path.lexists(os.path.join(repo.root, path)) for path in paths)
    return present and not run(repo.root, "status", "-z", "-uall", "--ignored", "--", *literal(paths))


def commit(repo: Repo, paths: Sequence[str], subject: str) -> str:
    """Commit these paths and nothing else, unless they already are. Returns the short id.

    Other staged work stays staged. Raises `Unsettled` with the index untouched, since an abort
    deletes a file that was merely added.
    """
    named = literal(paths)
    with _writing(repo):
        _await_turn(repo)
        new = run(repo.root, "ls-files", "-z", "--others", "--", *named).split(b"\0")[:-1]
        if not new and holds(repo, paths):
            return text(repo.root, "rev-list", "-1", "--abbrev-commit", "HEAD", "--", *named)
        added = literal([os.fsdecode(path) for path in new])
        # Only where it is needed: git before 2.34 lacks the flag.
        sparse = ["--sparse"] if os.path.exists(os.path.join(repo.git_dir, "info", "sparse-checkout")) else []
        try:
            if added:
                run(repo.root, "add", *sparse, "--intent-to-add", "--", *added)
            only = ("--quiet", "--only", "-F-", "--", *named)
            run(repo.root, "commit", *only, input=subject.encode(errors="replace"), timeout=WRITE_SECONDS)
        except Refused:
            if added:  # leave the index as it was
                with suppress(Refused):
                    run(repo.root, "rm", *sparse, "--quiet", "--cached", "--ignore-unmatch", "--", *added)
            raise
        return text(repo.root, "rev-parse", "--short", "HEAD")


def merge(repo: Repo, revision: str, subject: str) -> None:
    """Never a rebase or a stash. A conflict is undone and reported."""
    plainly = ("--ff", "--commit", "--no-squash", "--no-edit", "--no-autostash")
    with _writing(repo):
        _await_turn(repo)
        try:
            run(repo.root, "merge", *plainly, "-m", subject, revision, timeout=WRITE_SECONDS)
        except Refused as refusal:
            if os.path.exists(os.path.join(repo.git_dir, "MERGE_HEAD")):
                run(repo.root, "merge", "--abort")
                raise Refused(refusal.cause, "The merge was undone; merge by hand.") from None
            raise
