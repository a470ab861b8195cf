"""The sample world's waiting agent asks the console for its permission, through the real hook."""

import json
import subprocess
import threading
from pathlib import Path

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.agents.kind import Session
from miadi_tui.demo import agents, panes
from miadi_tui.demo.sandbox import Sandbox, wait_for

COMMAND = {"command": panes.ASKS, "description": "Tag the release"}
RULE = {
    "type": "addRules",
    "rules": [{"toolName": "Bash", "ruleContent": "git tag *"}],
    "behavior": "allow",
    "destination": "localSettings",
}
REPLIES = {
    "allow": "v1.4.0 is tagged. Shall I write the release notes?",
    "deny": "I have left the release untagged.",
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
    payload["transcript_path"] = str(panes.transcript(sandbox, agent.session_id, agent.cwd))
    assert hook.stdin
    with hook.stdin:
        json.dump({**payload, "tool_name": tool, "tool_input": arguments, **more}, hook.stdin)
    return hook


def play(sandbox: Sandbox) -> None:
    """Once answered, the agent goes on to the end of its turn, or stops if it is told to."""
    agent = next(
        each
        for each in claude_sessions.sessions(sandbox.env["CLAUDE_CONFIG_DIR"])
        if each.status == "waiting"
    )
    hook = ask(sandbox, agent, "Bash", COMMAND, permission_suggestions=[RULE])

    def resume() -> None:
        if hook.stdout and (printed := hook.stdout.readline()):
            decision = json.loads(printed)["hookSpecificOutput"]["decision"]
            line = "/idle" if decision.get("interrupt") else f"/work 3 {REPLIES[decision['behavior']]}"
            agents.send(sandbox, agent.process.pid, line)

    threading.Thread(target=resume, daemon=True).start()
