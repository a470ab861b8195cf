"""What a folder holds that its last commit does not. Plumbing only: `git diff` may rewrite the index."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.platform import files, git
from miadi_tui.backends.platform.text import count, decode

SECONDS = 5
LARGEST_FILE = files.MIB  # a bigger one is only named, like a binary one
MOST_NEW_FILES, MOST_NEW_BYTES = 1000, 8 * files.MIB
MOST_LINES = 50_000
_LOOKING = ("-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "core.bigFileThreshold=1m")
_NUMSTAT = re.compile(r"([\d-]+)\t([\d-]+)\t(?:\0([^\0]*)\0)?([^\0]*)\0")


class Changed(NamedTuple):
    path: str  # from the folder that was asked about
    added: int = 0
    removed: int = 0
    new: bool = False  # not tracked yet
    was: str = ""  # its path before a rename
    unread: bool = False  # binary, too big, or one new file too many


class Diffstat(NamedTuple):
    branch: str  # the commit's short id on a detached HEAD
    files: tuple[Changed, ...]

    @property
    def summary(self) -> str:
        """`+81 −1`; empty if nothing has changed."""
        added, removed = sum(each.added for each in self.files), sum(each.removed for each in self.files)
        if added or removed:
            return f"+{added} −{removed}"
        return count(len(self.files), "file") if self.files else ""


class Hunk(NamedTuple):
    path: str
    text: str  # from its @@ line on


def _ask(folder: str, *arguments: str) -> str:
    return os.fsdecode(git.run(folder, *_LOOKING, *arguments, timeout=SECONDS))


def _compare(folder: str, *options: str) -> str:
    plainly = (
        "diff-index",
        "--relative",
        "-M",
        "--no-ext-diff",
        "--no-textconv",
        "--ignore-submodules=dirty",
    )
    try:
        return _ask(folder, *plainly, "HEAD", *options)
    except git.Refused:
        if git.text(folder, "rev-list", "-1", "--ignore-missing", "HEAD", "--"):
            raise
        empty_tree = git.text(folder, "hash-object", "-t", "tree", "--stdin")  # before the first commit
        return _ask(folder, *plainly, empty_tree, *options)


def _new_text(path: str) -> str | None:
    """A link is its target's name, as in git: what it points to is never read."""
    with suppress(OSError):
        found = os.lstat(path)
        if stat.S_ISLNK(found.st_mode):
            return os.readlink(path)
        if stat.S_ISREG(found.st_mode) and found.st_size <= LARGEST_FILE:
            with open(path, "rb") as file:
                data = file.read(LARGEST_FILE)
            return None if b"\0" in data[:8000] else decode(data)
    return None


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _untracked(folder: str) -> list[str]:
    return _ask(folder, "ls-files", "-oz", "--exclude-standard").split("\0")[:-1]


def _branch(repo: git.Repo) -> str:
    return git.branch(repo) or git.text(repo.root, "rev-parse", "--short", "HEAD")


def _tracked(folder: str) -> list[Changed]:
    return [
        Changed(path, unread=True, was=was)
        if added == "-"
        else Changed(path, int(added), int(removed), was=was)
        for added, removed, was, path in _NUMSTAT.findall(_compare(folder, "--numstat", "-z", "--", "."))
    ]


def _joined(branch: str, folder: str, tracked: Iterable[Changed], untracked: Iterable[str]) -> Diffstat:
    changed, room = list(tracked), MOST_NEW_BYTES
    for number, path in enumerate(untracked):
        text = _new_text(os.path.join(folder, path)) if number < MOST_NEW_FILES and room > 0 else None
        room -= len(text or "")
        changed.append(Changed(path, len(_lines(text or "")), new=True, unread=text is None))
    return Diffstat(branch, tuple(sorted(changed)))


def diffstat(folder: str) -> Diffstat | None:
    """Staged, unstaged and new files at or under `folder`. None outside a work tree."""
    if not folder or (repo := git.discover(folder)) is None:
        return None
    return _joined(_branch(repo), folder, _tracked(folder), _untracked(folder))


def _holders(path: str) -> set[str]:
    """For `a/b/c`: the root, `a/` and `a/b/`."""
    return {"", *(path[: slash.end()] for slash in re.finditer("/(?=.)", path, re.DOTALL))}


def diffstats(repo: git.Repo, folders: Iterable[str]) -> dict[str, Diffstat]:
    """From one look at the repository. A folder that a rename leaves or enters needs a look of its own."""
    tracked: dict[str, list[Changed]] = defaultdict(list)
    untracked: dict[str, list[str]] = defaultdict(list)
    crossed: set[str] = set()
    for each in _tracked(repo.root):
        crossed |= _holders(each.path) ^ _holders(each.was or each.path)
        for top in _holders(each.path):
            tracked[top].append(each._replace(path=each.path[len(top) :], was=each.was[len(top) :]))
    for path in _untracked(repo.root):
        for top in _holders(path):
            untracked[top].append(path[len(top) :])
    branch, root = _branch(repo), os.path.join(repo.root, "")
    tops = {each: os.path.join(os.path.realpath(each), "").removeprefix(root) for each in folders}
    return {
        folder: _joined(branch, folder, tracked[top], untracked[top])
        for folder, top in tops.items()
        if top not in crossed and os.path.isdir(folder)
    }


def _path(header: str) -> str:
    """The file that a patch's header names. git quotes an odd name as C would."""
    name: str = next(
        each for each in re.findall(r"^(?:---|\+\+\+) (.*?)\t?$", header, re.M)[::-1] if each != "/dev/null"
    )
    if name.startswith('"'):
        name = os.fsdecode(os.fsencode(name[1:-1]).decode("unicode_escape").encode("latin-1"))
    return name[2:]


def hunks(folder: str, found: Diffstat) -> list[Hunk]:
    """By path. Where there are more than `MOST_LINES` changed lines, the biggest changes are left out."""
    shown, room = [], MOST_LINES
    for each in sorted(found.files, key=lambda each: each.added + each.removed)[:MOST_NEW_FILES]:
        if (room := room - each.added - each.removed) >= 0 and not each.unread:
            shown.append(each)
    tracked = [path for each in shown if not each.new for path in (each.path, each.was) if path]
    patch = _compare(folder, "--patch", "--", *git.literal(tracked)) if tracked else ""
    listed = []
    for part in re.split(r"^diff --git .*\n", patch, flags=re.M):
        header, *changes = re.split(r"^(?=@@ )", part, flags=re.M)
        listed += [Hunk(_path(header), decode(os.fsencode(text)).removesuffix("\n")) for text in changes]
    for each in shown:
        if each.new and (lines := _lines(_new_text(os.path.join(folder, each.path)) or "")):
            listed.append(Hunk(each.path, "\n+".join([f"@@ -0,0 +1,{len(lines)} @@", *lines])))
    return sorted(listed, key=lambda hunk: hunk.path)
