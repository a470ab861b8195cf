"""An agent's requests, made through the real hook, and what that hook decides."""

import json
from types import SimpleNamespace

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.approvals import requests
from miadi_tui.demo import permission
from miadi_tui.demo.sandbox import wait_for

REQUEST = "◆ permission"  # until the hook has started, the row is the agent's own: "◆ waiting … permission"
TOUCH = {"command": "touch watered.txt", "description": "Mark the beds as watered"}
BEDS = {
    "question": "Which bed first?",
    "options": [{"label": "North", "description": "Beans"}, {"label": "South", "description": "Squash"}],
}


def waiting_hook(sandbox, agent, tool="Bash", arguments=TOUCH, **more):
    """Starts the hook of a request, and waits until it can be answered."""
    before = set(requests.sockets())
    hook = permission.ask(sandbox, claude_sessions.session(agent.pid), tool, arguments, **more)
    wait_for(lambda: set(requests.sockets()) - before, "the hook to wait")
    return hook


def decision(hook):
    assert hook.wait(30) == 0
    printed = hook.stdout.read()
    return json.loads(printed)["hookSpecificOutput"]["decision"] if printed else None


def far_request(host, agent, command):
    asker = SimpleNamespace(process=agent, session_id=agent.session_id, cwd=str(host.home))
    return permission.ask(host, asker, "Bash", {"command": command})
