"""The real tide reads the lines that our hook writes in a real pane."""

import os
import signal

import pytest

from miadi_tui.backends.platform import processes
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support import tools
from tests.support.capture import PLUGIN_FOLDER

pytestmark = pytest.mark.real


def start(sandbox, session):
    # tide looks for session files in ~/.claude alone, so here it has only our lines to go by.
    env = {"CLAUDE_CONFIG_DIR": str(sandbox.home / "elsewhere"), "MIADI_LAUNCH_ALIAS": "cop"}
    return StandIn(sandbox, "--plugin-dir", PLUGIN_FOLDER, "--name", "river", session=session, env=env)


def test_tide_lists_an_agent_through_its_renames_and_its_exit(sandbox):
    agent = start(sandbox, "lab")
    found = tools.seen_by_tide(sandbox)["lab"]
    assert (found["kind"], found["session_id"], found["name"]) == ("claude", agent.session_id, "river")
    assert (found["state"], found["launch_alias"], found["argv"][-1]) == ("running", "cop", "river")

    sandbox.tmux("rename-session", "-t", "lab", "loom")
    agent.tell("/rename delta")
    agent.tell("a prompt")
    assert (tools.seen_by_tide(sandbox)["loom"]["name"], tools.seen_by_tide(sandbox)["loom"]["state"]) == (
        "delta",
        "running",
    )

    agent.tell("/exit")
    assert tools.seen_by_tide(sandbox)["loom"]["state"] == "exited"


def test_tide_calls_a_killed_agent_lost(sandbox):
    agent = start(sandbox, "lab")
    os.kill(agent.pid, signal.SIGKILL)
    wait_for(lambda: processes.find(agent.pid) is None)
    found = tools.seen_by_tide(sandbox)["lab"]
    assert (found["state"], found["session_id"]) == ("lost", agent.session_id)
