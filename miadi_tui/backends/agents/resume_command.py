"""The shell command that resumes a run. The bindings file may be shared, so nothing in it is trusted."""

import os
import re
import shlex
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from miadi_tui.backends.agents.bindings import Run, config_of
from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem

RESUME_FLAGS = {"claude": "--resume", "hermes": "--resume", "pi": "--session"}
_BARE_WORD = re.compile(r"\w[\w.-]*", re.ASCII)
_REDACTED = ("[redacted]", "***")  # ours, and the kit's
_STARTUP_FILES = ("~/.bashrc", "~/.bash_aliases", "~/.zshrc", "~/.config/fish/config.fish")
_SWITCHES = frozenset(
    """--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --background --bare
    --bg --brief --chrome --continue --dangerously-skip-permissions --disable-slash-commands
    --exclude-dynamic-system-prompt-sections --fork-session --ide --no-chrome --restricted --safe-mode
    --strict-mcp-config --tmux --verbose -c""".split()  # noqa: SIM905
)
_LISTS = frozenset(
    """--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file
    --mcp-config --tools""".split()  # noqa: SIM905
)
# An unknown flag's next word is kept only if it has no space: it may be the first prompt.
_VALUES = frozenset(
    """--agent --agents --append-system-prompt --append-system-prompt-file --debug-file --json-schema --name
    --plugin-dir --remote-control --settings --system-prompt --system-prompt-file -n""".split()  # noqa: SIM905
)
# These pick or make a conversation, or carry a prompt. A resumed session keeps its latest name.
_DROPPED = frozenset(
    """--background --bg --cloud --continue --file --fork --fork-session --from-pr --name --query --resume
    --session --session-id --teleport --tmux --worktree -c -n -q -r -w""".split()  # noqa: SIM905
)
# Whoever wrote these in a line, they run no program and grant no permission.
_HARMLESS = frozenset(("--model", "--fallback-model", "--effort", "--verbose", "--ide", "--no-chrome"))


class ResumeCommand(NamedTuple):
    command: str = ""
    refusal: str = ""  # why it must not be started
    doubt: str = ""  # the part that another account may have written

    @property
    def redacted(self) -> bool:
        return _redacted(self.command)


def _redacted(words: str) -> bool:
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


