"""The `agents` part: our hook among the user's own, for each other agent that is installed."""

import shlex
import shutil
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from miadi_tui.backends.agents import registry
from miadi_tui.backends.agents.claude import claude_settings
from miadi_tui.backends.agents.hooked.hooked_kind import NAMED_BY, HookedKind, RequiredWords
from miadi_tui.backends.platform import fields, places
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.setup import toml_keys
from miadi_tui.backends.setup.change import FileChange, OwnFile, Part, Unsupported, Wishes
from miadi_tui.backends.setup.change_log import ChangeLog

Json = dict[str, Any]


def _ours(hooks: Json, event: str) -> Iterator[Json]:
    handlers = (each for group in fields.parts(hooks, event) for each in fields.parts(group, "hooks"))
    return (each for each in handlers if fields.text(each, "command").startswith(f"env {NAMED_BY}="))


@dataclass(frozen=True)
class AgentHooks(FileChange):
    """Ours go last: Codex trusts a hook by its place in the file."""

    kind = "agent hooks"
    agent: str
    events: list[str]
    command: str

    @staticmethod
    def meaning(text: str) -> object:
        return {key: value for key, value in claude_settings.meaning(text).items() if value != {}}

    def describe(self) -> str:
        return f"Add our hook for {self.agent} to {places.shorten(self.path)}, beside any of your own"

    def describe_undo(self) -> str:
        return f"Take our hook out of {places.shorten(self.path)}"

    def stands(self) -> bool:
        hooks = claude_settings.read(self.path).get("hooks", {})
        if not isinstance(hooks, dict) or not all(
            isinstance(hooks.get(each, []), list) for each in self.events
        ):
            raise Problem(f"{self.path}: `hooks` is not a list for each event", "Correct that file.")
        return all(
            [each["command"] for each in _ours(hooks, event)] == [self.command] for event in self.events
        )

    def apply(self) -> None:
        with claude_settings.edit(self.path) as content:
            hooks = content.setdefault("hooks", {})
            for event in self.events:
                if not (handlers := list(_ours(hooks, event))):
                    handlers = [{"type": "command"}]
                    hooks.setdefault(event, []).append({"hooks": handlers})
                handlers[0]["command"] = self.command

    def revert(self) -> None:
        with claude_settings.edit(self.path) as content:
            for event in list(hooks := fields.part(content, "hooks")):
                if ours := list(_ours(hooks, event)):
                    for group in fields.parts(hooks, event):
                        if (kept := [h for h in fields.items(group, "hooks") if h not in ours]) != group.get(
                            "hooks"
                        ):
                            group["hooks"] = kept
                    hooks[event] = [group for group in hooks[event] if group != {"hooks": []}]
                    if not hooks[event]:
                        del hooks[event]
            if content.get("hooks") == {}:
                del content["hooks"]


@dataclass(frozen=True)
class AgentSetting(FileChange):
    kind = "agent setting"
    table: str
    key: str
    value: list[str]
    before: list[str] | None
    purpose: str

    @staticmethod
    def meaning(text: str) -> object:
        comments = [line.strip() for line in text.split("\n") if "#" in line]
        return {key: value for key, value in tomllib.loads(text).items() if value != {}}, comments

    def describe(self) -> str:
        added = " and ".join(each for each in self.value if each not in (self.before or self.value[:-1]))
        return f"Add {added} to [{self.table}] {self.key} in {places.shorten(self.path)}, {self.purpose}"

    def describe_undo(self) -> str:
        return (
            f"Take back [{self.table}] {self.key} in {places.shorten(self.path)}, unless you have changed it"
        )

    def apply(self) -> None:
        toml_keys.put(self.path, self.table, self.key, self.value)

    def revert(self) -> None:
        toml_keys.take_back(self.path, self.table, self.key, self.value, self.before)


def _setting(listed: RequiredWords) -> Iterator[AgentSetting]:
    table = fields.part(toml_keys.read(listed.path)[1].unwrap(), listed.table)
    before = list(fields.words(table, listed.key)) if listed.key in table else None
    now = listed.usual if before is None else before
    if missing := [word for word in listed.needed if word not in now]:
        yield AgentSetting(listed.path, listed.table, listed.key, [*now, *missing], before, listed.purpose)


def installed() -> list[HookedKind]:
    return [kind for kind in registry.hooked() if shutil.which(kind.name)]


def plan_one(kind: HookedKind, log: ChangeLog) -> Part:
    """What that agent still lacks."""
    part, program = Part(kind.name), places.command(places.APP)
    connection = kind.connection(kind.config(), program)
    if connection.own_file:
        log.propose(part, OwnFile(*connection.own_file, f"{kind.title}'s extension, which calls our hook"))
    if connection.hooks_file:
        command = f"env {NAMED_BY}={kind.name} {shlex.quote(program)} hook agent"
        hooks = AgentHooks(connection.hooks_file, kind.title, list(connection.events), command)
        part.changes += [] if hooks.stands() else [hooks]
    if connection.listed:
        part.changes += _setting(connection.listed)
    if part.changes:
        part.notes.append(f"Restart each running {kind.title} afterwards. {connection.note}".strip())
    return part


def plan(part: Part, _: Wishes, log: ChangeLog) -> None:
    if not (kinds := installed()):
        names = ", ".join(kind.name for kind in registry.hooked())
        raise Unsupported(f"none of {names} is on PATH", "Install one, and run this again.")
    failures = []
    for kind in kinds:
        try:
            own = plan_one(kind, log)
        except (Problem, OSError) as error:  # the others can still be connected
            failures.append(explain(error))
        else:
            part.changes += own.changes
            part.notes += own.notes
    part.failure = "\n".join(failures)
