"""A shell's variables, as far as a script shows them without being run."""

import os
import re

from miadi_tui.backends.capture.shell_syntax import UNKNOWN

_LONGEST = 4096  # a value that doubles on each line must not fill the memory
_SETTERS = ("export", "declare", "local", "readonly", "typeset")


def _assigned(words: list[str]) -> dict[str, str]:
    pairs = (word.partition("=") for word in words)
    return {name: value[:_LONGEST] for name, sign, value in pairs if sign and name.isidentifier()}


def expanded(word: str, variables: dict[str, str]) -> str:
    """Knows `~`, `$A`, `${A}`, `${A:-default}` and `${A%%,*}`. Any other form stays as it is."""

    def value(found: re.Match[str]) -> str:
        name, form = found[1] or found[2], found[3] or ""
        text = variables.get(name, UNKNOWN)
        if form.startswith(":-"):
            return variables.get(name) or form[2:]
        return {"": text, "%%,*": text.partition(",")[0], "%,*,*": text.rsplit(",", 2)[0]}.get(form, found[0])

    if word.startswith("~/"):
        word = "$HOME" + word[1:]
    return re.sub(r"\$(?:(\w+)|\{(\w+)([^${}]*)\})", value, word) if "$" in word else word


def given(wrappers: list[str], variables: dict[str, str]) -> dict[str, str]:
    """What a program gets, after the words that come before it, such as `A=1 env -u B`."""
    if not wrappers:
        return variables
    variables, in_env = dict(variables), False
    for before, word in zip(["", *wrappers], wrappers, strict=False):
        in_env = in_env or os.path.basename(before) == "env"
        if in_env and word in ("-", "-i", "--ignore-environment"):
            variables = {"PWD": variables.get("PWD", "")}
        elif in_env and before in ("-u", "--unset"):
            variables.pop(word, None)
        elif in_env and word.startswith(("-u", "--unset=")):
            variables.pop(word.removeprefix("--unset=").removeprefix("-u"), None)
        else:
            variables.update(_assigned([word]))
    return variables


def follow(
    wrappers: list[str], program: str, arguments: list[str], piped: str, variables: dict[str, str]
) -> None:
    """Change `variables` as this command would."""
    if not program or program in _SETTERS:
        variables.update(_assigned(arguments if program else wrappers))
    elif program == "unset":
        for name in arguments:
            variables.pop(name, None)
    elif program == "for" and arguments:
        variables[arguments[0]] = " ".join(arguments[2:])[:_LONGEST]
    elif program == "read":
        variables.update(dict.fromkeys(arguments, piped or UNKNOWN))
    elif program == "cd" and arguments:
        variables["PWD"] = os.path.join(variables.get("PWD", ""), arguments[-1])[:_LONGEST]
