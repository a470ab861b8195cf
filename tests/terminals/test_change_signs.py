"""What a running console learns without waiting for its next read."""

import os
import signal
from contextlib import closing

import pytest

from miadi_tui.backends.agents.claude import claude_sessions, session_files
from miadi_tui.backends.platform import hook_failures, tmux
from miadi_tui.backends.platform.feed import Feed
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.restore import restore_plan
from miadi_tui.backends.terminals import change_signs, restore_state
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support import terminals as lab


@pytest.fixture
def feed(monkeypatch):
    monkeypatch.setattr(TerminalsSource, "period", 3600)
    monkeypatch.setattr(change_signs, "SECONDS", 0.02)
    feed = Feed(TerminalsSource(), lambda: None)
    feed.start()
    wait_for(lambda: feed.reading.loaded)
    yield feed
    feed.close()


def shows(feed, *states):
    wait_for(lambda: tuple(each.state for each in feed.reading.snapshot.terminals) == states, str(states))


def planned():
    return {step.session_id: step.action for step in restore_plan.plan(restore_plan.RestoreChoice()).steps}


def test_a_new_server_a_new_pane_a_kill_and_a_closed_pane_all_show(sandbox, feed):
    lab.prompted(sandbox, "lab")
    shows(feed, "")
    pane = lab.prompted(sandbox, "lab")
    shows(feed, "", "")
    agent = StandIn(sandbox, pane=pane)
    shows(feed, "", "idle")
    os.kill(agent.pid, signal.SIGKILL)
    shows(feed, "", "lost")
    sandbox.tmux("kill-pane", "-t", pane)
    shows(feed, "")
    lab.power_cut(sandbox)
    wait_for(lambda: not feed.reading.snapshot.running)


def test_the_first_binding_line_and_the_first_hook_failure_show(sandbox, feed):
    lab.past(sandbox, "a")
    wait_for(lambda: feed.reading.snapshot.lost)
    hook_failures.record("capture hook", Problem("the disk is full"))
    wait_for(lambda: feed.reading.snapshot.hooks.failures)


def test_tmux_is_not_asked_while_nothing_happens(sandbox, feed, monkeypatch):
    StandIn(sandbox)
    shows(feed, "idle")
    events, run, signs = [], tmux.run, change_signs.signs
    monkeypatch.setattr(tmux, "run", lambda *words: events.append("asked") or run(*words))
    monkeypatch.setattr(change_signs, "signs", lambda *known: events.append("pulse") or signs(*known))
    wait_for(lambda: events[-20:] == ["pulse"] * 20)


def test_a_written_status_asks_only_its_agent_and_any_other_cause_asks_them_all(sandbox, monkeypatch):
    first, second = (StandIn(sandbox, session=name) for name in "ab")
    asked, session = set(), claude_sessions.session
    monkeypatch.setattr(change_signs, "SECONDS", 3600)
    monkeypatch.setattr(
        claude_sessions, "session", lambda pid, config: asked.add(pid) or session(pid, config)
    )

    def read_after(agent, line):
        agent.tell(line)
        asked.clear()
        source.written([session_files.session_file(agent.pid)])
        return [(each.state, each.session_id) for each in source.read().terminals]

    with closing(TerminalsSource()) as source:
        source.start()
        one, two = (each.session_id for each in source.read().terminals)
        assert read_after(first, "/busy") == [("busy", one), ("idle", two)] and asked == {first.pid}
        second.tell("/busy")
        source.poke()
        assert read_after(first, "/waiting") == [("waiting", one), ("busy", two)]
        assert read_after(second, "/clear")[1][1] not in ("", two) and asked == {first.pid, second.pid}


def kill_one_of_two(sandbox):
    lab.settings(sandbox)
    kept, killed = (StandIn(sandbox, *lab.CAPTURED) for _ in range(2))
    os.kill(killed.pid, signal.SIGKILL)
    lab.gone(killed.pid)
    sandbox.tmux("kill-pane", "-t", killed.pane)
    return kept.session_id, killed.session_id


def test_an_agent_that_the_console_saw_die_before_the_crash_stays_down(sandbox, monkeypatch, feed):
    monkeypatch.setattr(restore_state, "OUTLIVED", 0.05)
    kept, killed = kill_one_of_two(sandbox)
    wait_for(lambda: len(set(restore_state.read().dead.get(killed, ()))) == 2)
    feed.close()
    lab.power_cut(sandbox)
    assert planned() == {kept: "relaunch", killed: "skip"}


def test_the_save_timer_is_a_witness_too_but_not_of_a_death_just_before_the_crash(sandbox, monkeypatch):
    kept, killed = kill_one_of_two(sandbox)
    for _ in range(2):
        sandbox.run("miadi-console", "tmux", "save")
    lab.power_cut(sandbox)
    monkeypatch.setattr(restore_state, "OUTLIVED", 3600)
    assert planned() == {kept: "relaunch", killed: "relaunch"}
    monkeypatch.setattr(restore_state, "OUTLIVED", 0.001)
    assert planned() == {kept: "relaunch", killed: "skip"}
