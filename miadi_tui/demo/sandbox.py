"""An environment built from nothing, for the demo, tests and benchmarks. It leaves nothing behind."""

import ctypes
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil

from miadi_tui.backends.platform import clock, places
from miadi_tui.backends.platform.problem import Problem

T = TypeVar("T")
Word = str | os.PathLike[str]

MARK = "MIADI_CONSOLE_SANDBOX"
_PR_SET_CHILD_SUBREAPER = 36
_GITCONFIG = "[user]\nname = Sample Person\nemail = person@example.invalid\n[init]\ndefaultBranch = main\n"
_TMUX_CONF = "set -g default-shell /bin/sh\nset -g default-command \"PS1='$ ' /bin/sh\"\n"


def wait_for(condition: Callable[[], T | None], what: str = "a condition", seconds: float = 30) -> T:
    """The first true value of `condition`."""
    if not (value := clock.until(condition, seconds, 0.03)):
        raise Problem(f"gave up waiting for {what} after {seconds:g} s")
    return value


def _descendants() -> list[psutil.Process]:
    """psutil reads every process on the machine, so first ask whether we have a child at all."""
    if sys.platform == "linux":
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return []
    return psutil.Process().children(recursive=True)


def _just_forked(process: psutil.Process) -> bool:
    """Until it has started its own program, a child has its parent's name and command line."""
    return process.cmdline() == psutil.Process(process.ppid()).cmdline()


