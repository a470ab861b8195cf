"""Starts stand-in agents in a sandbox's tmux server, and drives them."""

import json
import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from miadi_tui.backends.platform import jsonl
from miadi_tui.demo import stand_in
from miadi_tui.demo.sandbox import Sandbox, Word, wait_for


def install(sandbox: Sandbox) -> None:
    """Make `claude` the stand-in agent. What had that name goes on answering `claude -p`."""
    package = str(Path(__file__).parents[2])
    script = (
        f"#!{sys.executable} -IS\nimport sys\nsys.path.append({package!r})\n"
        f"from {stand_in.__name__} import main\nmain()\n"
    )
    if (sandbox.bin / "claude").read_text(encoding="utf-8") != script:
        (sandbox.bin / "claude").replace(sandbox.bin / "claude-print")
        sandbox.program("claude", script)


def log(sandbox: Sandbox, event: str) -> list[dict[str, Any]]:
    """What every stand-in has logged of one event: start, ready, keys, prompt, shell, hook, done or end."""
    return [line for line in jsonl.read(sandbox.home / stand_in.LOG) if line["event"] == event]


def send(sandbox: Sandbox, pid: int, line: str) -> None:
    pipe = os.open(sandbox.home / stand_in.PIPES / str(pid), os.O_WRONLY | os.O_NONBLOCK)
    os.write(pipe, line.encode() + b"\n")
    os.close(pipe)


def shell(sandbox: Sandbox, session: str, cwd: Word | None = None, *, split: bool = False) -> str:
    """The id of a new pane with a shell: in a new window, or with `split` in the session's last one."""
    variables = sandbox.pane_variables()
    options = ("-d", "-P", "-F", "#{pane_id}", "-c", cwd or sandbox.home, *variables)
    if sandbox.run("tmux", "has-session", "-t", f"={session}", check=False).returncode:
        return sandbox.tmux("new-session", "-s", session, *options)
    if split:
        return sandbox.tmux("split-window", "-t", f"={session}:$.bottom", *options)
    return sandbox.tmux("new-window", "-t", f"={session}:", *options)


def command(*arguments: Word, env: Mapping[str, str] | None = None, **scene: object) -> str:
    """A shell command that starts a stand-in. `scene`: `status`, `age`, `said`, `asks`, `suggestion`."""
    variables = {**(env or {}), **({stand_in.SCENE: json.dumps(scene)} if scene else {})}
    settings = [f"{name}={shlex.quote(value)}" for name, value in variables.items()]
    return " ".join([*settings, shlex.join(["claude", *map(str, arguments)])])


class StandIn:
    """A stand-in agent, started from the shell of a pane. It is ready once this returns."""

    def __init__(
        self,
        sandbox: Sandbox,
        *arguments: Word,
        session: str = "lab",
        cwd: Word | None = None,
        pane: str = "",
        env: Mapping[str, str] | None = None,
        **scene: object,
    ) -> None:
        install(sandbox)
        self._sandbox, known = sandbox, len(log(sandbox, "ready"))
        self.pane = pane or shell(sandbox, session, cwd)
        wait_for(lambda: sandbox.tmux("capture-pane", "-p", "-t", self.pane).strip(), "a prompt")
        line = command(*arguments, env=env, **scene)
        sandbox.tmux("send-keys", "-t", self.pane, "-l", line, ";", "send-keys", "-t", self.pane, "C-j")
        (start,) = wait_for(
            lambda: [line for line in log(sandbox, "ready")[known:] if line["pane"] == self.pane],
            "a stand-in agent to start",
        )
        self.pid: int = start["pid"]
        self.session_id: str = start["session_id"]

    def log(self, event: str) -> list[dict[str, Any]]:
        return [line for line in log(self._sandbox, event) if line["pid"] == self.pid]

    @property
    def prompts(self) -> list[str]:
        return [line["text"] for line in self.log("prompt")]

    def tell(self, line: str) -> None:
        """A prompt, `/busy`, `/idle`, `/waiting [FOR]`, `/finish REPLY`, `/fail CAUSE`, `/rename NAME`,
        `/work SECONDS REPLY`, `/hear PROMPT`, `/clear` or `/exit`. Waits for it.
        """
        known = len(self.log("done"))
        send(self._sandbox, self.pid, line)
        done = wait_for(lambda: self.log("done")[known:] or self.log("end"), f"a stand-in to take {line}")
        self.session_id = done[-1]["session_id"]

    def fire(self, event: str, **fields: object) -> list[dict[str, Any]]:
        """Run the hooks of its `--plugin-dir`s for an event. Each result has `code`, `stdout`, `stderr`."""
        known = len(self.log("hook"))
        self.tell(f"/fire {event} {json.dumps(fields)}")
        return self.log("hook")[known:]
