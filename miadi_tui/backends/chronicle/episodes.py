"""The chronicle and its episodes. An episode is a folder with a manifest; its name is its identity."""

import os
import re
from typing import NamedTuple

from miadi_tui.backends.chronicle.settings import CHRONICLE_ROOT
from miadi_tui.backends.platform import files, places, yaml_fields
from miadi_tui.backends.platform.one_read import once_a_read
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import NotInUse
from miadi_tui.backends.platform.text import one_line

MANIFEST = "episode.yaml"
MANIFESTS = [
    f"{stem}.{ending}"
    for stem in ("episode", "Episode", "EPISODE")
    for ending in ("yaml", "yml", "YAML", "YML")
]
_FOLDER = re.compile(r"(?:^|[-_ ])episode[-_ ](?=[0-9])(?:([0-9]{1,9})(?:[-_ ](.*)|$))?", re.I | re.DOTALL)


class Episode(NamedTuple):
    name: str
    path: str
    number: int | None
    title: str

    @property
    def captures(self) -> str:
        return os.path.join(self.path, "captures")

    @property
    def label(self) -> str:
        return self.name if self.number is None else str(self.number)

    @property
    def slug(self) -> str:
        return parts(self.name)[1]

    @property
    def is_local(self) -> bool:
        """False for an episode that another clone pushed and this one has not merged."""
        return _has_manifest(self.path)


def parts(name: str) -> tuple[int | None, str]:
    """The number and slug in a folder's name."""
    match = _FOLDER.search(name)
    return (int(match[1]), match[2] or "") if match and match[1] else (None, "")


def undated(name: str) -> str:
    """A folder's name from its number on."""
    return name[match.start(1) :] if (match := _FOLDER.search(name)) and match[1] else name


def manifest_in(folder: str) -> str:
    """Its path, however it is spelled; empty if there is none."""
    return next(filter(os.path.isfile, (f"{folder}/{name}" for name in MANIFESTS)), "")


@once_a_read
def _has_manifest(folder: str) -> bool:
    return bool(manifest_in(folder))


def load(path: str) -> Episode:
    """The manifest only supplies labels, so one that cannot be read costs nothing else."""
    try:
        manifest = files.read_text(manifest_in(path))
    except (OSError, Problem, ValueError):
        manifest = ""
    name = os.path.basename(path)
    labels = yaml_fields.read(manifest, "episode", "title")
    number = re.match(r"[0-9]{1,9}\b", labels.get("episode", ""))
    title = one_line(labels.get("title", ""), 300)
    return Episode(name, path, int(number[0]) if number else parts(name)[0], title)


def folder_around(path: str) -> str:
    """The folder of the nearest episode at or above `path`; empty if there is none."""
    folder = os.path.realpath(path)
    while not _has_manifest(folder):
        if folder == (folder := os.path.dirname(folder)):
            return ""
    return folder


def around(path: str) -> Episode | None:
    return load(folder) if (folder := folder_around(path)) else None


def name_at(path: str, root: str) -> str:
    """The episode that a path is in: one of `root`, if that is given. Empty if there is none.

    As in the kit's bindings, a folder of the chronicle that is named like an episode needs no manifest yet.
    """
    for resolve in (os.path.normpath, os.path.realpath) if root else ():
        below, top = resolve(path), resolve(root).rstrip("/") + "/"
        name = below[len(top) :].partition("/")[0] if below.startswith(top) else ""
        if name and (_FOLDER.search(name) or _has_manifest(top + name)):
            return name
    name = os.path.basename(folder := folder_around(path))
    return name if not root or os.path.realpath(os.path.join(root, name)) == folder else ""


def names(root: str) -> list[str]:
    """Newest first."""
    return sorted((name for name in os.listdir(root) if _has_manifest(f"{root}/{name}")), reverse=True)


def numbered(root: str, number: int | None) -> list[str]:
    """The episodes whose folders carry this number. Two may."""
    return [name for name in names(root) if number is not None and parts(name)[0] == number]


def shortest(name: str) -> str:
    """Its number if that means no other episode, else its name."""
    number = parts(name)[0]
    try:
        return str(number) if numbered(root(), number) == [name] else name
    except (Problem, OSError):
        return name


def every(root: str) -> list[Episode]:
    return [load(os.path.join(root, name)) for name in names(root)]


def root() -> str:
    """The configured chronicle, else the one around the current folder."""
    if configured := CHRONICLE_ROOT():
        if not os.path.isdir(configured):
            raise Problem(f"the chronicle {configured} is not a folder", f"Correct {CHRONICLE_ROOT.how}.")
        return os.path.realpath(configured)
    here = os.getcwd()
    if folder := folder_around(here):
        return os.path.dirname(folder)
    if names(here):
        return here
    if os.path.exists(".git"):  # the chronicle is one level below its repository's root
        for name in sorted(os.listdir(here)):
            if os.path.isdir(name) and os.access(name, os.R_OK) and names(name):
                return os.path.join(here, name)
    raise NotInUse("No chronicle here", f"Start in an episode's folder, or set {CHRONICLE_ROOT.how}.")


def find(wanted: str) -> Episode:
    """By a path inside it, by its folder's name, or by its number (`349`, `ep349`)."""
    if os.path.exists(wanted) and (episode := around(wanted)):
        return episode
    number = re.fullmatch(r"(?:ep)?([0-9]{1,9})", wanted, re.IGNORECASE)
    try:
        chronicle = root()
    except NotInUse:
        found = []
    else:
        found = [
            name
            for name in names(chronicle)
            if name == wanted or (number and parts(name)[0] == int(number[1]))
        ]
    if len(found) > 1:
        raise Problem(f"{wanted} matches {' and '.join(found)}", "Name the folder.", exit_code=2)
    if not found:
        raise Problem(
            f"no episode at {places.shorten(os.path.abspath(wanted))}: there is no {MANIFEST} in or above it"
            if os.path.exists(wanted)
            else f"there is no episode {wanted}",
            "Run this in an episode's folder, or give --episode its folder or number.",
            exit_code=2,
        )
    return load(os.path.join(chronicle, found[0]))
