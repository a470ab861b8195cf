"""The person's own editor."""

import os
import shlex
import shutil

from miadi_tui.backends.platform.problem import Problem


def command(path: str) -> list[str]:
    chosen = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ""
    try:
        words = shlex.split(chosen)
    except ValueError as error:
        raise Problem(
            f"the editor command {chosen!r} cannot be read ({error})", "Correct VISUAL or EDITOR."
        ) from None
    if not words:
        raise Problem("no editor is set", "Set VISUAL or EDITOR, for example `export EDITOR=vim`.")
    if not (program := shutil.which(os.path.expanduser(words[0]))):
        raise Problem(f"the editor {words[0]} was not found", "Install it, or correct VISUAL or EDITOR.")
    return [program, *words[1:], os.path.abspath(path)]
