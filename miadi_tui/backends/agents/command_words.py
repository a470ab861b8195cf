"""Reading an agent's command line, and writing one for a shell."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from shutil import which

from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.agents.flags import FlagRules
from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.problem import Problem

BARE_WORD = re.compile(r"\w[\w.-]*", re.ASCII)
_REDACTED = ("[redacted]", "***")  # ours, and the kit's
_STARTUP_FILES = ("~/.bashrc", "~/.bash_aliases", "~/.zshrc", "~/.config/fish/config.fish")


def is_redacted(words: str) -> bool:
    return any(mark in words for mark in _REDACTED)


def quote(word: str) -> str:
    """For a shell's keyboard, where a tab or a newline would act even inside quotes."""
    # fish reads a backslash even inside single quotes and expands `%self`; zsh expands a leading `=`.
    if word.isprintable() and "\\" not in word and not word.startswith(("=", "%")):
        return shlex.quote(word)
    if word.isprintable():
        return '"\\\\"'.join("'" + piece.replace("'", "'\"'\"'") + "'" for piece in word.split("\\"))
    octal = "".join(
        chr(byte) if chr(byte).isalnum() and byte < 128 or byte in b" /." else f"\\{byte:03o}"  # noqa: RUF021
        for byte in os.fsencode(word)
    )
    return f"\"$(printf '{octal}')\""


def options_in(arguments: Sequence[str], rules: FlagRules) -> Iterator[tuple[str, ...]]:
    """Each flag with its values. Any other word is a first prompt, which must not be sent again."""
    rest = list(arguments[: arguments.index("--")] if "--" in arguments else arguments)
    known = rules.switches | rules.values | rules.optional | rules.lists
    while rest:
        flag, values = rest.pop(0), []
        if flag in rules.commands:
            yield (flag,)
        if not re.match(r"--?\w[\w-]*(=|\Z)", flag):
            continue
        if flag in rules.values:
            values = [rest.pop(0)] if rest and rest[0] not in known else []
        elif flag not in rules.switches and "=" not in flag:
            while rest and not rest[0].startswith("-") and (flag in rules.lists or not values):
                # An unknown flag's next word is kept only if it has no space: it may be the first prompt.
                if flag not in rules.lists | rules.optional | rules.dropped and len(rest[0].split()) > 1:
                    break
                values.append(rest.pop(0))
        if not values and flag in rules.values | rules.lists:  # some binding lines leave out an empty word
            values = [""]
        if flag.partition("=")[0] not in rules.dropped:
            yield flag, *values


def aliases() -> dict[str, list[str]]:
    """The words that each alias stands for, where a startup file spells it out."""
    found: dict[str, list[str]] = {}
    for path in _STARTUP_FILES:
        with suppress(OSError, Problem):
            found |= _aliases_in(files.read_text(os.path.expanduser(path)))
    return {name: list(map(os.path.expandvars, words)) for name, words in found.items()}


@lru_cache(len(_STARTUP_FILES))
def _aliases_in(source: str) -> dict[str, list[str]]:
    found = {}
    for name, line in re.findall(r"^\s*alias (\w[\w.-]*)[= ](.*)", source, re.MULTILINE):
        with suppress(ValueError, IndexError):
            found[name] = shlex.split(shlex.split(line)[0])
    return found


def expansion(alias: str) -> list[str]:
    return aliases().get(alias, [])


def owned(path: str, *owners: int) -> bool:
    try:
        return os.stat(path).st_uid in (os.getuid(), *owners)
    except (OSError, ValueError):
        return False


def program_of(run: Run) -> tuple[str, Sequence[str]]:
    """What to run, and the arguments it had. An interpreter before the agent's own file is left out."""
    for index, word in enumerate(run.argv[:4]):
        if os.path.basename(word) in (run.agent, f"{run.agent}.exe", f"{run.agent}.js", "cli.js"):
            own = os.path.isabs(word) and os.path.basename(word) == run.agent and owned(word, 0)
            return word if own and not which(run.agent) else run.agent, run.argv[index + 1 :]
    return run.agent, run.argv[1:]
