"""An agent's provider and its unfinished work, through a crash."""

import pytest

from miadi_tui.backends.platform import jsonl
from miadi_tui.backends.restore import interruptions, relaunch, restore_plan
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.demo import agents
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support import terminals as lab
from tests.support.terminals import CAPTURED, past, prompted
from tests.support.user import at_live_sources

KEY = "an-invented-key-for-the-other-provider"
LISTEN = {"command": '"/plugins/mia/launch" mia-listen await', "run_in_background": True}


pytestmark = pytest.mark.usefixtures("stand_in_agents")


def perform():
    return relaunch.perform(restore_plan.plan(restore_plan.RestoreChoice()), 0, lambda _: None)


def test_a_provider_comes_back_but_only_with_its_own_key_which_is_never_stored(sandbox):
    address = f"http://127.0.0.1:{sandbox.port()}"
    StandIn(sandbox, *CAPTURED, "--tools", "", env={"ANTHROPIC_BASE_URL": address, "ANTHROPIC_API_KEY": KEY})
    lab.power_cut(sandbox)
    sandbox.env["ANTHROPIC_API_KEY"] = "the-invented-key-of-every-other-day"
    pane = prompted(sandbox, "lab")
    (step,) = perform()
    assert ("needs the ANTHROPIC_API_KEY" in step.failure, lab.resumed(sandbox)) == (True, [])
    stored = (path for path in sandbox.home.rglob("*") if path.is_file())
    assert [path for path in stored if KEY.encode() in path.read_bytes()] == []
    lab.type_in(sandbox, pane, f"export ANTHROPIC_API_KEY={KEY}", enter=True)
    wait_for(lambda: lab.screen(sandbox, pane).endswith("\n$"))
    (step,) = perform()
    assert (step.outcome, f" ANTHROPIC_BASE_URL={address} " in step.candidate.launch.command) == (
        "relaunched",
        True,
    )
    assert agents.log(sandbox, "start")[-1]["arguments"][2:4] == ["--tools", ""]


def user(words):
    return {"type": "user", "message": {"content": words}}


def call(**given):
    block = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": given}
    return {"type": "assistant", "message": {"content": [block], "stop_reason": "tool_use"}}


def test_those_cut_off_start_first_and_join_the_queue_with_what_they_were_doing(sandbox):
    done = {"type": "assistant", "message": {"content": "Done.", "stop_reason": "end_turn"}}
    woken = user("<task-notification><tool-use-id>toolu_1</tool-use-id></task-notification>")
    histories = {
        "finished": [user("Sow the beans"), done],
        "escaped": [user("Sow the beans"), user("[Request interrupted by user]")],
        "heard": [user("Listen"), call(**LISTEN), done, woken, done],
        "thinking": [user("Sow the beans")],
        "testing": [user("Test it"), call(command="make test")],
        "listening": [user("Listen"), call(**LISTEN), done],
    }
    for index, (name, records) in enumerate(histories.items()):
        transcript = past(sandbox, name, f"lab:{index}.0")
        for record in records:
            jsonl.append(transcript, record)
    prompted(sandbox, "lab")
    perform()
    assert {name for name, _ in lab.resumed(sandbox)[:3]} == {"thinking", "testing", "listening"}
    needs = TerminalsSource().read().needs
    assert {need.why for need in needs} == {"interrupted"}
    told = {need.item.session_id: need.item.turn.last_message for need in needs}
    assert {name: (words, interruptions.continuation(words)) for name, words in told.items()} == {
        "thinking": ("It was at work: Sow the beans", "continue"),
        "testing": ("It was at work: Bash make test", "continue"),
        "listening": (
            "Its background wait has ended: `mia-listen await`",
            "A crash ended `mia-listen await`. Start it again.",
        ),
    }
    with at_live_sources() as user_at_console:
        user_at_console.does("continue", *(need.item for need in needs))
    assert sorted(line["text"] for line in agents.log(sandbox, "prompt")) == sorted(
        map(interruptions.continuation, told.values())
    )
