import random
import signal
import sys

import pytest

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.terminals import prompt_queue, prompt_source, prompting
from miadi_tui.backends.terminals.prompt_source import Queued
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.items.feeds import read_once
from tests.support.terminals import terminals, type_in
from tests.support.user import NO, YES, at_live_sources

HERE = {"screen": "terminals"}

# Drains the queue, and is killed at the nth of the moments before and after each write and each call to tmux.
DRAINER = """
import os, sys
from contextlib import suppress
from miadi_tui.backends.platform import files, tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.terminals import prompt_queue, prompting, source

(agent,), left = source.glance([]), int(sys.argv[1])
prompting._PASTE_SETTLES = 0.05

def step():
    global left
    if not (left := left - 1):
        os.kill(os.getpid(), 9)

def mortal(call):
    return lambda *given, **named: (step(), call(*given, **named), step())[1]

tmux.run, files.write = mortal(tmux.run), mortal(files.write)
while (queue := prompt_queue.read()) and not queue[0].doubt:
    with suppress(Problem):
        prompt_queue.deliver(queue[0].key, agent)
"""


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(prompting, "_PASTE_SETTLES", 0.05)
    monkeypatch.setattr(prompt_source, "RETRY_SECONDS", 0.1)


def row(user, agent, state):
    return user.sees(Terminal, lambda each: each.pid == agent.pid and each.state == state, **HERE)


def queued(user, text, screen="terminals"):
    return user.sees(Queued, lambda each: each.prompt.text == text, screen)


def drained():
    wait_for(lambda: not prompt_queue.read(), "an empty queue")


@pytest.mark.parametrize("seed", [1, 2])
def test_each_prompt_is_typed_once_and_in_order_though_two_drainers_are_killed_at_any_step(sandbox, seed):
    chance, agent, deaths = random.Random(seed), StandIn(sandbox), 0
    texts = [chance.choice(["again", "again", f"prompt {n}\nin two lines"]) for n in range(8)]
    for text in texts:
        prompt_queue.add(terminals()["lab:0.0"], text)
    while queue := prompt_queue.read():
        assert not queue[0].doubt
        pair = [sandbox.start(sys.executable, "-c", DRAINER, str(chance.randint(1, 30))) for _ in range(2)]
        codes = [each.wait(90) for each in pair]
        assert set(codes) <= {0, -signal.SIGKILL}
        deaths += codes.count(-signal.SIGKILL)
    assert agent.prompts == texts and deaths >= 4


def test_a_prompt_to_an_idle_agent_is_finished_by_another_if_its_sender_dies_after_the_paste(sandbox):
    agent = StandIn(sandbox)
    sender = (
        DRAINER.partition("tmux.run,")[0]
        + 'tmux.paste = mortal(tmux.paste); prompt_queue.write(agent, "one")'
    )
    assert sandbox.run(sys.executable, "-c", sender, "2", check=False).returncode == -signal.SIGKILL
    assert not prompt_queue.write(terminals()["lab:0.0"], "two")
    with at_live_sources():
        drained()
    assert agent.prompts == ["one", "two"]


def test_prompts_wait_in_sight_are_edited_and_dropped_and_two_consoles_type_each_once(sandbox):
    agent = StandIn(sandbox, "--name", "beds", status="busy")
    with at_live_sources() as user, at_live_sources():
        for text in ("one", "two", "three"):
            assert user.does("reply", row(user, agent, "busy"), answers=[text], **HERE) == "Queued for beds."
        user.does("edit", queued(user, "one"), answers=["first"], **HERE)
        assert user.drafts[-1] == "one"
        user.clears("dismiss", queued(user, "two"), **HERE)
        user.does("undo", **HERE)
        user.clears("dismiss", queued(user, "three"), **HERE)
        assert not agent.log("keys")
        agent.tell("/idle")
        drained()
    assert agent.prompts == ["first", "two"]


def test_a_selection_is_written_to_now_or_later_and_a_shell_command_is_asked_about_once(sandbox):
    idle, busy = StandIn(sandbox, "--name", "a"), StandIn(sandbox, "--name", "b", status="waiting")
    with at_live_sources() as user:
        both = row(user, idle, "idle"), row(user, busy, "waiting")
        assert user.tries("reply", *both, answers=["!ls", NO], **HERE).state == "cancelled"
        assert user.does("reply", *both, answers=["!ls", YES], **HERE) == "Sent to a. Queued for b."
        busy.tell("/idle")
        drained()
    assert [[line["command"] for line in each.log("shell")] for each in (idle, busy)] == [["ls"], ["ls"]]


def test_a_command_that_only_reads_types_nothing_nor_is_a_prompt_typed_while_it_is_edited(sandbox):
    agent = StandIn(sandbox)
    for text in ("one", "two"):
        prompt_queue.add(seat := terminals()["lab:0.0"], text)
    one, two = read_once()["prompts"].snapshot.queued
    with prompt_queue.holding(one.prompt.key):
        prompt_queue.deliver(two.prompt.key, seat)
        with pytest.raises(Problem, match="edited in another console"):
            prompt_queue.deliver(one.prompt.key, seat)
    assert not agent.log("keys") and prompt_queue.read() == [one.prompt, two.prompt]


def test_a_prompt_waits_for_what_the_user_is_typing_and_follows_a_queued_clear(sandbox):
    agent = StandIn(sandbox)
    type_in(sandbox, agent.pane, "mine")
    for text in ("/clear", "next"):
        prompt_queue.add(terminals()["lab:0.0"], text)
    with at_live_sources() as user:
        user.sees(Queued, lambda each: "already typed" in each.reason, **HERE)
        sandbox.tmux("send-keys", "-t", agent.pane, "Enter")
        drained()
    assert agent.prompts == ["mine", "next"]


def test_a_prompt_in_doubt_or_without_its_session_awaits_the_user(sandbox, monkeypatch):
    monkeypatch.setattr(prompting, "RECORD_WAIT", 0.2)
    deaf, other = StandIn(sandbox), StandIn(sandbox, "--name", "other")
    deaf.tell("/deaf")
    for text in ("one", "two"):
        prompt_queue.add(terminals()["lab:0.0"], text)
    with at_live_sources() as user:
        assert queued(user, "one", "now").state == "unsure"
        assert "two" not in str(deaf.log("keys"))
        monkeypatch.setattr(prompting, "RECORD_WAIT", 30)
        deaf.tell("/exit")
        user.clears("retry", queued(user, "two", "now"), answers=["other"])
        wait_for(lambda: other.prompts == ["two"], "the prompt")
        user.clears("dismiss", queued(user, "one", "now"))
        drained()
