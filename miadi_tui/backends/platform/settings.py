"""A setting comes from the kit's environment variable, then `config.toml`, then its default.

Each system declares its settings in its own `settings.py`, as one `Section` of the file.
Calling a setting never fails: a mistake is mentioned, and the default applies. What must not go on with a
default, such as a command about to act, first calls `Section.require`.
"""

import os
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem, explain, mention

T = TypeVar("T")
Report = Callable[[Problem], object]

SECTIONS = ("console", "keys", "takes", "phone", "diary", "network", "hub", "capture", "terminals")
_SWITCHES = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)


def fail(problem: Problem) -> None:
    """The `Report` that stops at the first mistake."""
    raise problem


class ConfigFile(NamedTuple):
    source: str = ""
    content: dict[str, Any] = {}  # noqa: RUF012 - never changed
    damage: tuple[str, str] | None = None  # cause and fix


def _config() -> ConfigFile:
    path = places.config_file()
    return _load(path, stamp) if (stamp := files.stamp(path)) else ConfigFile()


@lru_cache(maxsize=1)
def _load(path: str, _stamp: object) -> ConfigFile:
    import tomllib

    try:
        return ConfigFile(source := files.read_text(path), tomllib.loads(source))
    except tomllib.TOMLDecodeError as error:
        return ConfigFile(damage=(f"{path}: {error}", _what_to_correct(source, error)))
    except (Problem, OSError) as error:
        return ConfigFile(damage=(explain(error), ""))


def _what_to_correct(source: str, error: Exception) -> str:
    """Names the character at fault, which may be a curly quote or a space that only looks like one."""
    from unicodedata import name

    place = re.search(r"line (\d+), column (\d+)", str(error))
    found = source.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    return (
        f"Replace the {name(found, 'character').lower()} there."
        if not found.isascii()
        else "Correct that line."
    )


def _line_of(section: str, key: str) -> int:
    current = ""
    for number, line in enumerate(_config().source.split("\n"), 1):
        if header := re.match(r"\s*\[+\s*([^]]*?)\s*]", line):
            current = header[1]
            if not section and current.partition(".")[0] == key:
                return number
        elif current in (section, "") and re.match(rf"\s*(\w+\.)?[\"']?{re.escape(key)}[\"']?\s*[=.]", line):
            return number
    return 1


def mistake(section: str, key: str, cause: str, fix: str, report: Report = mention) -> None:
    """Report a mistake in `config.toml`, with its line."""
    report(Problem(f"{places.config_file()}, line {_line_of(section, key)}: {cause}", fix))


def refuse_unknown(
    section: str, found: Iterable[str], known: Iterable[str], report: Report = mention
) -> None:
    names = sorted(known)
    for key in found:
        if key not in names:
            from difflib import get_close_matches

            close = get_close_matches(key.lower(), names, 1)
            fix = f"Did you mean {close[0]}?" if close else f"The choices are {', '.join(names)}."
            mistake(
                section,
                key,
                f"[{section}] has no {key}" if section else f"{key} is not a section",
                fix,
                report,
            )


def table(section: str, report: Report = mention) -> dict[str, Any]:
    """One section of the file as it is written."""
    _, config, damage = _config()
    if damage:
        report(Problem(*damage))
    refuse_unknown("", config, SECTIONS, report)
    found = config.get(section, {})
    if isinstance(found, dict):
        return found
    mistake("", section, f"{section} is a section", f"Write [{section}] on a line of its own.", report)
    return {}


class Setting(Generic[T]):
    """Call it for its current value."""

    def __init__(
        self, section: "Section", key: str, env: str, default: T, convert: Callable[[Any], T]
    ) -> None:
        self.section, self.key, self.env, self.default = section, key, env, default
        self._convert = convert
        self.meaning = self.unset = ""
        section.settings[key] = self

    def means(self, meaning: str, unset: str = "") -> "Setting[T]":
        """For the reference. `unset` says what applies where `default` does not tell."""
        self.meaning, self.unset = meaning, unset
        return self

    def __call__(self, report: Report = mention) -> T:
        if self.env and (value := os.environ.get(self.env)):
            try:
                return self._convert(value)
            except ValueError as wanted:
                report(Problem(f"{self.env} is {value!r}", f"Set it to {wanted}."))
                return self.default
        return self.in_file(report)

    def in_file(self, report: Report = mention) -> T:
        """What it would be without its variable."""
        section = self.section.name
        written = table(section, report)
        refuse_unknown(section, written, self.section.settings, report)
        if (value := written.get(self.key, "")) != "":
            try:
                return self._convert(value)
            except ValueError as wanted:
                mistake(section, self.key, f"{self.key} is {value!r}", f"Set it to {wanted}.", report)
        return self.default

    @property
    def how(self) -> str:
        """For messages: the ways to set it."""
        in_file = f"{self.key} under [{self.section.name}] in {places.shorten(places.config_file())}"
        return f"{self.env}, or {in_file}" if self.env else in_file


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    return value


class Section:
    def __init__(self, name: str) -> None:
        self.name = name
        self.settings: dict[str, Setting[Any]] = {}

    def require(self) -> None:
        """Raise the first mistake in these settings."""
        for setting in self.settings.values():
            setting(fail)

    def text(self, key: str, env: str = "", default: str = "") -> Setting[str]:
        return Setting(self, key, env, default, _text)

    def path(self, key: str, env: str = "") -> Setting[str]:
        """An absolute path, with `~` expanded; empty when unset."""
        return Setting(self, key, env, "", lambda value: os.path.abspath(os.path.expanduser(_text(value))))

    def words(self, key: str, pattern: str, wanted: str) -> Setting[tuple[str, ...]]:
        """A list, or a single one, of words that each match `pattern`."""

        def convert(value: object) -> tuple[str, ...]:
            words: list[Any] = value if isinstance(value, list) else [value]
            if not all(isinstance(word, str) and re.fullmatch(pattern, word.strip()) for word in words):
                raise ValueError(wanted)
            return tuple(dict.fromkeys(word.strip() for word in words))

        return Setting(self, key, "", (), convert)

    def choice(self, key: str, env: str, choices: tuple[str, ...]) -> Setting[str]:
        """The first choice is the default."""

        def convert(value: object) -> str:
            if value not in choices:
                raise ValueError("one of " + ", ".join(choices))
            return str(value)

        return Setting(self, key, env, choices[0], convert)

    def switch(self, key: str, env: str, default: bool) -> Setting[bool]:
        def convert(value: object) -> bool:
            if (word := str(value).strip().lower()) not in _SWITCHES:
                raise ValueError("true or false")
            return _SWITCHES[word]

        return Setting(self, key, env, default, convert)

    def number(
        self, key: str, env: str, default: float, least: float = 0, most: float = 1e9
    ) -> Setting[float]:
        def convert(value: object) -> float:
            try:
                if least <= (number := float(str(value))) <= most:
                    return number
            except ValueError:
                pass
            raise ValueError(f"a number from {least:g} to {most:g}")

        return Setting(self, key, env, default, convert)
