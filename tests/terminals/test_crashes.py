"""Which agents a plan names, from the kit's binding lines and tide's snapshots."""

import os
import shutil
import sqlite3
import time

import pytest

from miadi_tui.backends.platform import clock, tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.restore import restore_plan
from miadi_tui.backends.restore.restore_plan import RestoreChoice
from miadi_tui.backends.terminals import restore_state
from miadi_tui.demo import panes
from tests.support.terminals import DAY, HOUR, past, picture, pictured, prompted, relaunched, settings


@pytest.fixture(autouse=True)
def _plenty_of_memory(sandbox):
    settings(sandbox)


def server(days_ago):
    return {"tmux_server": {"pid": 9, "started": int(time.time() - days_ago * DAY)}}


def test_a_power_cut_takes_the_running_and_not_the_exited_or_the_closed(sandbox):
    past(sandbox, "quiet-for-weeks", "lab:0.0", ago=20 * DAY)
    past(sandbox, "closed", "lab:1.0", ago=9 * DAY, end=("other", 6 * DAY))
    past(sandbox, "exited", "lab:2.0", ago=8 * DAY, end=("prompt_input_exit", 7 * DAY))
    assert relaunched() == {"quiet-for-weeks"}


def test_a_reboot_takes_those_that_ended_at_once(sandbox):
    past(sandbox, "closed", "lab:0.0", ago=9 * DAY, end=("other", 6 * DAY))
    past(sandbox, "closed-just-before", "lab:3.0", end=("other", 140))
    past(sandbox, "a", "lab:1.0", end=("other", 120))
    past(sandbox, "b", "loom:0.0", end=("other", 119))
    past(sandbox, "missed-its-end-line", "lab:2.0")
    assert relaunched() == {"a", "b", "missed-its-end-line"}


def test_a_whole_tmux_session_that_he_closed_is_no_crash(sandbox):
    past(sandbox, "kept", "lab:0.0", ago=2 * DAY)
    for index in range(3):
        past(sandbox, f"closed-{index}", f"loom:{index}.0", end=("other", 600))
    assert relaunched() == {"kept"}


def test_work_after_a_burst_of_ends_shows_that_the_server_lived_on(sandbox):
    os.utime(past(sandbox, "kept", "lab:0.0", ago=2 * DAY), (time.time() - 60,) * 2)
    past(sandbox, "a", "lab:1.0", end=("other", 600))
    past(sandbox, "b", "loom:0.0", end=("other", 600))
    assert relaunched() == {"kept"}


def test_a_lone_pane_closed_last_week_is_restored_only_on_request(sandbox):
    past(sandbox, "closed", ago=8 * DAY, end=("other", 6 * DAY))
    assert relaunched() == set()
    assert "too old" in restore_plan.plan(RestoreChoice()).warnings[0]
    assert relaunched(crash=1) == relaunched(only=["clo"]) == {"closed"}


def test_panes_that_a_shutdown_ended_before_their_server_come_back(sandbox):
    past(sandbox, "closed", "lab:1.0", end=("other", 70), tmux_gone="pane")
    past(sandbox, "a", "lab:0.0", end=("other", 60), tmux_gone="pane")
    past(sandbox, "b", "loom:0.0", end=("other", 60), tmux_gone="pane")
    assert relaunched() == {"a", "b"}


def test_only_the_latest_session_of_a_pane_comes_back(sandbox):
    past(sandbox, "killed-long-ago", ago=3 * HOUR)
    past(sandbox, "cleared", ago=2 * HOUR, end=("clear", HOUR))
    past(sandbox, "latest", ago=HOUR, source="clear")
    assert [step.session_id for step in restore_plan.plan(RestoreChoice()).steps] == ["latest"]


def test_headless_and_paneless_sessions_are_left_alone(sandbox):
    past(sandbox, "seat", ago=2 * HOUR)
    past(sandbox, "nested", argv=["claude", "-p", "hello"])
    past(sandbox, "outside", tmux=None)
    past(sandbox, "moved-outside", "lab:1.0", ago=2 * HOUR)
    past(sandbox, "moved-outside", tmux=None, source="resume")
    assert relaunched() == {"seat"}


def test_a_second_crash_keeps_those_the_first_restore_had_not_reached(sandbox):
    for index, name in enumerate(("back", "not-yet", "back-then-left")):
        past(sandbox, name, f"s{index}:0.0", ago=DAY, end=("other", 900))
    past(sandbox, "back", "s0:0.0", ago=600, source="resume")
    past(sandbox, "back-then-left", "s2:0.0", ago=590, source="resume", end=("prompt_input_exit", 500))
    past(sandbox, "new", "s1:0.0", ago=400)
    assert relaunched() == {"back", "not-yet", "new"}


def test_a_launch_caught_by_the_next_crash_before_it_named_a_pane_is_still_owed(sandbox):
    past(sandbox, "a")
    past(sandbox, "a", ago=60, tmux=None, source="resume", end=("other", 59), tmux_gone="server")
    assert relaunched() == {"a"}


