"""What is looked for: words, and what narrows them."""

import os
import re
import time
from typing import Literal, NamedTuple, get_args

from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.search import matching

TextKind = Literal["take", "reply", "diary", "message", "prompt", "answer", "command", "plan", "notice"]
KINDS: tuple[TextKind, ...] = get_args(TextKind)
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
_FILTERS = {"in": "folder", "ep": "episode"} | {
    name: name for name in ("kind", "folder", "episode", "since", "until", "on")
}


class Query(NamedTuple):
    words: tuple[str, ...] = ()
    kinds: tuple[TextKind, ...] = ()
    folder: str = ""  # a whole path, or a part of one
    episode: str = ""  # a number, or a part of its name
    since: float | None = None
    until: float | None = None


def _moment(written: str, *, end: bool) -> float:
    """A day means its start, or with `end` its end."""
    if ago := re.fullmatch(r"([0-9]{1,5})([mhdwy])", written.lower()):
        return time.time() - int(ago[1]) * _SECONDS[ago[2]]
    if (back := {"today": 0, "yesterday": 1}.get(written.lower())) is not None:
        day, later = time.localtime(), end - back
    elif (at := clock.parse(written)) is None:
        fix = "Write 2026-09-20, today, yesterday, or an age such as 3d."
        raise Problem(f"{written[:40]} is not a date", fix, exit_code=2)
    elif len(written) > len("2026-09-20"):
        return at
    else:
        day, later = time.localtime(at), end
    return time.mktime((day.tm_year, day.tm_mon, day.tm_mday + later, 0, 0, 0, 0, 0, -1))


def _kinds(written: str) -> tuple[TextKind, ...]:
    names = [name.strip() for name in written.lower().split(",") if name.strip()]
    for name in names:
        if not any(kind.startswith(name.removesuffix("s")) for kind in KINDS):
            raise Problem(f"there is no kind {name[:40]}", f"The kinds are {', '.join(KINDS)}.", exit_code=2)
    return tuple(kind for kind in KINDS if any(kind.startswith(name) or name == f"{kind}s" for name in names))


def build(
    text: str, kind: str = "", folder: str = "", episode: str = "", since: str = "", until: str = ""
) -> Query:
    """From what the user wrote."""
    if folder.startswith(("/", "~", "./", "../")) or folder in (".", ".."):
        folder = os.path.abspath(os.path.expanduser(folder))
    return Query(
        matching.words_of(text),
        _kinds(kind),
        folder,
        re.sub(r"(?i)^ep(?=[0-9]+$)", "", os.path.basename(episode.rstrip("/"))),
        _moment(since, end=False) if since else None,
        _moment(until, end=True) if until else None,
    )


def parse(typed: str) -> Query:
    """One line, in which `kind:plan`, `in:api`, `ep:349`, `since:3d`, `until:…` and `on:…` narrow."""
    words, filters = [], {}
    for word in typed.split():
        name, colon, value = word.partition(":")
        if colon and name.lower() in _FILTERS:
            filters[_FILTERS[name.lower()]] = value
        else:
            words.append(word)
    if day := filters.pop("on", ""):
        filters |= {"since": day, "until": day}
    return build(" ".join(words), **filters)
