"""Refuses commands that would end the tmux server that the agent runs in, and every other agent with it."""

import os
import re

from miadi_tui.backends.capture import shell_commands, shell_syntax, shell_values
from miadi_tui.backends.capture.shell_syntax import UNKNOWN, Command
from miadi_tui.backends.platform import procfs

_HARMLESS_SIGNALS = ("0", "USR1", "USR2", "CONT", "WINCH", "CHLD")  # USR1 makes a lost socket again
_RUN_A_SHELL_COMMAND = ("run", "if", "new", "split", "respawn", "send", "popup", "display-popup")
_RUN_A_TMUX_COMMAND = ("if", "confirm")
_PASS_ON = ("awk", "cut", "head", "tail", "sort", "uniq", "tr", "cat")
_STOPPING = ("stop", "restart", "try-restart", "reload-or-restart", "kill", "--now")
_LONG_OPTIONS = {
    "--full": "f",
    "--exact": "x",
    "--ignore-case": "i",
    "--inverse": "v",
    "--regexp": "r",
    "--euid": "u",
    "--uid": "U",
    "--user": "u",
    "--parent": "P",
    "--terminal": "t",
    "--pidfile": "F",
    "--pgroup": "g",
    "--session": "s",
    "--ppid": "P",
    "--pid": "p",
}


class NamedServer:
    def __init__(self, socket: str, pid: int, name: str, command_line: str, unit: str) -> None:
        self.socket, self.pid, self.command_line, self.unit = socket, str(pid), command_line, unit
        self.names = (name, "tmux")  # on Linux it renames itself


def own_server() -> NamedServer | None:
    socket, pid, *_ = *os.environ.get("TMUX", "").rsplit(",", 2), ""
    if not pid.isdecimal() or not (facts := procfs.facts(int(pid))):
        return None
    return NamedServer(socket, int(pid), facts[0], " ".join(procfs.argv(int(pid))), procfs.unit(int(pid)))


def _options(
    arguments: list[str], with_value: str, *, anywhere: bool = True
) -> tuple[dict[str, str], list[str]]:
    """By letter, and the words that are no options."""
    operands: list[str] = []
    options, words = {}, iter(arguments)
    for word in words:
        if word.startswith("--") and word != "--":
            name, _, value = word.partition("=")
            word = f"-{_LONG_OPTIONS.get(name, '?')}{value}"
        if word == "--":
            operands += words
        elif not word.startswith("-"):
            operands += [word] if anywhere else [word, *words]
        else:
            for at, letter in enumerate(word[1:], 2):
                options[letter] = (word[at:] or next(words, "")) if letter in with_value else ""
                if letter in with_value:
                    break
    return options, operands


def _signal(program: str, arguments: list[str]) -> tuple[str, list[str]]:
    """The signal, and the other arguments."""
    for at, word in enumerate(arguments):
        if word == "--signal" or (word in ("-s", "-n") and program != "pkill"):
            return "".join(arguments[at + 1 : at + 2]), arguments[:at] + arguments[at + 2 :]
        name = word.removeprefix("--signal=").removeprefix("-")
        named = name.isdecimal() or (
            len(name) > 2 and name.isalnum() and (name.isupper() or program == "kill")
        )
        if word.startswith("-") and (named or word.startswith("--signal=")):
            return name, arguments[:at] + arguments[at + 1 :]
        if program == "kill":
            break
    return "TERM", arguments


def _matches(pattern: str, texts: tuple[str, ...], *, whole: bool = False, any_case: bool = False) -> bool:
    try:
        return any((re.fullmatch if whole else re.search)(pattern, text, re.I * any_case) for text in texts)
    except re.error:
        return False


def _tmux_commands(words: list[str]) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    for word in words:
        commands[-1] += filter(None, [word.removesuffix(";")])
        if word.endswith(";"):
            commands.append([])
    return list(filter(None, commands))


def _is_kill_server(word: str) -> bool:
    return word.startswith("kill-ser") and "kill-server".startswith(word)  # any shorter is ambiguous


