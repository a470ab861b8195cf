"""Unsent text, kept on disk as it is typed, and in memory while the disk refuses it."""

from contextlib import suppress

from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.store import Document

_unsaved: dict[str, tuple[str, str]] = {}  # by file: what it is about, and the text


def _document(about: str) -> Document:
    from hashlib import sha256

    return Document(places.state("drafts", sha256(about.encode(errors="replace")).hexdigest()[:32] + ".json"))


def read(about: str) -> str:
    document = _document(about)
    if unsaved := _unsaved.get(document.path):
        return unsaved[1]
    return str(document.read().get("text", ""))


def keep(about: str, text: str) -> None:
    """Empty text removes the draft. After an OSError, this process can still read it."""
    document = _document(about)
    _unsaved[document.path] = about, text
    if text:
        document.write({"about": about, "text": text})
    else:
        files.remove(document.path)
    _unsaved.pop(document.path, None)


def on_disk(about: str) -> bool:
    return _document(about).path not in _unsaved


def save_the_rest() -> list[str]:
    """Try the disk once more, and return the texts that it still refuses."""
    for about, text in list(_unsaved.values()):
        with suppress(OSError):
            keep(about, text)
    return [text for _, text in _unsaved.values() if text]