class Sandbox:
    """A private home, tmux server and set of ports. Every command run through it sees only `env`."""

    def __init__(self, under: str = "/tmp") -> None:
        # Not under TMPDIR: socket paths must stay short.
        self.root = Path(tempfile.mkdtemp(prefix="miadi-", dir=under)).resolve()
        self.home, self.bin = self.root / "home", self.root / "bin"
        self.cleanup = ExitStack()
        self._started: list[subprocess.Popen[str]] = []
        for folder in (self.home, self.bin, self.root / "run", self.root / "tmp"):
            folder.mkdir(mode=0o700)
        tools = [os.path.dirname(found) for tool in ("tmux", "git") if (found := shutil.which(tool))]
        path = [str(self.bin), os.path.dirname(places.command("miadi-console")), *tools, "/usr/bin", "/bin"]
        self.env = {
            MARK: str(self.root),
            "PATH": os.pathsep.join(dict.fromkeys(path)),
            "HOME": str(self.home),
            "USER": "sample",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/sh",
            "TMPDIR": str(self.root / "tmp"),
            "TMUX_TMPDIR": str(self.root / "run"),
            "XDG_RUNTIME_DIR": str(self.root / "run"),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "XDG_STATE_HOME": str(self.home / ".local/state"),
            "XDG_DATA_HOME": str(self.home / ".local/share"),
            "XDG_CACHE_HOME": str(self.home / ".cache"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "CLAUDE_PID": "0",  # so that no command takes whatever runs the sandbox for its agent
            "CLAUDE_SESSIONDATA_ROOT": str(self.home / "sessiondata"),
            "AVA_SACREDAVA_DIR": str(self.home / "sacredava"),
            "MIADI_PLAN_INSIGHT_SCRIPT": str(self.home / "plan-insight.sh"),
            "MIADI_ETC": str(self.home / "etc-miadi"),
            "BROWSER": str(self.program("browser", 'echo "$1" >>"$HOME/browsed"')),
            "MIADI_PHONE_CAPTURE_GROQ_ENV_FILE": str(self.home / "kit-keys.env"),
            "MIADI_PHONE_CAPTURE_PORT": str(self.port()),
            "MIADI_PI_NETWORK_PORT": (hub := str(self.port())),
            "MIADI_PI_NETWORK_URL": f"http://127.0.0.1:{hub}",
            "MIADI_PI_NETWORK_ENV": str(self.home / "room.env"),
            "MIADI_API_URL": f"http://127.0.0.1:{self.port()}",
            "MIADI_CHRONICLE_MW_URL": f"http://127.0.0.1:{self.port()}",
        }
        (self.home / ".gitconfig").write_text(_GITCONFIG)
        self.tmux_conf = self.root / "tmux.conf"
        self.tmux_conf.write_text(_TMUX_CONF)
        for program in ("claude", "tailscale", "systemctl", "loginctl"):
            self.program(program, f"echo '{program} is not available in a sandbox' >&2; exit 127")
        if sys.platform == "linux":  # processes that detach stay our descendants, so `close` finds them
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def port(self) -> int:
        """A loopback port held for us. It refuses connections until a server binds it with SO_REUSEADDR."""
        holder = self.cleanup.enter_context(socket.socket())
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        port: int = holder.getsockname()[1]
        if sys.platform != "linux":  # elsewhere a held port cannot be bound again
            holder.close()
        return port

    def program(self, name: str, script: str) -> Path:
        """Put a stand-in first on PATH. `script` is shell, unless it has its own `#!` line."""
        path = self.bin / name
        path.unlink(missing_ok=True)
        path.write_text(script if script.startswith("#!") else f"#!/bin/sh\n{script}\n", encoding="utf-8")
        path.chmod(0o755)
        return path

    def _options(self, env: Mapping[str, str | None] | None, cwd: Word | None) -> dict[str, Any]:
        merged = {name: value for name, value in {**self.env, **(env or {})}.items() if value is not None}
        return {"env": merged, "cwd": cwd or self.home, "encoding": "utf-8", "errors": "replace"}

    def run(
        self,
        *argv: Word,
        input: str = "",
        env: Mapping[str, str | None] | None = None,
        cwd: Word | None = None,
        check: bool = True,
        timeout: float = 120,
    ) -> subprocess.CompletedProcess[str]:
        """Run to the end. `env` adds variables, or removes those set to None."""
        done = subprocess.run(
            argv, input=input, capture_output=True, timeout=timeout, **self._options(env, cwd)
        )
        if check and done.returncode:
            raise Problem(f"{' '.join(map(str, argv))} exited {done.returncode}: {done.stderr}{done.stdout}")
        return done

    def start(
        self,
        *argv: Word,
        env: Mapping[str, str | None] | None = None,
        cwd: Word | None = None,
        **streams: Any,
    ) -> subprocess.Popen[str]:
        """Start a process that `close` will end. Its output is piped unless `streams` says otherwise."""
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            **streams,
        }
        self._started.append(
            subprocess.Popen(argv, start_new_session=True, **streams, **self._options(env, cwd))
        )
        return self._started[-1]

    def git(self, folder: Word, *arguments: Word, input: str = "") -> str:
        return self.run("git", *arguments, cwd=folder, input=input).stdout.rstrip("\n")

    def tmux(self, *arguments: Word, check: bool = True) -> str:
        """A command to the private server, which the first `new-session` starts."""
        return self.run("tmux", "-u", "-f", self.tmux_conf, *arguments, check=check).stdout.rstrip("\n")

    def pane_variables(self) -> list[str]:
        """tmux's options for a new pane. The server may be older than the latest changes to `env`."""
        return [word for pair in self.env.items() for word in ("-e", "=".join(pair))]

    def processes(self, wanted: Callable[[psutil.Process], bool] | None = None) -> list[psutil.Process]:
        """Our living descendants that were started in this sandbox. `wanted` sees each program once."""
        found = []
        for process in _descendants():
            with suppress(psutil.Error):
                ours = process.environ().get(MARK) == str(self.root)
                if ours and (wanted is None or (not _just_forked(process) and wanted(process))):
                    found.append(process)
        return found

    def close(self) -> None:
        self.cleanup.close()
        if sys.platform != "linux" and shutil.which("tmux"):
            self.tmux("kill-server", check=False)
        for started in self._started:
            with started:
                started.kill()
        while remaining := self.processes():
            for process in remaining:
                with suppress(psutil.Error):
                    process.kill()
            for process in remaining:
                with suppress(ChildProcessError):
                    os.waitpid(process.pid, 0)
        shutil.rmtree(self.root, ignore_errors=True)
