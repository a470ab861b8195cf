import pytest

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.approvals import requests
from miadi_tui.demo import permission
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for


@pytest.fixture
def ask(sandbox):
    """Starts the hook of a request, and waits until it can be answered."""
    agent = StandIn(sandbox, "--name", "gardener", status="waiting")

    def waiting(command="", tool="Bash", **arguments):
        before = set(requests.sockets())
        session = claude_sessions.session(agent.pid)
        hook = permission.ask(sandbox, session, tool, arguments or {"command": command})
        wait_for(lambda: set(requests.sockets()) - before, "the hook to wait")
        return hook

    return waiting
