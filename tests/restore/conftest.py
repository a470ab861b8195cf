import pytest

from miadi_tui.backends.restore import agent_launch
from miadi_tui.demo import agents
from tests.support import terminals as lab


@pytest.fixture
def stand_in_agents(sandbox, monkeypatch):
    agents.install(sandbox)
    lab.settings(sandbox)
    monkeypatch.setattr(agent_launch, "SURVIVES", 0)
