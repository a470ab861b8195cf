import pytest

from miadi_tui.demo import sample_hub
from tests.support.hub import Caller, Clock


@pytest.fixture
def caller(sandbox):
    return Caller(sandbox)


@pytest.fixture
def clock(sandbox):
    return Clock(sandbox)


@pytest.fixture
def start(sandbox, caller):
    """Start a hub with heron and otter in the room."""

    def start(**options):
        process = sample_hub.start(sandbox, **options)
        caller.join("heron", "otter")
        return process

    return start
