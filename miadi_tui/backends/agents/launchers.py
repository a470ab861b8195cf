"""The ways in which the user starts an agent: a program or an alias, with its flags."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from miadi_tui.backends.agents import registry, resume_command
from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.agents.kind import AgentKind, Option
from miadi_tui.backends.agents.resume_command import quote
from miadi_tui.backends.platform.problem import Problem

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL | re.ASCII)


class Launcher(NamedTuple):
    agent: str
    program: str  # or an alias
    options: tuple[Option, ...] = ()  # all that it ends up with, an alias's own included
    variables: tuple[tuple[str, str], ...] = ()
    unaliased: bool = False  # the shell must not expand the program's name

    @property
    def kind(self) -> AgentKind:
        return registry.named(self.agent)

    @property
    def supplied(self) -> set[Option]:
        """The options that its alias adds."""
        words = () if self.unaliased else resume_command.expansion(self.program)
        return set(resume_command.options_in(words, self.kind.flags))

    @property
    def flags(self) -> list[str]:
        """The options that have to be typed."""
        supplied = self.supplied
        return [word for option in self.options if option not in supplied for word in option]

    def command(self, arguments: Sequence[str]) -> str:
        """For a shell's keyboard."""
        try:
            settings = [f"{name}={quote(value)}" for name, value in self.variables]
            return " ".join(
                [*settings, *["command"] * self.unaliased, *map(quote, (self.program, *arguments))]
            )
        except UnicodeError:
            raise Problem("its command line is not text") from None


def of_run(run: Run) -> Launcher:
    kind, (program, arguments) = run.kind, resume_command.program_of(run)
    options = tuple(dict.fromkeys(resume_command.options_in(arguments, kind.flags)))
    variables = ((kind.config_variable, run.config),) if run.config else ()
    alias = run.alias if resume_command.BARE_WORD.fullmatch(run.alias) else ""
    return Launcher(kind.name, alias or program, options, variables)


def _assignments(words: Iterable[str]) -> Iterator[tuple[str, str]]:
    for word in words:
        if found := _ASSIGNMENT.fullmatch(word):
            yield found[1], os.path.expanduser(found[2])
        elif word != "env":
            return


def as_it_is_now(run: Run, shown: str, transcript: str) -> Launcher:
    """What starts a running agent again with no more permission than it has. `shown` is its screen."""
    launcher, kind = of_run(run), run.kind
    options = tuple(kind.present_options(launcher.options, shown, transcript))
    changed = launcher._replace(options=options, variables=(*launcher.variables, *run.declared))
    # An alias may be a function, whose words we cannot read. So what the agent was given counts too.
    given = {*launcher.options, *launcher.supplied}
    if not any(option[0] in kind.flags.overriding for option in given - set(options)):
        return changed
    variables = dict((*_assignments(resume_command.expansion(launcher.program)), *changed.variables))
    program = resume_command.program_of(run)[0]
    return changed._replace(program=program, variables=tuple(variables.items()), unaliased=True)


def aliases() -> Iterator[Launcher]:
    """Those in the shell's startup files that run an agent."""
    for alias, words in resume_command.aliases().items():
        argv = [word for word in words if word != "env" and not _ASSIGNMENT.fullmatch(word)]
        if (kind := registry.running(argv[:1])) and not kind.is_headless(argv) and not kind.resumed_in(argv):
            yield Launcher(kind.name, alias)


def typed(words: Sequence[str]) -> Launcher:
    """A command as the user wrote it. A program that we do not know is taken for an alias of the usual."""
    variables = tuple(_assignments(words))
    rest = [os.path.expanduser(word) for word in words[len(variables) + (words[:1] == ["env"]) :]]
    if not rest:
        raise Problem("that names no program")
    kind = registry.running([*rest[:1], *resume_command.expansion(rest[0])]) or registry.DEFAULT
    return Launcher(kind.name, rest[0], (tuple(rest[1:]),) if rest[1:] else (), variables)
