"""A file that the user keeps. An edit leaves its link, mode, BOM, line endings and last line alone."""

import os
import shlex
import stat
from typing import NamedTuple

from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.problem import Problem

LARGEST = 8 * files.MIB
_BOM = "\ufeff"


def read_bytes(path: str) -> bytes | None:
    try:
        return files.read_bytes(path, LARGEST)
    except FileNotFoundError:
        return None


def write_bytes(path: str, data: bytes) -> None:
    target = os.path.realpath(path)
    mode = stat.S_IMODE(os.stat(target).st_mode) if os.path.exists(target) else files.PRIVATE
    files.make_folder(os.path.dirname(target))
    files.write(target, data, mode=mode)
    os.chmod(target, mode)  # whatever the umask


class UserFile(NamedTuple):
    path: str
    text: str  # with plain line endings and a final one; empty if there is no file
    bom: str
    newline: str
    unfinished: bool

    def save(self, text: str) -> None:
        text = text.removesuffix("\n") if self.unfinished else text
        write_bytes(self.path, (self.bom + text.replace("\n", self.newline)).encode(errors="surrogateescape"))


def decode(path: str, data: bytes) -> UserFile:
    text = data.decode(errors="surrogateescape")
    bom, text = _BOM if text.startswith(_BOM) else "", text.removeprefix(_BOM)
    newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
    unfinished = bool(text) and not text.endswith("\n")
    return UserFile(path, text.replace(newline, "\n") + "\n" * unfinished, bom, newline, unfinished)


def read(path: str) -> UserFile:
    return decode(path, read_bytes(path) or b"")


def editor_command(path: str) -> list[str]:
    """Opens a file in the user's own editor."""
    import shutil  # not at the top, for the hooks' sake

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
