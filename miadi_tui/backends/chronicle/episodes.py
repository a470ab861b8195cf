"""The chronicle and its episodes. An episode is a folder with a manifest; its name is its identity."""

import os
import re
from typing import NamedTuple

from miadi_tui.backends.chronicle.settings import CHRONICLE_ROOT
from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import NotInUse

MANIFEST = "episode.yaml"
_FOLDER = re.compile(r"(?:^|-)episode-([0-9]{1,9})(?:-(.*)|$)", re.DOTALL)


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
    return (int(match[1]), match[2] or "") if match else (None, "")


def _has_manifest(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, MANIFEST))


def load(path: str) -> Episode:
    """The manifest only supplies labels, so one that cannot be read costs nothing else."""
    try:
        manifest = files.read_text(os.path.join(path, MANIFEST))
    except (OSError, Problem, ValueError):
        manifest = ""
    name = os.path.basename(path)
    number = re.search(r"^episode:[^\S\n]*[\"']?([0-9]{1,9})\b", manifest, re.MULTILINE)
    title = re.search(
        r"^title:[^\S\n]*([\"']?)([^|>#\s].{0,300}?)\1(?: +#.*|[ \t]*)$", manifest, re.MULTILINE
    )
    return Episode(name, path, int(number[1]) if number else parts(name)[0], title[2] if title else "")


def around(path: str) -> Episode | None:
    """The nearest episode at or above `path`."""
    folder = os.path.realpath(path)
    while not _has_manifest(folder):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return load(folder)


def names(root: str) -> list[str]:
    """Newest first."""
    return sorted((name for name in os.listdir(root) if _has_manifest(f"{root}/{name}")), reverse=True)


def every(root: str) -> list[Episode]:
    return [load(os.path.join(root, name)) for name in names(root)]


def root() -> str:
    """The configured chronicle, else the one around the current folder."""
    if configured := CHRONICLE_ROOT():
        if not os.path.isdir(configured):
            raise Problem(f"the chronicle {configured} is not a folder", f"Correct {CHRONICLE_ROOT.how}.")
        return os.path.realpath(configured)
    here = os.getcwd()
    if episode := around(here):
        return os.path.dirname(episode.path)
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
