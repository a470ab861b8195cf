"""Every change that setup has begun, and each file as it was before the first of them."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import TypeVar

from miadi_tui.backends.platform import files, places, user_file
from miadi_tui.backends.platform.problem import damaged
from miadi_tui.backends.platform.store import Document
from miadi_tui.backends.setup.change import KINDS, Change, OwnFile, Part

C = TypeVar("C", bound=Change)


def backups() -> str:
    return places.state("setup-backups")


def _missing_folders(path: str) -> list[str]:
    folder = os.path.dirname(os.path.realpath(path))
    return [] if os.path.exists(folder) else [folder, *_missing_folders(folder)]


class ChangeLog:
    def __init__(self) -> None:
        self._document = Document(places.state("setup.json"))
        self._load()

    def _load(self) -> None:
        content = self._document.read()
        self._originals: dict[str, str] = content.get("originals", {})  # the backup; empty for a new file
        self._folders: list[str] = content.get("folders", [])
        try:
            self.entries: list[tuple[str, Change]] = [
                (each["part"], KINDS[each["kind"]](**each["fields"])) for each in content.get("changes", [])
            ]
        except (KeyError, TypeError):
            raise damaged(self._document.path) from None

    def _save(self) -> None:
        changes = [{"part": part, "kind": each.kind, "fields": asdict(each)} for part, each in self.entries]
        self._document.write({"changes": changes, "originals": self._originals, "folders": self._folders})

    def made(self, kind: type[C]) -> list[C]:
        return [change for _, change in self.entries if isinstance(change, kind)]

    def _ours(self, path: str) -> bool:
        return any(file.path == path and file.stands() for file in self.made(OwnFile))

    def propose(self, part: Part, file: OwnFile) -> None:
        """Plan to write a file of ours, unless it is right already or the user has edited it."""
        if file.stands():
            return
        earlier = [each for each in self.made(OwnFile) if each.path == file.path]
        if earlier and not self._ours(file.path) and self._differs_from_original(file.path):
            part.notes.append(
                f"You have edited {places.shorten(file.path)}, so it stays. Delete it to get a new one."
            )
        else:
            part.changes.append(file)

    def _original(self, path: str) -> bytes | None:
        return user_file.read_bytes(backup) if (backup := self._originals.get(path)) else None

    def _differs_from_original(self, path: str) -> bool:
        return user_file.read_bytes(path) not in (None, self._original(path))

    @contextmanager
    def held(self) -> Iterator[None]:
        """One setup at a time. Once all is undone, nothing of the change log is left."""
        lock = self._document.path + ".lock"
        missing = _missing_folders(lock)
        with files.Lock(lock, wait=0):
            self._load()
            self._folders += missing
            yield
            if not self.entries:
                files.remove(self._document.path)
                files.remove(lock)
                for folder in sorted({backups(), *self._folders}, key=len, reverse=True):
                    with suppress(OSError):  # it holds something of someone else's
                        os.rmdir(folder)

    def apply(self, part: str, change: Change) -> None:
        """The record comes first, so that a change cut short can be repeated or undone."""
        if (path := change.edits) and path not in self._originals:
            backup = ""
            if (data := user_file.read_bytes(path)) is not None:
                name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.path.basename(path).lstrip('.')}"
                files.write(backup := os.path.join(backups(), f"{name}.{os.urandom(2).hex()}"), data)
            self._originals[path] = backup
            self._folders += _missing_folders(path)
        if change.makes:
            self._folders += _missing_folders(change.makes)
        if (part, change) not in self.entries:
            self.entries.append((part, change))
        self._save()
        change.apply()

    def revert(self, part: str, change: Change) -> str:
        """Returns a remark if the file keeps changes of the user's."""
        if (part, change) not in self.entries:
            return ""
        change.revert()
        path, remark, spent = change.edits, "", ""
        # A file written whole is taken back at once, whichever of its versions stands.
        done = [
            entry
            for entry in self.entries
            if entry == (part, change) or (isinstance(change, OwnFile) and entry[1].edits == path)
        ]
        rest = [entry for entry in self.entries if entry not in done]
        if path and not any(each.edits == path for _, each in rest):
            if self._settle(change):
                spent = self._originals[path]
            else:
                remark = f"{places.shorten(path)} keeps what was changed in it since setup."
            del self._originals[path]
        self.entries = rest
        self._save()
        if spent:
            files.remove(spent)
        return remark

    def _settle(self, last: Change) -> bool:
        """Bring back a file's very bytes, if it holds nothing new."""
        path = last.edits
        original, now = self._original(path), user_file.read_bytes(path)
        if now == original:
            return True
        if now is None or (original is None and self._originals[path]):  # the user deleted it, or its backup
            return False
        was, remains = (last.meaning(user_file.decode(path, data).text) for data in (original or b"", now))
        if was != remains and not self._ours(path):
            return False
        if original is None:
            files.remove(os.path.realpath(path))
        else:
            user_file.write_bytes(path, original)
        return True
