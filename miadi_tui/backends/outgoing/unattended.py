"""A push with nobody watching, which goes out only if it holds nothing but takes and diary entries."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from miadi_tui.backends.chronicle import take_commits
from miadi_tui.backends.platform import publishing
from miadi_tui.backends.platform.git import Repo, Upstream
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.publishing import Behind, Commit, Outgoing
from miadi_tui.backends.platform.text import count

ENTRY_SUBJECT = "[diary] "
_ENTRY_NAME = re.compile(r"\d{6}-\d{4}-.*\.md")
_ATTEMPTS = 4


def _is_ours(outgoing: Outgoing, commit: Commit, asked: Sequence[str]) -> bool:
    """A subject proves nothing by itself, so the files must be those of that take, or one entry."""
    if commit.parents[1:]:
        return publishing.is_our_merge(outgoing, commit)
    changes = publishing.changes(outgoing.repo, commit)
    if not changes or any(status not in ("A", "M") for status, _ in changes):
        return False
    if commit.subject.startswith(ENTRY_SUBJECT):
        folder, name = os.path.split(changes[0][1])
        in_diary = name.lower().endswith(".md") and folder in map(os.path.dirname, asked)
        return len(changes) == 1 and (in_diary or bool(_ENTRY_NAME.fullmatch(name)))
    return take_commits.is_one_take(commit.subject, [path for _, path in changes], asked)


def _only_ours(outgoing: Outgoing, asked: Sequence[str]) -> Outgoing:
    if others := [commit for commit in outgoing.commits if not _is_ours(outgoing, commit, asked)]:
        besides = f"{count(len(others), 'commit')} besides takes and entries"
        raise Problem(f"it would also publish {besides}: {publishing.listed(others)}")
    return outgoing


def push(repo: Repo, paths: Sequence[str]) -> Upstream:
    """Push for the sake of these committed files, merging if need be, unless anything else would go too."""
    for _ in range(_ATTEMPTS):
        outgoing = _only_ours(publishing.review(repo), paths)
        with suppress(Behind):
            if outgoing.commits:
                publishing.send(_only_ours(publishing.catch_up(outgoing), paths))
            return outgoing.tracked
    raise Problem(f"{outgoing.tracked.name} changed during each of {_ATTEMPTS} attempts")
