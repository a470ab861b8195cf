"""libtmux's panes, windows and sessions, with a deadline. Importing this is slow, so do it on first use.

libtmux runs tmux with no deadline, and after a change lists the panes in a way that fails on odd folder
names. So every command goes through our own `run`, and a handle never reads itself back.
"""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from types import SimpleNamespace
from typing import Any

with redirect_stdout(sys.__stdout__):  # its import reads an encoding that the console's stdout lacks
    import libtmux


class PaneHandle(libtmux.Pane):
    def refresh(self) -> None:
        pass


class WindowHandle(libtmux.Window):
    def refresh(self) -> None:
        pass


class ServerHandle(libtmux.Server):
    def __init__(self, run: Callable[..., str]) -> None:
        super().__init__()
        self._run = run

    def cmd(self, cmd: str, *args: Any, target: str | int | None = None) -> Any:
        words = map(str, (cmd, *(() if target is None else ("-t", target)), *args))
        # A word that ends in `;` would end the command.
        output = self._run(*(word[:-1] + "\\;" if word.endswith(";") else word for word in words))
        return SimpleNamespace(stdout=output.splitlines(), stderr=[], returncode=0)

    def pane(self, pane_id: str) -> PaneHandle:
        return PaneHandle(server=self, pane_id=pane_id)

    def window_of(self, pane_id: str) -> WindowHandle:
        return WindowHandle(server=self, window_id=pane_id)  # tmux takes a pane for its window

    def session(self, session_id: str) -> libtmux.Session:
        return libtmux.Session(server=self, session_id=session_id)
