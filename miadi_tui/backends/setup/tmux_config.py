"""The user's tmux configuration, and the line in it that sources a file of ours."""

import os
import re
from dataclasses import dataclass

from miadi_tui.backends.platform import places, user_file
from miadi_tui.backends.setup.change import Change, FileChange

HEADER = "# Written by `miadi-console setup`, which leaves this file alone once you edit it.\n"


def quote(text: str) -> str:
    """One word of a tmux file."""
    return '"' + re.sub(r'[\\"$]', r"\\\g<0>", text).replace("\n", "\\n") + '"'


def unglobbed(path: str) -> str:
    """`source-file` takes a pattern."""
    return re.sub(r"[\\*?[]", r"\\\g<0>", path)


def existing() -> list[str]:
    """In the order that tmux reads them."""
    home = os.path.expanduser("~")
    paths = (f"{home}/.tmux.conf", places.xdg_config("tmux/tmux.conf"), f"{home}/.config/tmux/tmux.conf")
    return list({os.path.realpath(path): path for path in paths if os.path.exists(path)}.values())


def lines() -> list[str]:
    """All but comments."""
    every = (line.strip() for path in existing() for line in user_file.read(path).text.split("\n"))
    return [line for line in every if line and not line.startswith("#")]


@dataclass(frozen=True)
class SourceLine(FileChange):
    kind = "source line"
    part: str
    sourced: str

    @property
    def line(self) -> str:
        return f"source-file -q {quote(unglobbed(self.sourced))} # {places.APP} {self.part}"

    def describe(self) -> str:
        return f"Source it from {places.shorten(self.path)}"

    def describe_undo(self) -> str:
        return f"Remove the line for {os.path.basename(self.sourced)} from {places.shorten(self.path)}"

    def _without(self, text: str) -> str:
        return re.sub(rf"(?m)^[ \t]*source-file .* # {places.APP} {self.part}(\r?\n)?", "", text)

    def apply(self) -> None:
        file = user_file.read(self.path)
        rest = self._without(file.text)
        # A last line that ends in a backslash would swallow ours.
        file.save(rest + "\n" * rest.endswith("\\\n") + self.line + "\n")

    def revert(self) -> None:
        file = user_file.read(self.path)
        if (rest := self._without(file.text)) != file.text:
            file.save(rest)

    @staticmethod
    def meaning(text: str) -> object:
        return text.rstrip("\n") if text.rstrip("\n").endswith("\\") else text


def sourcing(part: str, sourced: str) -> list[Change]:
    """The step that has tmux read `sourced` last, unless it does already."""
    step = SourceLine((existing() or [os.path.expanduser("~/.tmux.conf")])[-1], part, sourced)
    return [] if step.line in lines() else [step]
