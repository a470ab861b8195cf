"""Which text of each entry the user has reviewed. The marks are ours, never in the diary's folder."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from miadi_tui.backends.diary import entries
from miadi_tui.backends.diary.entries import Entry, Review
from miadi_tui.backends.diary.git_state import DiaryGit
from miadi_tui.backends.platform import clock, files, places
from miadi_tui.backends.platform.store import Document

# By file: the digest that was reviewed, or None for an entry that is known to be unreviewed.
Marks = Mapping[str, str | None]
_AN_EARLIER_TEXT = "committed"


def review_of(entry: Entry, marks: Marks) -> Review:
    mark = marks.get(entry.file)
    return "new" if mark is None else "reviewed" if mark == entry.digest else "changed"


class Reviews:
    def __init__(self, folder: str) -> None:
        self._folder = os.path.realpath(folder)
        self._document = Document(places.state("diary", f"reviews-{entries.key(self._folder)}.json"))

    def stamp(self) -> object:
        return files.stamp(self._document.path)

    def marks(self) -> Marks:
        marks: Marks = self._document.read().get("marks", {})
        return marks

    def note_first_sight(self, found: Iterable[Entry], history: DiaryGit) -> None:
        """Record what is committed now, once, so that whatever is committed later is told from it."""
        if not os.path.isdir(self._folder) or "first_sight" in self._document.read():
            return
        committed = {
            entry.file: _AN_EARLIER_TEXT if history.state(entry.file) == "edited" else entry.digest
            for entry in found
            if entry.file in history.states
        }
        with self._document.edit() as content:
            if "first_sight" not in content:
                marks = committed | content.get("marks", {})
                content.update(folder=self._folder, first_sight=clock.iso(), marks=marks)

    def set(self, marks: Marks) -> Marks:
        """Returns the marks that these replace, which undo the change."""
        with self._document.edit() as content:
            stored = content.setdefault("marks", {})
            before = {file: stored.get(file) for file in marks}
            stored.update(marks)
        return before

    @contextmanager
    def own_edit(self, file: str) -> Iterator[None]:
        """A reviewed entry stays so through what the user does to it inside this block."""
        before = entries.read(self._folder, file)
        reviewed = review_of(before, self.marks()) == "reviewed"
        try:
            yield
        finally:  # an editor may save and still exit with an error
            if reviewed:
                self.set({file: entries.read(self._folder, file).digest})