def _options(arguments: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Each flag with its values. Any other word is a first prompt, which must not be sent again."""
    rest = list(arguments[: arguments.index("--")] if "--" in arguments else arguments)
    while rest:
        flag, values = rest.pop(0), []
        if not re.match(r"--?\w[\w-]*(=|\Z)", flag):
            continue
        if flag in _VALUES and flag != "--remote-control" and rest:
            values = [rest.pop(0)]
        elif flag not in _SWITCHES and "=" not in flag:
            while rest and not rest[0].startswith("-") and (flag in _LISTS or not values):
                if flag not in _LISTS | _VALUES | _DROPPED and len(rest[0].split()) > 1:
                    break
                values.append(rest.pop(0))
        if flag.partition("=")[0] not in _DROPPED:
            yield flag, *values


def _expansion(alias: str) -> list[str]:
    """The words that an alias stands for, where a startup file spells it out."""
    found: list[str] = []
    for path in _STARTUP_FILES:
        try:
            source = files.read_text(os.path.expanduser(path))
            for line in re.findall(rf"^\s*alias {re.escape(alias)}[= ](.*)", source, re.MULTILINE):
                found = shlex.split(os.path.expandvars(shlex.split(line)[0]))
        except (OSError, Problem, ValueError, IndexError):
            continue
    return found


def _owned(path: str, *owners: int) -> bool:
    try:
        return os.stat(path).st_uid in (os.getuid(), *owners)
    except (OSError, ValueError):
        return False


@lru_cache(maxsize=2)
def _transcripts(config: str, second: int) -> dict[str, str]:
    """Every one in a config folder, by file name. Listed once a second, however many are looked for."""
    import glob

    paths = sorted(glob.iglob(f"{glob.escape(config)}/projects/*/*.jsonl"))
    return {os.path.basename(path): path for path in paths}


def transcript(run: Run) -> str:
    """Where the session's transcript is; empty if it is gone."""
    if not _BARE_WORD.fullmatch(run.session_id):
        return ""
    name, config = f"{run.session_id}.jsonl", config_of(run) or places.claude_config()
    if run.agent != "claude":
        return run.transcript if run.session_id in os.path.basename(run.transcript) else ""
    for path in (run.transcript, os.path.join(claude_sessions.project_folder(run.cwd, config), name)):
        if os.path.basename(path) == name and os.path.isfile(path):
            return path
    return _transcripts(config, int(time.monotonic())).get(name, "")


def last_active(run: Run) -> float:
    try:
        return max(run.at, os.stat(run.transcript).st_mtime)
    except (OSError, ValueError):
        return run.at


def refusal(run: Run) -> str:
    """Why it must not be started; empty if it may."""
    if run.agent not in RESUME_FLAGS:
        return f"there is no known way to resume {run.agent}"
    if not _BARE_WORD.fullmatch(run.session_id):
        return "its session id is not a plain word"
    # Notes and tide's snapshots are this user's own, and name no transcript for hermes or pi.
    if run.agent == "claude" or (run.place and run.place.socket):
        if not os.path.exists(path := transcript(run)):
            return "its transcript is gone"
        if not _owned(path) or not _owned(config_of(run) or path):
            return "it belongs to another account"
    if not _redacted(run.cwd) and not (os.path.isabs(run.cwd) and os.path.isdir(run.cwd)):
        return f"its folder {run.cwd} is gone"
    return ""


def _program(run: Run) -> tuple[str, Sequence[str]]:
    """What to run, and the arguments it had. An interpreter before the agent's own file is left out."""
    for index, word in enumerate(run.argv[:4]):
        if os.path.basename(word) in (run.agent, f"{run.agent}.exe", "cli.js"):
            from shutil import which

            own = os.path.isabs(word) and os.path.basename(word) == run.agent and _owned(word, 0)
            return word if own and not which(run.agent) else run.agent, run.argv[index + 1 :]
    return run.agent, run.argv[1:]


def _doubt(run: Run, program: str, options: Sequence[tuple[str, ...]]) -> str:
    """What none of this account's own files bears out."""
    from miadi_tui.backends.agents import binding_trust

    if binding_trust.vouched_for(run):
        return ""
    usual = ("", places.claude_config(), os.path.expanduser("~/.claude"))
    parts = [option[0] for option in options if option[0].partition("=")[0] not in _HARMLESS]
    runs = next((os.path.basename(word) for word in _expansion(program) if "=" not in word), program)
    if runs != run.agent:
        parts.insert(0, program)
    if run.agent == "claude" and config_of(run) not in usual:
        parts.append("its config folder")
    if binding_trust.started_in(transcript(run)) != run.cwd:
        parts.append("its folder")
    return ", ".join(parts)


def launch(run: Run, *, shared: bool) -> ResumeCommand:
    """`shared` says that other accounts can write the binding lines."""
    if refused := refusal(run):
        return ResumeCommand(refusal=refused)
    program, arguments = _program(run)
    options = list(dict.fromkeys(_options(arguments)))
    if _BARE_WORD.fullmatch(run.alias):
        supplied = set(_options(_expansion(program := run.alias)))
        options = [option for option in options if option not in supplied]
    config = config_of(run) if run.agent == "claude" else ""
    usual = config == os.path.expanduser("~/.claude") and not run.config
    variables = [*([("CLAUDE_CONFIG_DIR", config)] if config and not usual else []), *run.declared]
    call = [
        program,
        *(word for option in options for word in option),
        RESUME_FLAGS[run.agent],
        run.session_id,
    ]
    try:
        settings = [f"{name}={quote(value)}" for name, value in variables]
        folder = quote(run.cwd + "/" * run.cwd.endswith("\n"))  # `$(…)` drops a final newline
        command = " ".join(["cd", folder, "&&", *settings, *map(quote, call)])
    except UnicodeError:
        return ResumeCommand(refusal="its command line is not text")
    return ResumeCommand(command, doubt=_doubt(run, program, options) if shared else "")
