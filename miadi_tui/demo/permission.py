"""The sample world's waiting agent asks the console for its permission, through the real hook."""

import json
import subprocess
import threading
from pathlib import Path

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.agents.kind import Session
from miadi_tui.demo import stand_in
from miadi_tui.demo.sandbox import Sandbox, wait_for

COMMAND = {"command": "git tag v1.4.0", "description": "Tag the release"}
RULE = {
    "type": "addRules",
    "rules": [{"toolName": "Bash", "ruleContent": "git tag *"}],
    "behavior": "allow",
    "destination": "localSettings",
}


def wait_for_console(sandbox: Sandbox, pattern: str = "*.json", seconds: float = 30) -> None:
    folder = Path(sandbox.env["XDG_STATE_HOME"], "miadi-console/consoles")
    wait_for(lambda: list(folder.glob(pattern)), "the console", seconds)


def ask(
    sandbox: Sandbox, agent: Session, tool: str, arguments: object, **more: object
) -> subprocess.Popen[str]:
    """Start the hook as `agent` would. It prints the decision, if one is made."""
    env = {"CLAUDE_PID": str(agent.process.pid)}
    hook = sandbox.start("miadi-console", "hook", "approval", env=env, stdin=subprocess.PIPE)
    payload = {"session_id": agent.session_id, "cwd": agent.cwd, "hook_event_name": "PermissionRequest"}
    assert hook.stdin
    with hook.stdin:
        json.dump({**payload, "tool_name": tool, "tool_input": arguments, **more}, hook.stdin)
    return hook


def play(sandbox: Sandbox) -> None:
    """Once answered, the agent stops waiting."""
    agent = next(
        each
        for each in claude_sessions.sessions(sandbox.env["CLAUDE_CONFIG_DIR"])
        if each.status == "waiting"
    )
    hook = ask(sandbox, agent, "Bash", COMMAND, permission_suggestions=[RULE])

    def resume() -> None:
        if hook.stdout and hook.stdout.readline():
            (sandbox.home / stand_in.PIPES / str(agent.process.pid)).write_text("/idle\n")

    threading.Thread(target=resume, daemon=True).start()
