"""The ways in which the user starts an agent: a program or an alias, with its flags."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from miadi_tui.backends.agents import command_words, provider, registry
from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.agents.command_words import quote
from miadi_tui.backends.agents.flags import Option
from miadi_tui.backends.agents.kind import AgentKind
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL | re.ASCII)


class Launcher(NamedTuple):
    agent: str
    program: str  # or an alias
    options: tuple[Option, ...] = ()  # all that it ends up with, an alias's own included
    variables: tuple[tuple[str, str], ...] = ()
    unaliased: bool = False  # the shell must not expand the program's name
    withheld: tuple[str, ...] = ()  # marks of the secrets that its provider needs

    @property
    def kind(self) -> AgentKind:
        return registry.named(self.agent)

    @property
    def supplied(self) -> set[Option]:
        """The options that its alias adds."""
        words = () if self.unaliased else command_words.expansion(self.program)
        return set(command_words.options_in(words, self.kind.flags))

    @property
    def flags(self) -> list[str]:
        """The options that have to be typed."""
        supplied = self.supplied
        return [word for option in self.options if option not in supplied for word in option]

    def _key_check(self) -> list[str]:
        """Only the pane's shell knows which keys it has, and another provider's must not be sent."""
        words = () if self.unaliased else command_words.expansion(self.program)
        if not words and not self.kind.is_program(self.program):  # a function, which may well set them
            return []
        set_by_alias = dict(_assignments(words))
        if not (keys := [each for each in self.withheld if each.partition(":")[0] not in set_by_alias]):
            return []
        routes = [provider.mark(*pair) for pair in self.variables if pair[0] in self.kind.provider.routes]
        unless = [f"--unless={each}" for each in routes]
        return [*map(quote, (places.command("miadi-console"), "terminals", "needs", *unless, *keys)), "&&"]

    def command(self, arguments: Sequence[str]) -> str:
        """For a shell's keyboard."""
        try:
            settings = [f"{name}={quote(value)}" for name, value in self.variables]
            return " ".join(
                [
                    *self._key_check(),
                    *settings,
                    *["command"] * self.unaliased,
                    *map(quote, (self.program, *arguments)),
                ]
            )
        except UnicodeError:
            raise Problem("its command line is not text") from None


def of_run(run: Run) -> Launcher:
    kind, (program, arguments) = run.kind, command_words.program_of(run)
    options = tuple(reversed(dict.fromkeys(reversed(list(command_words.options_in(arguments, kind.flags))))))
    config = ((kind.config_variable, run.config),) if run.config else ()
    alias = run.alias if command_words.BARE_WORD.fullmatch(run.alias) else ""
    variables = (*config, *run.provider.variables)
    return Launcher(kind.name, alias or program, options, variables, withheld=run.provider.withheld)


def plain(kind: AgentKind, config: str) -> Launcher:
    """The program alone, for a subcommand: an alias may put flags before it."""
    usual = config in ("", os.path.expanduser(kind.usual_config))
    variables = () if usual else ((kind.config_variable, config),)
    return Launcher(kind.name, kind.name, (), variables, unaliased=bool(command_words.expansion(kind.name)))


def _assignments(words: Iterable[str]) -> Iterator[tuple[str, str]]:
    for word in words:
        if found := _ASSIGNMENT.fullmatch(word):
            yield found[1], os.path.expanduser(found[2])
        elif word != "env":
            return


def _anchored(option: Option, folder: str, kind: AgentKind) -> Option:
    """With each path that it names in `folder` spelled out."""
    flag, joined, value = option[0].partition("=")
    if flag not in kind.flags.paths:
        return option
    values = [
        path if each and os.path.exists(path := os.path.join(folder, each)) else each
        for each in ([value] if joined else option[1:])
    ]
    return (f"{flag}={values[0]}",) if joined else (flag, *values)


def as_it_is_now(run: Run, shown: str, transcript: str) -> Launcher:
    """What starts a running agent again with no more permission than it has. `shown` is its screen."""
    launcher = of_run(run)
    return _changed(run, launcher, run.kind.present_options(launcher.options, shown, transcript))


def as_it_last_was(run: Run, seen_mode: str) -> Launcher:
    """The same for one that has ended. Its alias may have gained flags since."""
    launcher = of_run(run)
    given = [*sorted(launcher.supplied - set(launcher.options)), *launcher.options]
    return _changed(run, launcher, run.kind.last_options(given, run.transcript, run.began, seen_mode))


def _changed(run: Run, launcher: Launcher, wanted: Sequence[Option]) -> Launcher:
    kind, options = run.kind, tuple(wanted)
    if (folder := kind.launch_folder(run.argv, run.cwd, run.transcript)) != run.cwd:
        options = tuple(_anchored(option, folder, kind) for option in options)
    changed = launcher._replace(options=options, variables=(*launcher.variables, *run.declared))
    # An alias may be a function, whose words we cannot read. So what the agent was given counts too.
    given = {*launcher.options, *launcher.supplied}
    if not any(option[0] in kind.flags.overriding for option in given - set(options)):
        return changed
    variables = dict((*_assignments(command_words.expansion(launcher.program)), *changed.variables))
    program = command_words.program_of(run)[0]
    return changed._replace(program=program, variables=tuple(variables.items()), unaliased=True)


def aliases() -> Iterator[Launcher]:
    """Those in the shell's startup files that run an agent."""
    for alias, words in command_words.aliases().items():
        argv = [word for word in words if word != "env" and not _ASSIGNMENT.fullmatch(word)]
        if (kind := registry.running(argv[:1])) and not kind.is_headless(argv) and not kind.resumed_in(argv):
            yield Launcher(kind.name, alias)


def typed(words: Sequence[str]) -> Launcher:
    """A command as the user wrote it. A program that we do not know is taken for an alias of the usual."""
    variables = tuple(_assignments(words))
    rest = [os.path.expanduser(word) for word in words[len(variables) + (words[:1] == ["env"]) :]]
    if not rest:
        raise Problem("that names no program")
    kind = registry.running([*rest[:1], *command_words.expansion(rest[0])]) or registry.DEFAULT
    return Launcher(kind.name, rest[0], (tuple(rest[1:]),) if rest[1:] else (), variables)
