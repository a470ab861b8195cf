"""For whom and for what an agent was started: the account's person, and the kit's `miadi-run` mission."""

import os
import re
from typing import Any

from miadi_tui.backends.platform import fields, files
from miadi_tui.backends.platform.problem import Problem

_SCHEMA = "miadi-run/mission@1"
# Our key, and its place in mission.json.
_FIELDS = {
    "prompt": ("prompt", "reference"),
    "name": ("prompt", "name"),
    "version": ("prompt", "version"),
    "sha256": ("prompt", "sha256"),
    "trace": ("trace", "reference"),
    "episode": ("episode", "ref"),
}


def _read(folder: str) -> dict[str, Any]:
    try:
        return fields.parse(files.read_text(os.path.join(folder, "mission.json")))
    except (OSError, ValueError, Problem):
        return {}


def _described(mission: dict[str, Any], folder: str, source: str) -> dict[str, Any]:
    known = {key: fields.part(mission, section).get(field) for key, (section, field) in _FIELDS.items()}
    return {"id": mission.get("id") or os.path.basename(folder), **known, "source": source}


def declared() -> dict[str, Any] | None:
    name = os.environ.get("MIADI_RUN_MISSION", "")
    if name in ("", ".", "..") or "/" in name:
        return None
    folder = os.path.join(os.environ.get("MIADI_RUN_HOME") or os.path.expanduser("~/.miadi/missions"), name)
    return _described(_read(folder), folder, "env")


def started_by(prompt: str) -> dict[str, Any] | None:
    """Only the starter's own wording counts: a reviewer may well mention a mission's brief."""
    for folder in re.findall(r"Read (/[^\n]{1,500}?)/prompt\.md whole first", prompt[:10_000]):
        if (mission := _read(folder)).get("schema") == _SCHEMA:
            return _described(mission, folder, "prompt")
    return None


def account_person() -> str:
    variable, path = "MIADI_ACCOUNT_PERSON", os.path.expanduser("~/.miadi/person.env")
    if os.environ.get(variable) or not os.path.isfile(path):
        return os.environ.get(variable, "")
    from miadi_tui.backends.platform import dotenv_file  # slow to load, and most accounts have no such file

    try:
        return dotenv_file.read(path).values.get(variable, "").strip()
    except (OSError, Problem):
        return ""
