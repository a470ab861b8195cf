"""The hook's side of an approval: offer the request to every running console, and take the first answer."""

import json
import os
import select
import socket
import stat
import time
from contextlib import suppress
from typing import Any

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import claude_sessions, own_agent
from miadi_tui.backends.approvals import consoles
from miadi_tui.backends.platform import files, jsonl, processes
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.redact import redact_json

POLL_SECONDS = 0.1
NO_DIALOG_SECONDS = 5
# A background subagent's dialog only opens once its hooks have returned.
NO_SUBAGENT_DIALOG_SECONDS = 1


class PaneDialog:
    """The same request in the agent's pane. A Yes there tells the hook nothing, so we watch for it."""

    def __init__(self, payload: dict[str, Any], agent: processes.Process) -> None:
        self._payload, self._agent = payload, agent
        self._opened: float | None = None
        self._give_up = time.monotonic() + (
            NO_SUBAGENT_DIALOG_SECONDS if payload.get("agent_id") else NO_DIALOG_SECONDS
        )
        captures = capture_paths.session_folder(payload["session_id"])
        logs = (capture_paths.event_log(captures, stem) for stem in ("PostToolUse", "PostToolUseFailure"))
        self._read_to = {path: stamp[1] if (stamp := files.stamp(path)) else 0 for path in logs}

    def closed(self) -> bool:
        if not self._agent.alive or self._tool_ran():
            return True
        session = claude_sessions.session(self._agent.pid)
        if session is None or not session.status:
            return False
        if session.status != "waiting":
            return self._opened is not None or time.monotonic() > self._give_up
        if self._opened is None:
            self._opened = session.status_since
        return session.status_since != self._opened

    def _tool_ran(self) -> bool:
        """With dialogs queued, the session never stops waiting; the capture shows which was allowed."""
        for path, offset in self._read_to.items():
            records, self._read_to[path] = jsonl.follow(path, offset)
            for record in records:
                if record.get("tool_name") == self._payload["tool_name"] and isinstance(
                    record.get("tool_input"), dict
                ):
                    asked = redact_json(self._payload["tool_input"])
                    if all(record["tool_input"].get(key) == value for key, value in asked.items()):
                        return True
        return False


def _check_private(folder: str) -> None:
    facts = os.lstat(folder)
    if facts.st_uid != os.geteuid() or facts.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise Problem(
            f"others can write to {folder}, so no approval is taken from it", "Run `chmod 700` on it."
        )


def _offer(path: str, request: bytes) -> socket.socket | None:
    line = socket.socket(socket.AF_UNIX)
    line.settimeout(2)  # a console that is suspended must not hold up the others
    try:
        line.connect(consoles.socket_address(path))
        line.sendall(request)
    except OSError:
        line.close()
        return None
    return line


def ask(payload: dict[str, Any]) -> dict[str, Any] | None:
    """The person's decision; None once the dialog is answered in the pane, or no console is left."""
    agent = processes.find(own_agent.pid(payload["session_id"]) or os.getppid())
    if agent is None:
        return None
    _check_private(consoles.folder())
    dialog = PaneDialog(payload, agent)
    shown = {key: payload.get(key) for key in ("session_id", "cwd", "tool_name", "tool_input", "agent_type")}
    session = claude_sessions.session(agent.pid)
    shown["name"] = session.name if session else ""
    shown["since"] = (session and session.status == "waiting" and session.status_since) or time.time()
    request = jsonl.encode({"id": os.urandom(12).hex(), "pid": agent.pid, **shown})
    lines: dict[str, socket.socket | None] = {}
    while not dialog.closed():
        for path in consoles.running(".sock"):
            if path not in lines:
                lines[path] = _offer(path, request)
        open_lines = {line: path for path, line in lines.items() if line}
        if not open_lines:
            return None
        for line in select.select(list(open_lines), [], [], POLL_SECONDS)[0]:
            lines[open_lines[line]] = None
            with suppress(OSError, ValueError), line:
                decision: dict[str, Any] = json.loads(line.makefile("rb").readline())
                if dialog.closed():
                    return None
                line.sendall(b"taken\n")
                return decision
    return None
