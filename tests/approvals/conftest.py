import pytest

from miadi_tui.demo.agents import StandIn


@pytest.fixture
def agent(sandbox):
    return StandIn(sandbox, "--name", "gardener", status="waiting")
