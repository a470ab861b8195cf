"""Files in formats of our own. Each carries a version; a damaged one is kept and reported."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem, damaged

if TYPE_CHECKING:
    import sqlite3

LARGEST_DOCUMENT = 64 * files.MIB


def _other_version(path: str, found: object, known: int) -> Problem:
    return Problem(
        f"{path} has format version {found}, and this release reads {known}", "Upgrade miadi-console."
    )


class Document:
    """One JSON object in a file, with a `version` key that callers never see."""

    def __init__(self, path: files.AnyPath, version: int = 1) -> None:
        self.path = os.fspath(path)
        self._version = version

    def read(self) -> dict[str, Any]:
        """The content; empty if the file does not exist yet."""
        try:
            content = json.loads(files.read_bytes(self.path, LARGEST_DOCUMENT))
            if not isinstance(content, dict) or "version" not in content:
                raise ValueError("no version")
        except FileNotFoundError:
            return {}
        except ValueError as error:
            raise damaged(self.path, error) from None
        if (version := content.pop("version")) != self._version:
            raise _other_version(self.path, version, self._version)
        return content

    def write(self, content: dict[str, Any], *, sync: bool = True) -> None:
        files.write(self.path, json.dumps({"version": self._version, **content}) + "\n", sync=sync)

    @contextmanager
    def edit(self) -> Iterator[dict[str, Any]]:
        """Change the content in place, under a lock. An exception leaves the file as it was."""
        with files.Lock(places.lock(self.path)):
            content = self.read()
            before = json.dumps(content)
            yield content
            if json.dumps(content) != before:
                self.write(content)


def database(path: files.AnyPath, schema: str, version: int = 1) -> "sqlite3.Connection":
    """An owner-only SQLite file in WAL and autocommit mode. `schema` must use IF NOT EXISTS."""
    import sqlite3

    path = os.fspath(path)
    # Switching a new file to WAL does not wait for other connections, so openers take turns.
    with files.Lock(places.lock(path)):
        if not os.path.exists(path):
            os.close(files.open_file(path, os.O_RDWR))
        connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        try:
            (found,) = connection.execute("PRAGMA user_version").fetchone()
            if not found:
                connection.execute("PRAGMA journal_mode = WAL")
                connection.executescript(f"BEGIN; {schema}; PRAGMA user_version = {version}; COMMIT")
        except sqlite3.Error as error:
            connection.close()
            passing = isinstance(error, sqlite3.OperationalError)
            fix = "Check its permissions, and the free space." if passing else "Repair it, or move it aside."
            raise Problem(f"{path} cannot be opened ({error})", fix) from None
    if found and found != version:
        connection.close()
        raise _other_version(path, found, version)
    return connection
