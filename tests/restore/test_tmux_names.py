"""What each version of tmux spells in its own way. `make test-tmux` runs these on the oldest and newest."""

import os
import shutil

import pytest

from miadi_tui.backends.platform import tmux
from miadi_tui.backends.restore import relaunch, restore_plan
from miadi_tui.backends.terminals import shell_prompt
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support import terminals as lab
from tests.support.terminals import CAPTURED, folder, prompted

UNDER_TEST = os.environ.get("TMUX_UNDER_TEST")


pytestmark = pytest.mark.usefixtures("stand_in_agents")


def restored():
    steps = relaunch.perform(restore_plan.plan(restore_plan.RestoreChoice()), 0, lambda _: None)
    assert [step.failure for step in steps if step.outcome != "relaunched"] == []
    return {each.session_id: at for at, each in lab.terminals().items() if each.live}


def new_pane(sandbox, *command):
    return sandbox.tmux(*command, "-d", "-P", "-F", "#{pane_id}")


@pytest.mark.parametrize("name", ["seed$box", "a\\b $1 ${c} é"])
def test_a_session_and_a_folder_come_back_under_their_own_names(sandbox, name):
    cwd = folder(sandbox, name)
    first = new_pane(sandbox, "new-session", "-s", name, "-c", cwd)
    second = new_pane(sandbox, "new-window", "-t", tmux.panes()[0].session_id, "-c", cwd)
    one, two = (StandIn(sandbox, *CAPTURED, pane=pane).session_id for pane in (first, second))
    lab.power_cut(sandbox)
    prompted(sandbox, "lab")
    assert restored() == {one: f"{name}:0.0", two: f"{name}:1.0"}
    assert {pane.cwd for pane in tmux.panes() if pane.session == name} == {str(cwd)}


def test_a_note_is_read_as_it_was_written(sandbox):
    prompted(sandbox, "lab")
    tmux.set_note(pane := tmux.panes()[0], note := '{"command":"cd \\"$a \\\\$b $1\\""}\\')
    assert tmux.fresh(pane).note == note


@pytest.mark.parametrize("back", [(), ("loom",), ("loom", "loom-2")])
def test_grouped_sessions_get_each_agent_once_in_its_own_pane(sandbox, back):
    first = StandIn(sandbox, *CAPTURED, session="loom")
    sandbox.tmux("new-session", "-d", "-t", "loom", "-s", "loom-2")
    second = StandIn(sandbox, *CAPTURED, pane=new_pane(sandbox, "new-window", "-t", "loom-2:"))
    lab.power_cut(sandbox)
    prompted(sandbox, "loom" if back else "other")
    if back[1:]:
        sandbox.tmux("new-session", "-d", "-t", "loom", "-s", "loom-2")
    assert restored() == {first.session_id: "loom:0.0", second.session_id: "loom:1.0"}


def test_a_prompt_that_we_cannot_recognise_is_probed_and_left_as_it_was(sandbox):
    (sandbox.home / ".bashrc").write_text("PS1='➜  app git:(main) ✗ '\n")
    sandbox.tmux("new-session", "-d", "-s", "lab", "exec bash")
    (pane,) = tmux.panes()
    wait_for(lambda: shell_prompt.readiness(pane) == "ready")
    lab.type_in(sandbox, pane.pane_id, "ls ")
    wait_for(lambda: shell_prompt.readiness(pane) == "pending")
    assert lab.screen(sandbox, pane.pane_id) == "➜  app git:(main) ✗ ls"


def test_the_sandbox_runs_the_tmux_under_test(sandbox):
    assert sandbox.tmux("-V") == (UNDER_TEST or sandbox.run(shutil.which("tmux"), "-V").stdout.strip())
