"""Terminals against the real Claude Code."""

import pytest

from miadi_tui.backends.terminals import prompting
from miadi_tui.demo.sandbox import wait_for
from tests.support import terminals as lab
from tests.support.real_claude import RealClaude

pytestmark = pytest.mark.real


@pytest.mark.parametrize("crash", [lab.power_cut, lab.dead_server])
def test_a_real_agent_takes_a_prompt_and_comes_back_with_its_conversation(sandbox, crash):
    real, cwd = RealClaude(sandbox), lab.folder(sandbox, "project")
    lab.settings(sandbox)
    real.open(cwd, *lab.CAPTURED, "'an opening prompt'").wait_for("Noted.")
    real.wait_until("idle")
    (before,) = lab.terminals().values()
    prompting.send(before, "first line;\nsecond line")
    wait_for(lambda: real.model.heard("first line;\\nsecond line"))
    real.wait_until("idle")
    crash(sandbox)
    lab.prompted(sandbox, "other")
    asked = len(real.model.requests)
    step = lab.restore(sandbox, "--yes")[before.session_id]
    assert (step["outcome"], step["reason"]) == ("relaunched", None)
    after = lab.terminals()[before.address]
    assert (after.session_id, after.cwd, after.live) == (before.session_id, str(cwd), True)
    wait_for(lambda: "an opening prompt" in lab.screen(sandbox, after.pane.pane_id))
    assert real.model.heard("an opening prompt", since=asked) == []
