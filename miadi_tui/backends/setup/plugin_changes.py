"""The steps that change Claude Code's plugins and settings."""

import os
from abc import ABC
from dataclasses import dataclass

from miadi_tui.backends.agents.claude import capture_health, claude_plugins, claude_settings
from miadi_tui.backends.agents.claude.claude_settings import Json
from miadi_tui.backends.platform import fields, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.setup import programs
from miadi_tui.backends.setup.change import FileChange

LAUNCHER_VARIABLE = "MIADI_CONSOLE_BIN"
_USER = ("--scope", "user")


@dataclass(frozen=True)
class SettingsChange(FileChange, ABC):
    @staticmethod
    def meaning(text: str) -> object:
        return claude_settings.meaning(text)

    def run(self, *arguments: str) -> None:
        self.require_same_folder()
        with claude_settings.form_kept():
            programs.run("claude", "plugin", *arguments)

    def require_same_folder(self) -> None:
        if os.path.realpath(self.path) != os.path.realpath(claude_settings.path()):
            folder = os.path.dirname(self.path)
            raise Problem(f"that was done in {folder}", f"Run this again with CLAUDE_CONFIG_DIR={folder}.")


@dataclass(frozen=True)
class Marketplace(SettingsChange):
    kind = "marketplace"
    folder: str
    before: str

    def describe(self) -> str:
        return f"Add the marketplace {places.APP}, from {places.shorten(self.folder)}"

    def describe_undo(self) -> str:
        return f"Remove the marketplace in {places.shorten(self.folder)}"

    def apply(self) -> None:
        self.run("marketplace", "add", self.folder)

    def revert(self) -> None:
        self.require_same_folder()
        if now := claude_plugins.marketplace_folder(places.APP):
            if not self.before:
                self.run("marketplace", "remove", places.APP)
            elif now != self.before and os.path.isdir(self.before):
                self.run("marketplace", "add", self.before)


@dataclass(frozen=True)
class Plugin(SettingsChange):
    """Ours goes on only after the kit's has gone off, and the kit's returns if ours fails."""

    kind = "plugin"
    name: str
    replaces: list[str]
    was_installed: bool
    was_enabled: bool | None  # None: the settings did not name it

    @property
    def id(self) -> str:
        return f"{self.name}@{places.APP}"

    def describe(self) -> str:
        instead = f", and disable {', '.join(self.replaces)}" if self.replaces else ""
        return f"{'Enable' if self.was_installed else 'Install'} {self.id}{instead}"

    def describe_undo(self) -> str:
        instead = f", and enable {', '.join(self.replaces)} again" if self.replaces else ""
        return f"{'Take back' if self.was_installed else 'Uninstall'} {self.id}{instead}"

    def apply(self) -> None:
        try:
            for rival in self.replaces:
                self.run("disable", rival, *_USER)
            if not claude_plugins.active(self.id):
                self.run("install", self.id, *_USER)
            if not claude_plugins.active(self.id):
                raise Problem(f"Claude Code does not list {self.id} as enabled", "See `claude plugin list`.")
        except Problem:
            self.revert()
            raise

    def revert(self) -> None:
        self.require_same_folder()
        if not self.was_installed and self.id in claude_plugins.installed():
            self.run("uninstall", self.id, *_USER)
        claude_plugins.put_back(self.path, self.id, self.was_enabled, self.replaces)


@dataclass(frozen=True)
class LauncherVariable(SettingsChange):
    """For an install that Claude Code's PATH would not lead the plugins to."""

    kind = "launcher"
    program: str
    before: str | None

    def describe(self) -> str:
        return f"Set {LAUNCHER_VARIABLE} in Claude Code's settings, so that hooks find this install"

    def describe_undo(self) -> str:
        return f"Take back {LAUNCHER_VARIABLE} in Claude Code's settings"

    def apply(self) -> None:
        claude_settings.set_variable(self.path, LAUNCHER_VARIABLE, self.program)

    def revert(self) -> None:
        if claude_settings.variables(self.path).get(LAUNCHER_VARIABLE) == self.program:
            claude_settings.set_variable(self.path, LAUNCHER_VARIABLE, self.before)


def _without_kit(hooks: Json) -> Json:
    return fields.part(capture_health.without_kit_hooks({"hooks": hooks}), "hooks")


@dataclass(frozen=True)
class KitHooks(SettingsChange):
    kind = "kit hooks"
    before: Json  # all the hooks
    count: int

    def describe(self) -> str:
        return f"Remove the kit's capture hooks ({self.count}) from {places.shorten(self.path)}"

    def describe_undo(self) -> str:
        return f"Put the kit's capture hooks ({self.count}) back in {places.shorten(self.path)}"

    def apply(self) -> None:
        if not claude_plugins.active(capture_health.OURS):
            raise Problem(f"{capture_health.OURS} is not enabled, so the kit's capture stays")
        claude_settings.set_hooks(self.path, _without_kit(claude_settings.hooks(self.path)))

    def revert(self) -> None:
        claude_settings.restore_hooks(self.path, self.before, _without_kit(self.before))
