"""What a simple command really runs: the program behind its wrappers, and any script that it is given."""

import os

from miadi_tui.backends.capture.shell_syntax import Command

DEEPEST = 8  # scripts within scripts
_KEYWORDS = ("!", "{", "if", "then", "elif", "else", "while", "until", "do")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
# Programs that run their arguments, and those of their options that take a value.
_WRAPPERS = {
    "command": "",
    "builtin": "",
    "nohup": "",
    "setsid": "",
    "exec": "-a",
    "time": "-f -o",
    "nice": "-n",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "timeout": "-k -s --signal --kill-after",
    "flock": "-w -E",
    "env": "-u -C --unset --chdir",
    "sudo": "-u -g -C -D -h -p -R -T -U --user --group",
    "doas": "-u",
    "xargs": "-a -d -E -I -L -n -P -s",
}


def unwrapped(words: list[str]) -> list[str]:
    """The words from the program that really runs."""
    at = 0
    while at < len(words):
        program = os.path.basename(words[at])
        if words[at] in _KEYWORDS or ("=" in words[at] and words[at].partition("=")[0].isidentifier()):
            at += 1
        elif program == "function":
            at += 2
        elif program in _WRAPPERS:
            at += 1
            while at < len(words) and words[at].startswith("-"):
                if program == "command" and words[at] in ("-v", "-V"):
                    return []
                at += 2 if words[at] in _WRAPPERS[program].split() else 1
            at += program in ("timeout", "flock")  # the duration, the file
        else:
            break
    return words[at:]


def _script_given_to_shell(command: Command, arguments: list[str]) -> str:
    words, inline = iter(arguments), False
    for word in words:
        if not word.startswith(("-", "+")):
            return word if inline else ""
        if not word.startswith("--"):
            inline = inline or "c" in word
            if word.endswith(("o", "O")):
                next(words, None)
    source = command.piped_from
    if source is None:
        return command.input
    echoed = [word for word in source.words[1:] if word not in ("-e", "-n")]
    return " ".join(echoed).replace("\\n", "\n") if source.words[0] in ("echo", "printf") else source.input


def inner_script(command: Command, program: str, arguments: list[str]) -> str:
    if program == "eval":
        return " ".join(arguments)
    if program == "trap":
        return next((word for word in arguments if word != "--"), "")
    return _script_given_to_shell(command, arguments) if program in _SHELLS else ""
