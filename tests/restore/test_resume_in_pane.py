"""`terminals resume`, which starts what a pane's note names."""

import json

import pytest

from miadi_tui.backends.platform import tmux
from miadi_tui.demo import agents
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support import terminals as lab
from tests.support.terminals import CAPTURED, cli, prompted, resumed, screen, terminals

pytestmark = pytest.mark.usefixtures("stand_in_agents")


def note(sandbox, pane, session_id):
    lab.pictured(sandbox, session_id)
    fields = {"kind": "claude", "state": "exited", "session_id": session_id, "name": "weave"}
    fields |= {"cwd": str(sandbox.home / "work"), "command": f"claude --verbose --resume {session_id}"}
    sandbox.tmux("set-option", "-p", "-t", pane, "@miadi-resume", json.dumps(fields))


def test_resume_starts_tides_note_in_its_folder_from_inside_the_pane(sandbox):
    note(sandbox, pane := prompted(sandbox, "lab"), "a")
    assert terminals()["lab:0.0"].state == "exited"
    lab.type_in(sandbox, pane, "miadi-console terminals resume", enter=True)
    assert wait_for(lambda: resumed(sandbox)) == [("a", f"{sandbox.home}/work")]
    assert "--verbose" in agents.log(sandbox, "start")[0]["arguments"]
    wait_for(lambda: not tmux.panes()[0].note, "the note to be dropped")


def test_an_agent_started_over_a_note_is_the_one_the_pane_then_held(sandbox):
    note(sandbox, pane := prompted(sandbox, "lab"), "a")
    agent = StandIn(sandbox, *CAPTURED, pane=pane)
    agent.tell("/exit")
    lab.gone(agent.pid)
    assert terminals()["lab:0.0"].session_id == agent.session_id


def test_resume_types_into_no_program_and_no_other_agent(sandbox):
    agent, busy = StandIn(sandbox), prompted(sandbox, "lab")
    lab.occupy(sandbox, busy)
    for pane, refusal in ((agent.pane, "already runs an agent"), (busy, "runs cat")):
        note(sandbox, pane, "a")
        done = cli(sandbox, "resume", pane)
        assert (done.returncode, refusal in done.stderr) == (1, True)
    assert (agent.log("keys"), screen(sandbox, busy)) == ([], "$ cat")
    assert "no pane lab:9.0" in cli(sandbox, "resume", "lab:9.0").stderr
