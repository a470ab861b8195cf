"""Refuses git commands that stage everything: in a shared work tree that takes other agents' files."""

import os

from miadi_tui.backends.capture import shell_commands, shell_syntax

_GIT_VALUES = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source")
_COMMIT_VALUES = (
    *("--message", "--file", "--author", "--date", "--reuse-message", "--reedit-message", "--fixup"),
    *("--squash", "--template", "--cleanup", "--trailer", "--pathspec-from-file"),
)
_EVERYTHING = (".", "*", ":", ":/.", ":(top)", "$PWD", "${PWD}")


def _adds_everything(arguments: list[str]) -> str:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = [word for word in arguments[:end] if word.startswith("-")]
    letters = "".join(option for option in options if not option.startswith("--"))
    if "n" in letters or "h" in letters or "--dry-run" in options or "--help" in options:
        return ""
    if "A" in letters or any(option in ("--a", "--al", "--all", "--no-ignore-removal") for option in options):
        return "git add -A"
    for path in filter(None, arguments):
        if os.path.normpath(path) in _EVERYTHING or not os.path.normpath(path).replace("..", "").strip("/"):
            return f"git add {path[:40]}"
    return ""


def _commits_everything(arguments: list[str]) -> str:
    words = iter(arguments)
    for word in words:
        if word == "--":
            break
        if word == "--all":
            return "git commit -a"
        if word in _COMMIT_VALUES:
            next(words, None)
        elif word.startswith("-") and not word.startswith("--"):
            for at, letter in enumerate(word[1:], 2):
                if letter == "a":
                    return "git commit -a"
                if letter in "mFCct" and at == len(word):
                    next(words, None)
                if letter in "mFCctuS":  # the rest of the word is its value
                    break
    return ""


def _git(arguments: list[str]) -> str:
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in _GIT_VALUES else 1
    verb, rest = arguments[at : at + 1], arguments[at + 1 :]
    if verb in (["add"], ["stage"]):
        return _adds_everything(rest)
    return _commits_everything(rest) if verb == ["commit"] else ""


def offence(script: str, depth: int = 0) -> str:
    """The first command in `script` that stages everything, or nothing."""
    if depth > shell_commands.DEEPEST or not any(verb in script for verb in ("add", "stage", "commit")):
        return ""
    for command in shell_syntax.parse(script):
        program, *arguments = shell_commands.unwrapped(command.words) or [""]
        if (program := os.path.basename(program)) == "git":
            found = _git(arguments)
        else:
            found = offence(shell_commands.inner_script(command, program, arguments), depth + 1)
        if found:
            return found
    return ""


def refusal(script: str) -> str:
    """What to tell the model, if `script` must not run."""
    if not (found := offence(script)):
        return ""
    from miadi_tui.backends.agents import settings

    if not settings.GIT_GUARD():
        return ""
    return (
        f"Git guard: `{found}` would take every change in the work tree, other agents' included. "
        "Name specific paths instead: `git add path/to/file`, then `git commit -m MESSAGE`."
    )
