"""A folder's entries with their git state and review, kept current at little cost."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.diary import git_state
from miadi_tui.backends.diary.entries import Entry, EntryFolder, key
from miadi_tui.backends.diary.git_state import DiaryGit
from miadi_tui.backends.diary.reviews import Marks, Reviews, review_of
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.store import Document

_DAMAGED_NAMED = 3


class EntryListing(NamedTuple):
    entries: tuple[Entry, ...] = ()
    problems: tuple[str, ...] = ()


class EntryLister:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.history = DiaryGit()
        self._files, self._reviews = EntryFolder(folder), Reviews(folder)
        self._found: list[Entry] | None = None
        self._git_stamp: object = None
        self._git_problem = ""
        self._basis: object = None
        self._listing = EntryListing()

    def read(self) -> EntryListing:
        found = self._files.entries()
        # Stamps are taken before what they stand for is read, so a change meanwhile is seen next time.
        stamp = self.history.stamp()
        if found is not self._found or stamp != self._git_stamp or not self.history.repo or self._git_problem:
            self._found, self._git_stamp = found, stamp
            self._read_history()
        basis = (found, self.history, self._git_problem, self._reviews.stamp())
        if basis != self._basis:
            self._basis, self._listing = basis, self._list(found)
        return self._listing

    def _read_history(self) -> None:
        try:
            self.history = git_state.read(self.folder) if os.path.isdir(self.folder) else DiaryGit()
            self._git_problem = ""
        except Problem as problem:
            self._git_problem = f"git cannot read {places.shorten(self.folder)}: {problem}"

    def _list(self, found: list[Entry]) -> EntryListing:
        problems = [self._git_problem] if self._git_problem else []
        marks: Marks = {}
        try:
            if not self._git_problem:
                self._reviews.note_first_sight(found, self.history)
            marks = self._reviews.marks()
        except (Problem, OSError) as error:
            problems.append(f"Review marks cannot be used: {explain(error)}")
        damaged = [entry.problem for entry in found if entry.problem]
        problems += damaged[:_DAMAGED_NAMED]
        if more := len(damaged[_DAMAGED_NAMED:]):
            problems.append(f"{more:,} more cannot be read; each gives its reason in the list.")
        state, in_repo = self.history.state, self.history.repo is not None
        listed = (
            entry._replace(git=state(entry.file), review=review_of(entry, marks), in_repo=in_repo)
            for entry in found
        )
        return EntryListing(tuple(listed), tuple(problems))


def _shown(folder: str) -> Document:
    return Document(places.cache("diary", f"rows-{key(folder)}.json"))


def keep_shown(folder: str, entries: Sequence[Entry]) -> None:
    """So that the next console can show these rows ahead of git."""
    with suppress(OSError):
        _shown(folder).write({"entries": [entry[1:] for entry in entries]}, sync=False)


def last_shown(folder: str) -> tuple[Entry, ...]:
    try:
        return tuple(Entry._make((folder, *row)) for row in _shown(folder).read()["entries"])
    except (Problem, OSError, LookupError, TypeError):  # only a cache
        return ()
