"""The real Claude Code, with an invented key, a stand-in model, and no network but loopback."""

import hashlib
import json
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.demo.terminal import SandboxTerminal
from tests.support import tools
from tests.support.model import Model

KEY = "invented-key-for-a-loopback-model-0123456789"


def require_loopback_alone():
    if [name for name, link in psutil.net_if_stats().items() if link.isup] != ["lo"]:
        pytest.fail("a real agent runs only in a network namespace with loopback alone; use `make test-real`")


class RealClaude:
    def __init__(self, sandbox):
        require_loopback_alone()
        self.sandbox, self.model = sandbox, Model(sandbox)
        (sandbox.bin / "claude").unlink()
        (sandbox.bin / "claude").symlink_to(os.path.realpath(tools.program("claude")))
        sandbox.env.update(
            ANTHROPIC_API_KEY=KEY,
            ANTHROPIC_BASE_URL=self.model.url,
            CLAUDE_CODE_TMPDIR=sandbox.env["TMPDIR"],
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            DISABLE_AUTOUPDATER="1",
            SHELL="/bin/bash",
        )
        self.config = Path(sandbox.env["CLAUDE_CONFIG_DIR"])
        self.config.mkdir(exist_ok=True)
        sandbox.cleanup.callback(self._end_daemon)
        seed = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]]}}
        (self.config / ".claude.json").write_text(json.dumps(seed))

    def daemon(self):
        """With all that it runs. It outlives tmux."""
        return self.sandbox.processes(
            lambda each: {"daemon", "--bg-spare", "--bg-pty-host"} & {*each.cmdline()}
        )

    def kill_daemon(self):
        while remaining := self.daemon():
            for process in remaining:
                with suppress(psutil.Error):
                    process.kill()

    def _end_daemon(self):
        """Its sockets are in a folder under /tmp, whatever TMPDIR says."""
        self.kill_daemon()
        own = hashlib.sha256(bytes(self.config)).hexdigest()[:8]
        shutil.rmtree(f"/tmp/cc-daemon-{os.getuid()}/{own}", ignore_errors=True)

    def trust(self, folder):
        """A running Claude Code may write the file back without this, so trust every folder first."""
        seed = json.loads((self.config / ".claude.json").read_text())
        if str(folder) not in seed.setdefault("projects", {}):
            seed["projects"][str(folder)] = {"hasTrustDialogAccepted": True}
            (self.config / ".claude.json").write_text(json.dumps(seed))

    def open(self, folder, *arguments, session="seat"):
        """An interactive session, started from a shell as a person would."""
        self.trust(folder)
        others = {each.process for each in claude_sessions.sessions()}
        terminal = SandboxTerminal(self.sandbox, "/bin/sh", session=session, cwd=folder, size=(140, 50))
        terminal.type(" ".join(["claude", "--permission-mode", "manual", *map(str, arguments)]) + "\r")
        self.wait_until("idle", besides=others)
        return terminal

    def wait_until(self, status, besides=()):
        def found():
            return [s for s in claude_sessions.sessions() if s.status == status and s.process not in besides]

        return wait_for(found, status, 60)[0]

    def say(self, terminal, words):
        terminal.type(words)
        terminal.wait_for(words[:40])
        time.sleep(0.5)  # an Enter that follows at once is taken for part of a paste
        terminal.press("Enter")