def test_a_crash_he_left_behind_long_ago_is_offered_but_not_assumed(sandbox):
    past(sandbox, "abandoned", ago=20 * DAY, **server(21))
    past(sandbox, "early", "lab:1.0", ago=19 * DAY, **server(19.5))
    past(sandbox, "late", "lab:2.0", **server(19.5))
    assert relaunched() == {"early", "late"}
    assert relaunched(crash=2) == {"abandoned"}
    with pytest.raises(Problem, match="no crash 3"):
        relaunched(crash=3)


def test_a_dismissed_agent_comes_back_only_by_name(sandbox):
    past(sandbox, "dismissed", name={"name": "river"})
    restore_state.dismiss(["dismissed"])
    assert relaunched() == set()
    assert relaunched(only=["river"]) == relaunched(only=["lab:0.0"]) == {"dismissed"}


def test_a_snapshot_of_restored_empty_shells_does_not_hide_the_good_one(sandbox):
    for minute in range(60, 30, -1):
        picture(sandbox, f"early{minute}", minute * 60, [("lab:0.0", 10, pictured(sandbox, "earlier"))])
    picture(sandbox, "good", 900, [("lab:0.0", 10, pictured(sandbox, "a"))])
    picture(sandbox, "no-server", 800, [])
    picture(sandbox, "shells", 700, [("lab:0.0", 20, None)])
    picture(sandbox, "noted", 600, [("lab:0.0", 20, pictured(sandbox, "a", state="lost", pid=None))])
    assert relaunched() == {"a"}
    assert relaunched(snapshot="early45") == relaunched(snapshot=clock.iso(time.time() - 1500)) == {"earlier"}


def test_a_snapshot_and_the_lines_correct_each_other(sandbox):
    past(sandbox, "running", "lab:0.0", pane_id="%0", pid=71)
    past(sandbox, "killed", "lab:1.0", pane_id="%1", pid=72)
    past(sandbox, "left-since", "lab:2.0", pane_id="%2", pid=73, end=("prompt_input_exit", 100))
    past(sandbox, "killed-and-closed", "lab:9.0", pane_id="%9", pid=74)
    past(sandbox, "started-since", "lab:4.0", pane_id="%4", ago=90)
    seen = [
        ("renamed:0.0", 10, pictured(sandbox, "running", pid=71)),
        ("lab:1.0", 11, pictured(sandbox, "killed", pid=72, state="lost")),
        ("lab:2.0", 12, pictured(sandbox, "left-since", pid=73)),
        ("lab:3.0", 13, pictured(sandbox, "no-plugin", pid=75)),
    ]
    picture(sandbox, "last", 120, seen)
    steps = {
        step.session_id: step.address
        for step in restore_plan.plan(RestoreChoice()).steps
        if step.action == "relaunch"
    }
    assert steps == {"running": "renamed:0.0", "no-plugin": "lab:3.0", "started-since": "lab:4.0"}


def test_a_corrupt_store_is_reported_and_the_lines_still_count(sandbox):
    past(sandbox, "bound")
    picture(sandbox, "one", 60, []).write_bytes(b"not a database" * 100)
    assert "snapshots.sqlite3 cannot be read" in restore_plan.plan(RestoreChoice()).warnings[0]
    assert relaunched() == {"bound"}


def test_a_store_with_the_journal_of_a_crash_is_read_and_left_untouched(sandbox):
    store = picture(sandbox, "good", 60, [("lab:0.0", 10, pictured(sandbox, "a"))])
    writer = sqlite3.connect(shutil.copy(store, sandbox.home / "live"), isolation_level=None)
    writer.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM context_snapshots")
    writer.execute("INSERT INTO context_snapshots VALUES ('torn', '', 1, zeroblob(500000))")
    for suffix in ("", "-journal"):
        shutil.copy(f"{sandbox.home}/live{suffix}", f"{store}{suffix}")
    writer.close()
    before = {path: path.read_bytes() for path in store.parent.iterdir()}
    assert relaunched() == {"a"}
    assert {path: path.read_bytes() for path in store.parent.iterdir()} == before


def test_tide_can_move_its_store(sandbox):
    store = picture(sandbox, "good", 60, [("lab:0.0", 10, pictured(sandbox, "a"))])
    store.parent.rename(sandbox.home / "elsewhere")
    (store.parent.parent / "config.yml").write_text("context_log: ~/elsewhere/log.ndjson\n")
    assert relaunched() == {"a"}


def test_the_agents_of_another_server_are_not_offered(sandbox):
    theirs = {"session": "lab", "window": 0, "pane": 0, "pane_id": "%0", "socket": "/run/other/default"}
    panes.bind(sandbox, "bound", sandbox.home, time.time() - HOUR, tmux=theirs, pid=71)
    seen = [
        ("lab:0.0", 10, pictured(sandbox, "bound", pid=71)),
        ("lab:1.0", 11, pictured(sandbox, "unbound")),
    ]
    picture(sandbox, "theirs", 60, seen)
    prompted(sandbox, "lab")
    assert restore_plan.plan(RestoreChoice()).steps == []


def test_a_named_server_is_not_offered_the_default_servers_snapshot(sandbox):
    picture(sandbox, "default", 60, [("lab:0.0", 10, pictured(sandbox, "a"))])
    assert relaunched() == {"a"}
    sandbox.env["TMUX"] = tmux.socket().replace("/default", "/side") + ",1,0"
    assert relaunched() == set()
