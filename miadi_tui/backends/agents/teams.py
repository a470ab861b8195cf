"""Which team an agent belongs to, by the kit's `teams.json`."""

import json
import os
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from miadi_tui.backends.agents import settings
from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.problem import Problem, explain

# The kit's patterns are jq's, which has these classes.
_CLASSES = {
    "alpha": "A-Za-z",
    "digit": "0-9",
    "alnum": "A-Za-z0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "space": r"\s",
}
_RULES = ("sessions", "folders", "name_patterns")


def _bare(key: str) -> str:
    """What `Name Patterns`, `namePatterns` and `name_pattern` have in common."""
    return "".join(filter(str.isalnum, key.lower())).removesuffix("s")


def _values(entry: object, key: str) -> list[object]:
    """What stands under every spelling of `key`, in one list."""
    pairs = entry.items() if isinstance(entry, dict) else ()
    found = [value for name, value in pairs if _bare(name) == _bare(key) and value is not None]
    return [item for value in found for item in (value if isinstance(value, list) else [value])]


def _misspelt(entry: dict[str, object]) -> Iterator[tuple[str, str]]:
    """Other keys are notes for people, but one that is nearly a rule's was meant as that rule."""
    rules = {_bare(rule): rule for rule in _RULES}
    for key, value in entry.items():
        if isinstance(value, list) and _bare(key) not in rules:
            from difflib import get_close_matches

            for near in get_close_matches(_bare(key), rules, 1, 0.75):
                yield key, rules[near]


def _composed(text: str) -> str:
    """An accent may be saved as one character or as two."""
    return unicodedata.normalize("NFC", text)


class Team(NamedTuple):
    id: str
    sessions: tuple[str, ...]
    folders: tuple[str, ...]
    patterns: tuple[re.Pattern[str], ...]


class Teams(NamedTuple):
    teams: tuple[Team, ...] = ()
    otherwise: str = "no rule matched"  # empty for an empty file, which assigns nothing
    problems: tuple[Problem, ...] = ()

    def resolve(self, declared: str = "", names: Iterable[str] = (), cwd: str = "") -> dict[str, str] | None:
        """`names` are the tmux session's and the agent's. File order breaks ties."""
        if declared:
            return {"id": declared, "source": "declared"}
        known, cwd = [_composed(name) for name in names if name], _composed(cwd)
        for team in self.teams:
            if any(name in team.sessions for name in known):
                return {"id": team.id, "source": "session"}
        holding = [
            (len(folder), team.id)
            for team in self.teams
            for folder in team.folders
            if cwd and f"{cwd}/".startswith(f"{folder}/")
        ]
        if holding:
            return {"id": max(holding, key=lambda pair: pair[0])[1], "source": "folder"}
        for team in self.teams:
            if any(pattern.search(name) for pattern in team.patterns for name in known):
                return {"id": team.id, "source": "name"}
        return {"id": "unassigned", "source": self.otherwise} if self.otherwise else None


def _compile(pattern: str) -> re.Pattern[str]:
    pattern = re.sub(r"\[:(\w+):]", lambda found: _CLASSES.get(found[1], found[0]), pattern)
    with warnings.catch_warnings(action="ignore"):
        return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", pattern))


def _team(entry: object, path: str, source: str, problems: list[Problem]) -> Team | None:
    id = next(iter(_values(entry, "id")), None)
    if not (isinstance(entry, dict) and isinstance(id, str) and id):
        problems.append(Problem(f"{path}: a team has no id", 'Give each team an "id" in quotes.'))
        return None
    for key, rule in _misspelt(entry):
        problems.append(Problem(f"{path}: {key!r} of team {id} is ignored", f'Did you mean "{rule}"?'))

    def texts(key: str) -> list[str]:
        listed = _values(entry, key)
        if not all(isinstance(item, str) for item in listed):
            problems.append(Problem(f"{path}: {key} of team {id} holds more than text", "Quote each item."))
        return [_composed(item) for item in listed if isinstance(item, str) and item]

    def names(key: str) -> list[str]:
        return [name for text in texts(key) if (name := text.strip())]

    patterns = []
    for pattern in texts("name_patterns"):
        try:
            patterns.append(_compile(pattern))
        except (re.error, OverflowError) as error:
            line = source.count("\n", 0, max(0, source.find(json.dumps(pattern, ensure_ascii=False)))) + 1
            cause = f"{path}, line {line}: the pattern {pattern!r} of team {id} is not valid ({error})"
            problems.append(Problem(cause, "Correct it; the other rules still apply."))
    folders = tuple(os.path.expanduser(folder).rstrip("/") for folder in names("folders"))
    return Team(id.strip(), tuple(names("sessions")), folders, tuple(patterns))


def _unreadable(cause: str) -> Teams:
    return Teams(
        (), "unreadable teams file", (Problem(cause, "Until it is corrected, no team is assigned."),)
    )


@lru_cache(1)
def _read(path: str, _stamp: object) -> Teams:
    try:
        source = files.read_text(path)
        if not source.strip():
            return Teams(otherwise="")
        content = json.loads(source)
    except json.JSONDecodeError as error:
        return _unreadable(f"{path}, line {error.lineno}: {error.msg}")
    except (OSError, Problem, RecursionError) as error:
        return _unreadable(explain(error))
    if not isinstance(content, dict) or not any(
        _bare(key) == "team" and isinstance(value, list) for key, value in content.items()
    ):
        return _unreadable(f'{path} has no "teams" list')
    problems: list[Problem] = []
    teams = tuple(
        team for entry in _values(content, "teams") if (team := _team(entry, path, source, problems))
    )
    return Teams(teams, problems=tuple(problems))


def load() -> Teams:
    path = settings.teams_file()
    stamp = files.stamp(path)
    return _read(path, stamp) if stamp else Teams(otherwise="no teams file")
