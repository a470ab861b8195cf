"""For whom and for what an agent was started: the account's person, and the kit's `miadi-run` mission."""

import json
import os
import re
from typing import Any

from miadi_tui.backends.platform import files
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
        content = json.loads(files.read_text(os.path.join(folder, "mission.json")))
    except (OSError, ValueError, Problem):
        return {}
    return content if isinstance(content, dict) else {}


def _described(mission: dict[str, Any], folder: str, source: str) -> dict[str, Any]:
    fields = {
        key: part.get(field) if isinstance(part := mission.get(section), dict) else None
        for key, (section, field) in _FIELDS.items()
    }
    return {"id": mission.get("id") or os.path.basename(folder), **fields, "source": source}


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
    try:
        found = re.findall(
            rf"(?m)^\s*(?:export\s+)?{variable}\s*=\s*[\"']?([^\"'#\n]*)", files.read_text(path)
        )
    except (OSError, Problem):
        return ""
    return str(found[-1]).strip() if found else ""
