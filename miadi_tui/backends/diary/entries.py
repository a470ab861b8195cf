"""The entries of a diary folder. Their text stays on disk; an index spares reading it again."""

import os
import re
from contextlib import suppress
from hashlib import sha256
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from miadi_tui.backends.diary import entry_text
from miadi_tui.backends.platform import clock, files, places
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.store import Document
from miadi_tui.backends.platform.text import one_line

LARGEST_ENTRY = files.MIB
_MINUTE_NAME = re.compile(r"(\d\d)(\d\d)(\d\d)-(\d\d)(\d\d)\b")
_DAY_NAME = re.compile(r"\d{4}-\d\d-\d\d\b")

GitState = Literal["untracked", "edited", "committed", "pushed"]
Review = Literal["new", "changed", "reviewed"]


class Entry(NamedTuple):
    folder: str
    file: str
    title: str
    date: float
    digest: str = ""  # of the text, whatever its line endings
    session: str = ""
    first: str = ""  # `from` and `to`, verbatim
    last: str = ""
    continues: str = ""
    problem: str = ""  # why it cannot be read
    git: GitState = "untracked"
    review: Review = "new"
    in_repo: bool = False

    @property
    def id(self) -> str:
        return f"diary:{self.file}"

    @property
    def path(self) -> str:
        return os.path.join(self.folder, self.file)

    @property
    def reviewed(self) -> bool:
        return self.review == "reviewed"

    def text(self) -> str:
        return files.read_text(self.path, LARGEST_ENTRY)


_INDEXED = attrgetter("title", "date", "digest", "session", "first", "last", "continues")


def key(name: str) -> str:
    """Any text as a short file name."""
    return sha256(name.encode(errors="backslashreplace")).hexdigest()[:16]


def _named_date(file: str) -> float | None:
    if minute := _MINUTE_NAME.match(file):
        return clock.parse("20{}-{}-{}T{}:{}Z".format(*minute.groups()))
    day = _DAY_NAME.match(file)
    return clock.parse(f"{day[0]}T12:00Z") if day else None  # noon is that day in nearly every zone


def _header(path: str) -> str:
    """The ASCII in a damaged entry's opening. It still names the session, which must not be written again."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read(16_384).translate(None, b"\0\r").decode("ascii", "ignore")
    return ""


def read(folder: str, file: str) -> Entry:
    entry = Entry(folder, file, file[:-3], _named_date(file) or 0)
    try:
        entry = entry if entry.date else entry._replace(date=os.stat(entry.path).st_mtime)
        text = entry.text()
    except (Problem, OSError) as error:
        entry, text = entry._replace(problem=explain(error)), _header(entry.path)
    fields, body = entry_text.split(text)
    title = entry_text.heading(body) or fields.get("title") or fields.get("session_name") or entry.title
    date = clock.parse(fields.get("written")) or entry.date
    session, first, last, continues = (
        fields.get(name, "") for name in ("session", "from", "to", "continues")
    )
    entry = entry._replace(date=date, session=session, first=first, last=last, continues=continues)
    return entry if entry.problem else entry._replace(title=one_line(title, 200), digest=key(text))


def _names(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as found:
            return [
                item.name
                for item in found
                if (name := item.name.lower()).endswith(".md")
                and name != "readme.md"
                and not name.startswith(".")
                and not item.is_dir()
            ]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise Problem(explain(error), "Correct AVA_DIARY_DIR, or the folder's permissions.") from None


class EntryFolder:
    """One folder, read again only where it has changed."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._index = Document(places.cache("diary", f"entries-{key(folder)}.json"))
        self._stamps: dict[str, int] | None = None
        self._entries: list[Entry] = []

    def entries(self, *, remember: bool = True) -> list[Entry]:
        """Newest first; the very same list while no file changes."""
        prefix = os.path.join(self.folder, "")
        stamps = {name: hash(files.stamp(prefix + name) or 0) for name in _names(self.folder)}
        if stamps == self._stamps:
            return self._entries
        if self._stamps is None:
            self._recall()
        before = self._stamps or {}
        known = {entry.file: entry for entry in self._entries if before[entry.file] == stamps.get(entry.file)}
        found = [known.get(name) or read(self.folder, name) for name in stamps]
        found.sort(key=lambda entry: (entry.date, entry.file[:-3]), reverse=True)
        self._stamps, self._entries = stamps, found
        if remember and stamps != before:
            rows = {each.file: (stamps[each.file], *_INDEXED(each)) for each in found if not each.problem}
            with suppress(OSError):  # only a cache
                self._index.write({"entries": rows}, sync=False)
        return found

    def _recall(self) -> None:
        with suppress(Problem, OSError, LookupError, TypeError, AttributeError):
            rows: dict[str, Any] = self._index.read()["entries"]
            self._entries, self._stamps = (
                [Entry(self.folder, name, *row[1:]) for name, row in rows.items()],
                {name: row[0] for name, row in rows.items()},
            )
