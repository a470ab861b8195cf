"""Claude Code's own files: its settings, and its lists of plugins and marketplaces."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.platform import places, user_file
from miadi_tui.backends.platform.problem import Problem

Json = dict[str, Any]
_LEFT_EMPTY = ("enabledPlugins", "extraKnownMarketplaces", "env")


def path() -> str:
    return places.claude_config("settings.json")


def table(content: Mapping[str, Any], key: str) -> Json:
    found = content.get(key)
    return found if isinstance(found, dict) else {}


def _parse(text: str, source: str) -> Json:
    try:
        content = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise Problem(f"{source}, line {error.lineno}: {error.msg}", "Correct that line.") from None
    if not isinstance(content, dict):
        raise Problem(f"{source}, line 1: not a JSON object", "Correct that file.")
    return content


def read(source: str = "") -> Json:
    return _parse(user_file.read(source := source or path()).text, source)


def _save(like: user_file.UserFile, content: Json) -> None:
    """In the form, indentation and key order of `like`."""
    order = [key for key in _parse(like.text, like.path) if key in content]
    indent = found[1] if (found := re.search(r'\n([ \t]+)"', like.text)) else "  "
    like.save(json.dumps(dict.fromkeys(order) | content, indent=indent, ensure_ascii=False) + "\n")


@contextmanager
def edit(source: str) -> Iterator[Json]:
    before = user_file.read(source)
    yield (content := _parse(before.text, source))
    if content != _parse(before.text, source):
        _save(before, content)


@contextmanager
def form_kept() -> Iterator[None]:
    """`claude plugin` rewrites the settings in a form of its own, so theirs is put back."""
    before = user_file.read(path())
    _parse(before.text, before.path)
    yield
    if user_file.read(path()) != before:
        _save(before, read())


def enabled() -> dict[str, bool]:
    """Each plugin that the user's settings name, as `name@marketplace`."""
    return {name: bool(on) for name, on in table(read(), "enabledPlugins").items()}


def installed() -> dict[str, Json]:
    plugins = table(read(places.claude_config("plugins", "installed_plugins.json")), "plugins")
    return {
        name: install
        for name, installs in plugins.items()
        for install in (installs if isinstance(installs, list) else [installs])
        if isinstance(install, dict) and install.get("scope", "user") == "user"
    }


def active(plugin: str) -> bool:
    return enabled().get(plugin, False) and plugin in installed()


def marketplace_folder(name: str) -> str:
    known = read(places.claude_config("plugins", "known_marketplaces.json"))
    return str(table(known, name).get("installLocation", ""))


def hook_environment() -> dict[str, str]:
    """What the hooks of a session started from this shell would see."""
    return {**os.environ, **{name: str(value) for name, value in table(read(), "env").items()}}


def root_variable(environment: Mapping[str, str]) -> str:
    """The variable that names the capture root there, if one does."""
    return next((name for name in capture_paths.ROOT_VARIABLES if environment.get(name)), "")


def named_root(environment: Mapping[str, str]) -> str:
    variable = root_variable(environment)
    return variable and os.path.abspath(os.path.expanduser(environment[variable]))


def capture_root() -> str:
    return named_root(hook_environment()) or capture_paths.root()


def meaning(text: str) -> Json:
    """The settings in `text`, less the empty tables that `claude plugin` leaves behind."""
    content = _parse(text, path())
    return {key: value for key, value in content.items() if value != {} or key not in _LEFT_EMPTY}
