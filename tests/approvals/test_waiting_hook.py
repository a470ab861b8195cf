"""The hook that holds a request, and the sources that call it, with no console."""

import json
import os
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

import pytest

from miadi_tui.backends.agents.asking import Answer
from miadi_tui.backends.approvals import requests, source
from miadi_tui.backends.approvals.requests import Request
from miadi_tui.backends.approvals.source import ApprovalsSource
from miadi_tui.backends.platform import hook_failures
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo import permission
from miadi_tui.demo.sandbox import wait_for
from tests.support.approvals import BEDS, TOUCH, decision, waiting_hook
from tests.support.capture import PLUGIN
from tests.support.diary import chained, he, reply
from tests.support.plugins import hook_commands
from tests.support.user import NO, YES, at_live_sources


@pytest.fixture
def ask(sandbox, agent):
    return partial(waiting_hook, sandbox, agent)


def listed():
    return [need.item for need in ApprovalsSource().read().needs]


def test_one_read_lists_a_request_and_leaves_it_waiting(sandbox, ask):
    hook = ask()
    assert [request.asked.command for request in listed()] == [TOUCH["command"]]
    assert json.loads(sandbox.run("miadi-console", "status", "--json").stdout)["agents"] == 1
    [row] = json.loads(sandbox.run("miadi-console", "now", "--json").stdout)
    assert (row["why"], row["who"], row["text"]) == ("permission", "gardener", "Bash: touch watered.txt")
    assert hook.poll() is None


def test_of_many_answers_at_once_one_is_taken_and_only_by_its_own_request(ask):
    first = ask()
    [request] = listed()
    second = ask()

    def deny(message):
        with suppress(Problem):
            ApprovalsSource().answer(request, Answer("deny", message))
            return message

    with ThreadPoolExecutor(8) as pool:
        [taken] = filter(None, pool.map(deny, "abcdefgh"))
    assert decision(first) == {"behavior": "deny", "message": taken}
    assert second.poll() is None


def test_a_suspended_hook_holds_up_no_other_and_drops_an_answer_that_was_given_up(ask, monkeypatch):
    hook = ask()
    [request] = listed()
    hook.send_signal(signal.SIGSTOP)
    ask(arguments={"command": "make release"})
    with closing(ApprovalsSource()) as live, monkeypatch.context() as hurried:
        hurried.setattr(source, "FIRST_LOOK_SECONDS", 0)
        hurried.setattr(source, "RECEIPT_SECONDS", 0.05)
        live.start()
        wait_for(lambda: [need.item.asked.command for need in live.read().needs] == ["make release"])
        with pytest.raises(Problem, match="not used"):
            live.answer(request, Answer("allow"))
    hook.send_signal(signal.SIGCONT)
    ApprovalsSource().answer(request, Answer("deny", "No."))
    assert decision(hook)["behavior"] == "deny"


@pytest.mark.parametrize("ending", ["escape", "killed agent"])
def test_the_hook_ends_with_its_dialog_and_leaves_nothing(agent, ask, ending):
    killed, hook = ask(), ask()
    killed.kill()
    killed.wait()
    assert len(listed()) == 1
    os.kill(*((hook.pid, signal.SIGTERM) if ending == "escape" else (agent.pid, signal.SIGKILL)))
    assert decision(hook) is None
    assert os.listdir(requests.folder()) == []


def test_a_rule_is_shown_before_it_is_stored_and_a_bare_denial_stops(ask):
    with at_live_sources() as user:
        hook = ask(permission_suggestions=[permission.RULE])
        request = user.sees(Request)
        assert user.tries("always_allow", request, answers=[NO]).state == "cancelled"
        user.clears("always_allow", request, answers=[YES])
        assert "always allow Bash(git tag *)" in user.shown[-1] and TOUCH["command"] in user.shown[-1]
        assert decision(hook) == {"behavior": "allow", "updatedPermissions": [permission.RULE]}

        hook = ask()
        request = user.sees(Request)
        assert "no rule" in user.tries("always_allow", request).words
        user.clears("deny", request, answers=[""])
        assert decision(hook)["interrupt"] is True

        hook = ask("AskUserQuestion", {"questions": [{**BEDS, "multiSelect": True}]})
        user.clears("reply", user.sees(Request), answers=["South", "North", "Done"])
        assert decision(hook)["updatedInput"]["answers"] == {BEDS["question"]: "North, South"}


def test_a_lasting_allow_takes_the_selection_and_auto_mode_needs_the_dialogs_offer(ask):
    hooks = [ask("Bash", {"command": f"make {n}"}, permission_suggestions=[permission.RULE]) for n in "abc"]
    with at_live_sources() as user:
        a, b, c = (user.sees(Request, lambda each, n=n: each.asked.command == f"make {n}") for n in "abc")
        assert "nothing was allowed" in user.tries("auto_mode", a, b).words
        user.clears("always_allow", a, b, answers=[YES])
        assert "make a" in user.shown[-1] and "make b" in user.shown[-1] and "make c" not in user.shown[-1]
        assert [decision(hook)["updatedPermissions"] for hook in hooks[:2]] == [[permission.RULE]] * 2
        assert user.waiting() == [c.id]


def test_a_plan_follows_what_led_to_it_and_is_allowed_in_one_line(sandbox, ask):
    records = chained(None, he("Plan the beds."), reply("Here is my plan."))
    (transcript := sandbox.home / "talk.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    plan = "# Beds\n\n" + "- Dig.\n" * 30
    ask("ExitPlanMode", {"plan": plan}, transcript_path=str(transcript))
    with at_live_sources() as user:
        blocks = user.preview(request := user.sees(Request)).blocks
        assert [block.text for block in blocks[:2]] == ["Plan the beds.", "Here is my plan."]
        assert (blocks[-1].form, blocks[-1].text) == ("markdown", plan)
        assert user.does("allow", request, answers=[YES]) == "Allowed Plan: Beds"


def run_hook(sandbox, agent, env=None, **fields):
    payload = {"session_id": agent.session_id, "tool_name": "Bash", "tool_input": TOUCH, **fields}
    command = hook_commands(PLUGIN, "PermissionRequest")[1]
    done = sandbox.run(*command, input=json.dumps(payload), env={"CLAUDE_PID": str(agent.pid), **(env or {})})
    return done.stdout + done.stderr


def test_under_claude_p_the_hook_returns(sandbox, agent):
    assert run_hook(sandbox, agent, {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}) == ""


def test_the_hook_makes_way_for_a_dialog_that_waits_on_it(sandbox, agent):
    agent.tell("/busy")
    assert run_hook(sandbox, agent, agent_id="a1") == ""


def test_the_socket_is_for_its_owner_alone_or_it_is_not_used(sandbox, agent, ask):
    ask()
    paths = [requests.folder(), *requests.sockets()]
    assert [stat.S_IMODE(os.stat(path).st_mode) for path in paths] == [0o700, 0o600]
    os.chmod(requests.folder(), 0o777)
    assert run_hook(sandbox, agent) == ""
    assert "others can write" in hook_failures.recent()[-1][2]


def test_a_state_folder_with_a_long_path_works(sandbox, ask):
    os.environ["XDG_STATE_HOME"] = str(sandbox.home / ("deep" * 40))
    hook = ask()
    ApprovalsSource().answer(*listed(), Answer("allow"))
    assert decision(hook) == {"behavior": "allow"}
