"""Claude Code's settings files."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.platform import fields, places, user_file
from miadi_tui.backends.platform.problem import Problem

Json = dict[str, Any]
_LEFT_EMPTY = ("enabledPlugins", "extraKnownMarketplaces", "env")


def path() -> str:
    return places.claude_config("settings.json")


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


def of_project(folder: str) -> list[str]:
    """The settings files that a session started there reads besides the user's."""
    named = (f"{folder}/.claude/{name}" for name in ("settings.json", "settings.local.json"))
    return [each for each in named if os.path.realpath(each) != os.path.realpath(path())]


def hooks(source: str = "") -> Json:
    return fields.part(read(source), "hooks")


def hooks_disabled(source: str) -> bool:
    return bool(read(source).get("disableAllHooks"))


def set_hooks(source: str, wanted: Json) -> None:
    with edit(source) as content:
        content["hooks"] = wanted
        if not wanted:
            del content["hooks"]


def _handlers(hooks: Json, event: str) -> list[tuple[Json, object]]:
    """Each handler, with its group less the handlers."""
    return [
        ({key: value for key, value in group.items() if key != "hooks"}, handler)
        for group in fields.parts(hooks, event)
        for handler in fields.items(group, "hooks")
    ]


def restore_hooks(source: str, before: Json, left: Json) -> None:
    """Bring back what was taken out of `before` to leave `left`, and keep what the user has changed since."""
    with edit(source) as content:
        now = fields.part(content, "hooks")
        merged = before | now
        for event, groups in before.items():
            if now.get(event) == left.get(event):
                merged[event] = groups
            elif groups == left.get(event) and event not in now:  # the user's own, removed since
                del merged[event]
            else:
                kept = _handlers(left, event) + _handlers(now, event)
                missing = [each for each in _handlers(before, event) if each not in kept]
                if missing:
                    returning = [group | {"hooks": [handler]} for group, handler in missing]
                    merged[event] = [*now.get(event, []), *returning]
        content["hooks"] = merged


def variables(source: str = "") -> Json:
    return fields.part(read(source), "env")


def set_variable(source: str, name: str, value: str | None) -> None:
    """None removes it."""
    with edit(source) as content:
        content["env"] = fields.part(content, "env") | {name: value}
        if value is None:
            del content["env"][name]


def hook_environment() -> dict[str, str]:
    """What the hooks of a session started from this shell would see."""
    return {**os.environ, **{name: str(value) for name, value in variables().items()}}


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
