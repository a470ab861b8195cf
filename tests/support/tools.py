"""Real outside programs. `make test-real` installs tide, Node and the agents under .tools/."""

import shutil

import pytest

from tests.support import REPOSITORY

_INSTALLED = {
    "tide": REPOSITORY / ".tools/tide/bin/tide",
    "node": REPOSITORY / ".tools/node/bin/node",
    **{
        agent: REPOSITORY / f".tools/{agent}/node_modules/.bin/{agent}"
        for agent in ("claude", "pi", "codex", "gemini")
    },
}


def program(name):
    """Its path. A missing program fails the test: it is never a skip."""
    found = shutil.which(_INSTALLED.get(name, name))
    if not found:
        pytest.fail(f"{name} is not installed; see `make test-real`")
    return found
