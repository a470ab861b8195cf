"""The shell command that resumes a run. The bindings file may be shared, so nothing in it is trusted."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from shutil import which
from typing import NamedTuple

from miadi_tui.backends.agents import binding_trust
from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.agents.kind import FlagRules
from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.problem import Problem

BARE_WORD = re.compile(r"\w[\w.-]*", re.ASCII)
_REDACTED = ("[redacted]", "***")  # ours, and the kit's
_STARTUP_FILES = ("~/.bashrc", "~/.bash_aliases", "~/.zshrc", "~/.config/fish/config.fish")


class ResumeCommand(NamedTuple):
    command: str = ""
    refusal: str = ""  # why it must not be started
    doubt: str = ""  # the part that another account may have written

    @property
    def redacted(self) -> bool:
        return is_redacted(self.command)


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
    while rest:
        flag, values = rest.pop(0), []
        if not re.match(r"--?\w[\w-]*(=|\Z)", flag):
            continue
        if flag in rules.values and rest:
            values = [rest.pop(0)]
        elif flag not in rules.switches and "=" not in flag:
            while rest and not rest[0].startswith("-") and (flag in rules.lists or not values):
                # An unknown flag's next word is kept only if it has no space: it may be the first prompt.
                if flag not in rules.lists | rules.optional | rules.dropped and len(rest[0].split()) > 1:
                    break
                values.append(rest.pop(0))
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


def _owned(path: str, *owners: int) -> bool:
    try:
        return os.stat(path).st_uid in (os.getuid(), *owners)
    except (OSError, ValueError):
        return False


def transcript(run: Run) -> str:
    """Where the session's transcript is; empty if it is gone."""
    if not BARE_WORD.fullmatch(run.session_id):
        return ""
    return run.kind.transcript(run.session_id, run.config_folder, run.cwd, run.transcript)


def last_active(run: Run) -> float:
    try:
        return max(run.at, os.stat(run.transcript).st_mtime)
    except (OSError, ValueError):
        return run.at


def refusal(run: Run) -> str:
    """Why it must not be started; empty if it may."""
    if run.kind.resume_arguments(run.session_id) is None:
        return f"there is no known way to resume {run.agent}"
    if not BARE_WORD.fullmatch(run.session_id):
        return "its session id is not a plain word"
    # Notes and tide's snapshots are this user's own, and name no transcript.
    if run.kind.finds_transcripts or (run.place and run.place.socket):
        if not os.path.exists(path := transcript(run)):
            return "its transcript is gone"
        if not _owned(path) or not _owned(run.config_folder or path):
            return "it belongs to another account"
    if not is_redacted(run.cwd) and not (os.path.isabs(run.cwd) and os.path.isdir(run.cwd)):
        return f"its folder {run.cwd} is gone"
    return ""


def program_of(run: Run) -> tuple[str, Sequence[str]]:
    """What to run, and the arguments it had. An interpreter before the agent's own file is left out."""
    for index, word in enumerate(run.argv[:4]):
        if os.path.basename(word) in (run.agent, f"{run.agent}.exe", "cli.js"):
            own = os.path.isabs(word) and os.path.basename(word) == run.agent and _owned(word, 0)
            return word if own and not which(run.agent) else run.agent, run.argv[index + 1 :]
    return run.agent, run.argv[1:]


def _doubt(run: Run, program: str, options: Sequence[tuple[str, ...]]) -> str:
    """What none of this account's own files bears out."""
    if binding_trust.vouched_for(run):
        return ""
    kind = run.kind
    usual = ("", kind.config(), os.path.expanduser(kind.usual_config))
    parts = [option[0] for option in options if option[0].partition("=")[0] not in kind.flags.harmless]
    runs = next((os.path.basename(word) for word in expansion(program) if "=" not in word), program)
    if runs != run.agent:
        parts.insert(0, program)
    if run.config_folder not in usual:
        parts.append("its config folder")
    if kind.started_in(transcript(run)) != run.cwd:
        parts.append("its folder")
    return ", ".join(parts)


def launch(run: Run, *, shared: bool) -> ResumeCommand:
    """`shared` says that other accounts can write the binding lines."""
    if refused := refusal(run):
        return ResumeCommand(refusal=refused)
    kind, (program, arguments) = run.kind, program_of(run)
    options = list(dict.fromkeys(options_in(arguments, kind.flags)))
    if BARE_WORD.fullmatch(run.alias):
        supplied = set(options_in(expansion(program := run.alias), kind.flags))
        options = [option for option in options if option not in supplied]
    config = run.config_folder
    usual = config == os.path.expanduser(kind.usual_config) and not run.config
    variables = [*([(kind.config_variable, config)] if config and not usual else []), *run.declared]
    kept = [word for option in options for word in option]
    call = [program, *(kind.resume_arguments(run.session_id, kept) or ())]
    try:
        settings = [f"{name}={quote(value)}" for name, value in variables]
        folder = quote(run.cwd + "/" * run.cwd.endswith("\n"))  # `$(…)` drops a final newline
        command = " ".join(["cd", folder, "&&", *settings, *map(quote, call)])
    except UnicodeError:
        return ResumeCommand(refusal="its command line is not text")
    return ResumeCommand(command, doubt=_doubt(run, program, options) if shared else "")
