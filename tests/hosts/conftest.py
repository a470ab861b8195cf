import pytest

from miadi_tui.demo.agents import StandIn
from tests.support.approvals import waiting_hook


@pytest.fixture
def ask(sandbox):
    agent = StandIn(sandbox, "--name", "gardener", status="waiting")

    def waiting(command="", tool="Bash", **arguments):
        return waiting_hook(sandbox, agent, tool, arguments or {"command": command})

    return waiting
