"""The rows that the console last showed, so that it can show them again ahead of git."""

from collections.abc import Sequence
from contextlib import suppress

from miadi_tui.backends.diary.entries import Entry, key
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document


def _document(folder: str) -> Document:
    return Document(places.cache("diary", f"rows-{key(folder)}.json"))


def save(folder: str, entries: Sequence[Entry]) -> None:
    with suppress(OSError):
        _document(folder).write({"entries": [entry[1:] for entry in entries]}, sync=False)


def load(folder: str) -> tuple[Entry, ...]:
    try:
        return tuple(Entry._make((folder, *row)) for row in _document(folder).read()["entries"])
    except (Problem, OSError, LookupError, TypeError):  # only a cache
        return ()