class _Reading:
    """One script, against one server."""

    def __init__(self, server: NamedServer, variables: dict[str, str]) -> None:
        self._server = server
        self._users = {str(os.getuid()), variables.get("USER", ""), variables.get("LOGNAME", ""), UNKNOWN}
        self._printed: dict[Command | None, str] = {}  # the server's pid or socket, where a command gives it

    def _socket(self, options: dict[str, str], variables: dict[str, str]) -> str:
        """By tmux's own rule: `TMUX` outranks `TMUX_TMPDIR`, unless `-L` is given."""
        inherited = "" if "L" in options else variables.get("TMUX", "").partition(",")[0]
        named = f"{variables.get('TMUX_TMPDIR') or '/tmp'}/tmux-{os.getuid()}/{options.get('L', 'default')}"
        return os.path.join(variables.get("PWD", ""), options.get("S") or inherited or named)

    def _is_ours(self, socket: str) -> bool:
        return UNKNOWN not in socket and os.path.realpath(socket) == os.path.realpath(self._server.socket)

    def _picks(self, program: str, arguments: list[str]) -> bool:
        """Whether the server is among the processes that pkill, pgrep, killall or pidof would find."""
        by_name = program in ("killall", "pidof")
        options, patterns = _options(arguments, "uoy" if by_name else "uUPtFgsGd")
        users = options.get("u") or options.get("U")
        if (users and self._users.isdisjoint(users.split(","))) or (
            not by_name and options.keys() & set("PtFgs")
        ):
            return False
        if not patterns:
            return bool(users)
        if by_name and "r" not in options:
            return any(os.path.basename(name).lower() in self._server.names for name in patterns)
        texts = (self._server.command_line,) if "f" in options else self._server.names
        found = any(_matches(each, texts, whole="x" in options, any_case="i" in options) for each in patterns)
        return found != ("v" in options and not by_name)

    def _prints(self, command: Command, program: str, arguments: list[str], variables: dict[str, str]) -> str:
        server, piped, said = self._server, self._printed.get(command.piped_from, ""), " ".join(arguments)
        if program in ("pgrep", "pidof"):
            return server.pid * self._picks(program, arguments)
        if program == "tmux" and self._is_ours(
            self._socket(_options(arguments, "cfLST", anywhere=False)[0], variables)
        ):
            return server.pid if "#{pid}" in said else server.socket * ("#{socket_path}" in said)
        if program == "ps":
            options = _options(arguments, "CpoOuUtgs")[0]
            return server.pid * (
                options.keys().isdisjoint("pPtgs") and options.get("C", "tmux") in server.names
            )
        if program in ("echo", "printf"):
            told = f"{server.socket},{server.pid},"
            return told if told in said else server.pid * (server.pid in said.split())
        if piped and "," in piped:
            return server.socket if re.search(r"-f ?1|\$1", said) else server.pid
        if piped and program in ("grep", "egrep", "rg"):
            options, patterns = _options(arguments, "e")
            line = (server.pid, server.command_line, *server.names)
            kept = _matches(
                (options.get("e") or "".join(patterns[:1])).replace("\\|", "|"), line, any_case="i" in options
            )
            return piped * (kept != ("v" in options))
        if piped and program == "awk" and (wanted := re.search(r'/([^/]+)/|== *"?([^" {]+)', said)):
            return piped * _matches(wanted[1] or wanted[2], (server.command_line, *server.names))
        return piped * (program in _PASS_ON)

    def _tmux(self, arguments: list[str], variables: dict[str, str], depth: int) -> str:
        options, words = _options(arguments, "cfLST", anywhere=False)
        ours = self._is_ours(socket := self._socket(options, variables))
        for name, *rest in _tmux_commands(words):
            inner = [word.strip() for word in rest] if name.startswith(_RUN_A_TMUX_COMMAND) else []
            if ours and any(map(_is_kill_server, (name, *inner))):
                return "tmux kill-server"
            if name.startswith(_RUN_A_SHELL_COMMAND):
                inside = variables | {"TMUX": f"{socket},{self._server.pid if ours else UNKNOWN},0"}
                for script in dict.fromkeys(
                    (*rest, " ".join(_options(rest, "censtFxyl", anywhere=False)[1]))
                ):
                    if found := self.offence(script, dict(inside), depth + 1):
                        return found
        return ""

    def _ends_it(self, program: str, arguments: list[str]) -> bool:
        if program == "systemctl":
            unit = self._server.unit
            named = unit.endswith(".service") and {unit, unit.removesuffix(".service")} & set(arguments)
            return bool(named) and "enable" not in arguments and any(word in _STOPPING for word in arguments)
        if program not in ("kill", "pkill", "killall"):
            return False
        signal, rest = _signal(program, arguments)
        if signal.upper().removeprefix("SIG") in _HARMLESS_SIGNALS:
            return False
        if program != "kill":
            return self._picks(program, rest)
        targets = {self._server.pid, f"-{self._server.pid}", "-1"}
        return "-l" not in rest and not targets.isdisjoint(" ".join(rest).split())

    def offence(self, script: str, outer: dict[str, str], depth: int = 0) -> str:
        if depth > shell_commands.DEEPEST or not script:
            return ""
        shells: dict[tuple[object, ...], dict[str, str]] = {(): outer}
        traps: list[tuple[str, dict[str, str]]] = []
        for command in shell_syntax.parse(script):
            for level in range(len(path := command.subshells)):
                if path[: level + 1] not in shells:
                    shells[path[: level + 1]] = dict(shells[path[:level]])
            variables, piped, words = shells[path], self._printed.get(command.piped_from, ""), []
            for at, word in enumerate(command.words):
                printed = self._printed.get(command.substituted.get(at)) or UNKNOWN
                value = shell_values.expanded(word.replace(UNKNOWN, printed), variables)
                words += value.split() if not at and word.startswith("$") else [value]
            called = shell_commands.unwrapped(words)
            wrappers, arguments = words[: len(words) - len(called)], called[1:]
            program = os.path.basename(called[0]) if called else ""
            if piped and "xargs" in map(os.path.basename, wrappers):
                arguments.append(piped)
            given = shell_values.given(wrappers, variables)
            if program == "tmux":
                found = self._tmux(arguments, given, depth)
            elif self._ends_it(program, arguments):
                found = " ".join([program, *arguments]).replace(UNKNOWN, "…")[:80]
            else:
                # As written: the inner shell has variables of its own.
                written = shell_commands.unwrapped(command.words)[1:]
                inner = shell_commands.inner_script(command, program, written)
                if program == "trap":  # it runs with the variables that the script ends with
                    found, traps = "", [*traps, (inner, variables)]
                else:
                    found = inner and self.offence(
                        inner, given if program == "eval" else dict(given), depth + 1
                    )
            if found:
                return found
            self._printed[command] = self._prints(command, program, arguments, given)
            shell_values.follow(wrappers, program, arguments, piped, variables)
        return next(filter(None, (self.offence(*trap, depth + 1) for trap in traps)), "")


def offence(script: str, server: NamedServer, variables: dict[str, str]) -> str:
    """The first command in `script` that would end `server`, or nothing."""
    return _Reading(server, variables).offence(script, {"UID": str(os.getuid()), **variables})


def refusal(script: str, cwd: str) -> str:
    """What to tell the model, if `script` must not run."""
    if not (server := own_server()) or not (found := offence(script, server, {**os.environ, "PWD": cwd})):
        return ""
    from miadi_tui.backends.agents import settings

    if not settings.TMUX_GUARD():
        return ""
    return (
        f"Tmux guard: `{found}` would end the tmux server that you run in, and every other agent in it. "
        "For a private server, pass `-L NAME` to each tmux command, `kill-server` included; "
        "TMUX_TMPDIR is ignored while TMUX is set. If this server must end, ask the user to end it."
    )
