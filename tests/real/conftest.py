import pytest

from tests.support.browser import expect, page  # noqa: F401 - fixtures
from tests.support.real_claude import RealClaude


@pytest.fixture
def claude(sandbox):
    return RealClaude(sandbox)


@pytest.fixture
def garden(sandbox):
    (folder := sandbox.home / "garden").mkdir()
    return folder
