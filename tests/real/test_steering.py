"""The real Claude Code is queued for, interrupted, restarted, forked, stopped and started, from the list."""

import json
from pathlib import Path

import pytest

from miadi_tui.backends.terminals import prompt_queue
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo.sandbox import wait_for
from tests.support.user import YES, at_live_sources

pytestmark = pytest.mark.real
HERE = {"screen": "terminals"}


def agent(user, state="idle", address="seat:0.0"):
    return user.sees(Terminal, lambda each: (each.state, each.address) == (state, address), **HERE)


def turns(claude, words):
    """The model's calls for which these words were the latest prompt."""
    calls = [each for each in claude.model.requests if each.get("tools")]
    last = [[m for m in each["messages"] if m["role"] == "user"][-1] for each in calls]
    return [each for each, message in zip(calls, last, strict=True) if words in json.dumps(message)]


def test_prompts_are_queued_and_a_turn_is_interrupted(claude, garden):
    released = claude.model.hold()
    claude.open(garden).wait_for("for shortcuts")
    with at_live_sources() as user:
        user.does("reply", agent(user), answers=["a wrong start\nin two lines"], **HERE)
        assert "as a draft" in user.does("interrupt", agent(user, "busy"), **HERE)
        assert user.does("reply", agent(user), answers=["dig"], **HERE).startswith("Sent")
        assert user.drafts[-1] == "a wrong start\nin two lines"
        for words in ("sow the beans", "/clear", "water them"):
            assert user.does("reply", agent(user, "busy"), answers=[words], **HERE).startswith("Queued")
        released.set()
        wait_for(lambda: not prompt_queue.read() and turns(claude, "water them"), "the queue to drain", 60)
    assert [len(turns(claude, words)) for words in ("sow the beans", "water them")] == [1, 1]
    assert "sow the beans" not in json.dumps(turns(claude, "water them"))


def test_a_restart_and_a_fork_keep_the_conversation_the_model_and_the_present_mode(claude, garden):
    seat = claude.open(garden, "--permission-mode", "acceptEdits", "--model", "sonnet")
    seat.wait_for("accept edits on")
    with at_live_sources() as user:
        user.does("retry", fresh := agent(user), answers=[YES], **HERE)
        user.does("reply", before := agent(user), answers=["remember the heron"], **HERE)
        assert before.session_id == fresh.session_id and before.pid != fresh.pid
        seat.wait_for("Noted.")
        seat.press("BTab")
        seat.wait_for("plan mode on")
        user.does("retry", agent(user), answers=[YES], **HERE)
        seat.wait_for("plan mode on")
        user.does("fork", after := agent(user), answers=[YES], **HERE)
        assert after.session_id == before.session_id and after.pid != before.pid
        both = agent(user), agent(user, address="seat:1.0")
        assert both[0].session_id != both[1].session_id
        assert user.does("reply", *both, answers=["which bird"], **HERE) == "Sent to 2 agents."
        wait_for(lambda: len(turns(claude, "which bird")) == 2, "both to ask")
        for call in turns(claude, "which bird"):
            assert "remember the heron" in json.dumps(call) and "sonnet" in call["model"]
        user.does("reply", agent(user), answers=["/model opus"], **HERE)
        agent(user, "waiting")  # it asks whether to switch
        seat.press("Enter")
        transcript = Path(after.kind.transcript(after.session_id, after.config, after.cwd))
        user.does("reply", agent(user), answers=["any fish"], **HERE)  # a resume goes by the last reply
        wait_for(lambda: transcript.read_text().partition("any fish")[2].count("Noted."), "its reply")
        user.does("retry", agent(user), answers=[YES], **HERE)
        user.does("reply", agent(user), answers=["and now"], **HERE)
        assert "opus" in wait_for(lambda: turns(claude, "and now"), "a call")[0]["model"]
        both = agent(user), agent(user, address="seat:1.0")
        user.does("dismiss", *both, answers=[YES], **HERE)
        assert not any(each.process.alive for each in both)


def test_a_new_agent_works_in_a_worktree_on_its_first_prompt(sandbox, claude, garden):
    sandbox.run("git", "init", "-q", cwd=garden)
    sandbox.run("git", "commit", "-qm", "Begin", "--allow-empty", cwd=garden)
    claude.open(garden)
    with at_live_sources() as user:
        agent(user)
        user.does("new_agent", answers=["~/garden", "manual", "worktree", "-plant it's\nbeans"])
        wait_for(lambda: turns(claude, "-plant it's\\nbeans"), "the first prompt", 60)
        new = agent(user, address="seat:1.0")
        assert "worktrees" in new.cwd
        user.does("retry", new, answers=[YES], **HERE)
        again = agent(user, address="seat:1.0")
        assert (again.cwd, again.session_id) == (new.cwd, new.session_id) and again.pid != new.pid
