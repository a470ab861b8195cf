"""A program in a real tmux pane of a sandbox, driven by keys."""

import shlex
import signal
from collections.abc import Mapping

from miadi_tui.backends.platform import processes
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo.sandbox import Sandbox, Word, wait_for


class SandboxTerminal:
    def __init__(
        self,
        sandbox: Sandbox,
        *argv: Word,
        size: tuple[int, int] = (120, 36),
        session: str = "console",
        env: Mapping[str, str] | None = None,
        cwd: Word | None = None,
    ) -> None:
        self._sandbox = sandbox
        variables = sandbox.pane_variables()
        command = ["exec", "env", *map("=".join, (env or {}).items()), *map(str, argv)]
        self.pane = sandbox.tmux(
            *("new-session", "-d", "-P", "-F", "#{pane_id}", "-s", session, "-c", cwd or sandbox.home),
            *("-x", str(size[0]), "-y", str(size[1]), *variables, shlex.join(command)),
            # A server that ends with its last pane would drop a session that is opened as it goes.
            *(";", "set-option", "-s", "exit-empty", "off"),
        )

    @property
    def pid(self) -> int:
        return int(self._sandbox.tmux("display-message", "-p", "-t", self.pane, "#{pane_pid}"))

    def kill(self) -> None:
        """Returns once the program is dead, which is some time after the signal."""
        if process := processes.find(self.pid):
            process.signal(signal.SIGKILL)
            wait_for(lambda: not process.alive, "the program to die")

    def press(self, *keys: str) -> None:
        """Keys by their tmux names: `j`, `Enter`, `C-s`."""
        self._sandbox.tmux("send-keys", "-t", self.pane, *keys)

    def type(self, text: str) -> None:
        self.press("-H", *(f"{byte:02x}" for byte in text.encode()))

    def paste(self, text: str) -> None:
        self._sandbox.run("tmux", "load-buffer", "-b", "typed", "-", input=text)
        self._sandbox.tmux("paste-buffer", "-p", "-d", "-b", "typed", "-t", self.pane)

    def screen(self, *, colours: bool = False) -> str:
        return self._sandbox.tmux("capture-pane", "-p", *(["-e", "-N"] if colours else []), "-t", self.pane)

    def wait_for(self, *texts: str, gone: bool = False, seconds: float = 30) -> str:
        """The screen, once it shows all of `texts` (or, with `gone`, none of them)."""

        def matching() -> str:
            screen = self.screen()
            return screen + "\n" if all((text in screen) != gone for text in texts) else ""

        try:
            return wait_for(matching, f"{texts} to {'leave' if gone else 'reach'} the screen", seconds)
        except Problem as problem:
            raise Problem(
                f"{problem}\n{self._sandbox.tmux('capture-pane', '-p', '-t', self.pane, check=False)}"
            ) from None
