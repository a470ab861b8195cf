"""The `settings` part: what the shell exports goes into config.toml, where tmux and systemd find it too."""

import os
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.chronicle.settings import CHRONICLE_ROOT
from miadi_tui.backends.phone import settings as phone_settings
from miadi_tui.backends.platform import places, settings, user_file
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.redact import redact
from miadi_tui.backends.platform.settings import Section, Setting
from miadi_tui.backends.platform.source import NotInUse
from miadi_tui.backends.setup import toml_keys
from miadi_tui.backends.setup.change import FileChange, Part, Wishes
from miadi_tui.backends.setup.change_log import ChangeLog

Value = str | bool | int | float

# These describe one agent or one sitting, not the host.
_PASSING = {("network", key) for key in ("name", "purpose", "model", "responder")} | {("phone", "episode")}
_KIT_KEYS_VARIABLE, _KIT_KEYS = "MIADI_PHONE_CAPTURE_GROQ_ENV_FILE", "/a/src/Miadi/.env"


def every_setting() -> Iterator[Setting[Any]]:
    for name in settings.SECTIONS:
        if name != "keys":
            module = {
                "console": "platform.console_settings",
                "takes": "chronicle.settings",
                "capture": "agents.settings",
            }.get(name, f"{name}.settings")
            for value in vars(import_module(f"miadi_tui.backends.{module}")).values():
                if isinstance(value, Section):
                    yield from value.settings.values()


@dataclass(frozen=True)
class Written(FileChange):
    kind = "setting"
    section: str
    key: str
    value: Value
    before: Value | None
    new_section: bool

    @staticmethod
    def meaning(text: str) -> object:
        return [line.rstrip() for line in text.split("\n") if line.strip()]

    def describe(self) -> str:
        shown = str(self.value).lower() if isinstance(self.value, bool) else places.shorten(str(self.value))
        return f"Set [{self.section}] {self.key} = {shown} in config.toml"

    def describe_undo(self) -> str:
        return f"Take back [{self.section}] {self.key} in config.toml, unless you have changed it"

    def apply(self) -> None:
        toml_keys.put(self.path, self.section, self.key, self.value)

    def revert(self) -> None:
        toml_keys.take_back(self.path, self.section, self.key, self.value, self.before, self.new_section)


def written(setting: Setting[Any], value: Value) -> Written:
    table = settings.table(setting.section.name, settings.fail)
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    path, section = places.config_file(), setting.section.name
    new_section = section not in tomllib.loads(user_file.read(path).text)
    return Written(path, section, setting.key, value, table.get(setting.key), new_section)


def is_written(setting: Setting[Any]) -> bool:
    return bool(settings.table(setting.section.name, settings.fail).get(setting.key, "") != "")


def _chronicle(part: Part, chosen: str) -> None:
    if chosen and not os.path.isdir(chosen):
        raise Problem(f"the chronicle {chosen} is not a folder", "Correct --chronicle.")
    if not chosen and is_written(CHRONICLE_ROOT):
        return
    try:
        found = chosen or episodes.root()
    except NotInUse:
        part.notes.append("No chronicle is known. Name it with `miadi-console setup --chronicle FOLDER`.")
        return
    if (root := chosen or CHRONICLE_ROOT() or found) != CHRONICLE_ROOT.in_file(settings.fail):
        part.changes.append(written(CHRONICLE_ROOT, root))
    if os.environ.get(CHRONICLE_ROOT.env) and CHRONICLE_ROOT() != root:
        part.notes.append(f"{CHRONICLE_ROOT.env} names another chronicle, and wins wherever it is exported.")


def keep_phone_keys(part: Part) -> None:
    """Name the file that the kit's phone service takes its keys from. The keys stay in it."""
    path = os.path.abspath(os.path.expanduser(os.environ.get(_KIT_KEYS_VARIABLE) or _KIT_KEYS))
    if not phone_settings.env_file() and os.path.isfile(path):
        part.changes.append(written(phone_settings.env_file, path))


def plan(part: Part, wishes: Wishes, _: ChangeLog) -> None:
    _chronicle(part, wishes.chronicle)
    keep_phone_keys(part)
    for setting in every_setting():
        if not os.environ.get(setting.env) or (setting.section.name, setting.key) in _PASSING:
            continue
        value = setting(settings.fail)
        if (setting is CHRONICLE_ROOT and wishes.chronicle) or value == setting.in_file(settings.fail):
            continue
        if is_written(setting):
            part.notes.append(f"{setting.env} differs from {setting.key} in config.toml, which stays.")
        elif isinstance(value, str) and redact(value) != value:
            part.notes.append(f"{setting.env} seems to hold a secret, so it stays out of config.toml.")
        elif setting is not CHRONICLE_ROOT:
            part.changes.append(written(setting, value))
