"""A finished entry: its frontmatter and name as the kit reads them, and its way into the folder."""

import json
import os
import re
import time
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from miadi_tui import __version__
from miadi_tui.backends.diary import entries, entry_text
from miadi_tui.backends.diary.reviews import Reviews
from miadi_tui.backends.diary.talk import Conversation
from miadi_tui.backends.platform import clock, files, git, processes
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.redact import redact_strictly
from miadi_tui.backends.platform.text import fold, visible

_KIT_READS = 600  # it looks for `session` and `from` in so many opening characters
_PLAIN = re.compile(r"[\w/](?:[\w/.,()+@~=' -]|:(?=\w))*(?<! )")


class NewEntry(NamedTuple):
    folder: str
    stem: str
    text: str


def slug(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", fold(title)).strip("-")[:60].rstrip("-") or "session"


def _quoted(value: str) -> str:
    return json.dumps(visible(value), ensure_ascii=False)


def _scalar(value: str) -> str:
    return value if not value or _PLAIN.fullmatch(value) else _quoted(value)


def compose(
    folder: str, session: str, cwd: str, talk: Conversation, model: str, continues: str, body: str
) -> NewEntry:
    now = time.time()
    fields = {
        "writer": _scalar(f"ava-companion {__version__} (claude -p, model {model})"),
        "session": session,
        "session_name": talk.name and _quoted(talk.name),
        "cwd": _scalar(redact_strictly(cwd)),
        "from": talk.reach.first,
        "to": talk.last,
        "written": clock.iso(now),
        "continues": _scalar(continues),
    }
    lines = [f"{name}: {value}\n" for name, value in fields.items() if value]
    if len("".join(lines).partition("\nto: ")[0].encode()) > _KIT_READS - 10:
        lines.sort(key=lambda line: line.startswith(("session_name:", "cwd:")))
    stem = f"{time.strftime('%y%m%d-%H%M', time.gmtime(now))}-{slug(entry_text.heading(body) or talk.name)}"
    return NewEntry(folder, stem, f"---\n{''.join(lines)}---\n{body}\n")


def _is_this(draft: NewEntry, path: str) -> bool:
    """An interrupted writer may have placed it already, and the user may have edited it since."""
    ours = entry_text.split(draft.text).fields
    with suppress(Problem, OSError):
        found = entry_text.split(files.read_text(path, entries.LARGEST_ENTRY)).fields
        return all(found.get(name) == ours[name] for name in ("session", "written"))
    return False


def place(draft: NewEntry) -> str:
    """Put it in the folder under the first free name, at most once. Returns its path."""
    files.make_folder(draft.folder)
    mode = files.mode_within(draft.folder)
    with suppress(Problem):  # the commit will say what git has against the folder
        mode = files.WORK_TREE if git.discover(draft.folder) else mode
    for number in count(1):
        file = f"{draft.stem}.md" if number == 1 else f"{draft.stem}-{number}.md"
        path = os.path.join(draft.folder, file)
        if not os.path.lexists(path):
            # It is new even to a console that first sees the folder after the commit.
            with suppress(Problem, OSError):  # damaged marks are reported where they are shown
                Reviews(draft.folder).set({file: None})
            with suppress(FileExistsError):
                files.write(path, draft.text, mode=mode, replace=False)
                break
        if _is_this(draft, path):
            break
    _sweep(draft.folder, file)
    return path


def _sweep(folder: str, file: str) -> None:
    """Remove the half-written copies that a killed writer left of this entry."""
    for name in os.listdir(folder):
        left = re.fullmatch(rf"\.{re.escape(file)}\.(\d+)\.[0-9a-f]+\.tmp", name)
        if left and not processes.find(int(left[1])):
            files.remove(os.path.join(folder, name))
