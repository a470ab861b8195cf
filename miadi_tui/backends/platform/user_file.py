"""A file that the person keeps. An edit leaves its link, mode, BOM, line endings and last line alone."""

import os
import stat
from typing import NamedTuple

from miadi_tui.backends.platform import files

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
