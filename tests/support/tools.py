"""Real outside programs. `make test-real` installs tide, Node and the agents under .tools/."""

import json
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


def seen_by_tide(sandbox):
    """Each tmux session's agent."""
    sandbox.program("wmctrl", "echo '0x1 0 1 0 0 1 1 host title'")  # or tide would look at this desktop
    rows = map(json.loads, sandbox.run(program("tide"), "agents", "list", "--json").stdout.splitlines())
    return {row["session"]: row["agent"] for row in rows}
