"""Restore from what the real tide recorded, and beside it."""

import json
import sqlite3
import time
from contextlib import closing, suppress

import pytest

from miadi_tui.backends.platform import tmux
from miadi_tui.backends.terminals import tide
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support import terminals as lab
from tests.support.tools import program

pytestmark = pytest.mark.real


@pytest.fixture(autouse=True)
def _private_desktop(sandbox):
    # Without a wmctrl, tide's desktop observer lists the host's processes.
    sandbox.program("wmctrl", "echo '0x01 0 1 0 0 80 24 sample sample'")
    lab.settings(sandbox)


def take_snapshot(sandbox):
    def rows():
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"file:{tide.store()}?mode=ro", uri=True)) as store,
        ):
            return store.execute("SELECT count(*) FROM context_snapshots").fetchone()[0]
        return 0

    known, daemon = rows(), sandbox.start(program("tide"), "daemon", "--interval", "3600")
    wait_for(lambda: rows() > known, "tide's snapshot", 90)
    daemon.terminate()
    daemon.wait()


def crash_and_come_back(sandbox, crash):
    layout = lab.layout_of()
    crash(sandbox)
    next_second = int(time.time()) + 1  # tmux tells its start time in whole seconds
    wait_for(lambda: time.time() > next_second)
    lab.resurrect(sandbox, layout)


@pytest.mark.parametrize("crash", [lab.power_cut, lab.dead_server, lab.reboot])
@pytest.mark.parametrize("flags", [(), lab.CAPTURED], ids=["snapshot alone", "with binding lines"])
def test_exactly_the_right_agents_come_back_from_a_real_snapshot(sandbox, crash, flags):
    running, _ = lab.twenty_agents(sandbox, *flags)
    take_snapshot(sandbox)
    crash_and_come_back(sandbox, crash)
    take_snapshot(sandbox)
    crash_and_come_back(sandbox, lab.power_cut)
    assert "in tide's snapshot" in sandbox.run("miadi-console", "terminals", "restore", "--dry-run").stdout
    for _ in range(2):
        lab.restore(sandbox, "--yes")
    assert sorted(lab.resumed(sandbox)) == sorted(running.items())


def test_tide_honours_our_note_and_our_marker(sandbox):
    running, exited = StandIn(sandbox, *lab.CAPTURED), StandIn(sandbox, *lab.CAPTURED)
    exited.tell("/exit")
    take_snapshot(sandbox)
    crash_and_come_back(sandbox, lab.power_cut)
    lab.restore(sandbox, "--at-boot")
    theirs = sandbox.run(program("tide"), "agents", "restore", "--pace", "0", "--memory-floor-gb", "0")
    assert "already" in theirs.stdout
    listed = sandbox.run(program("tide"), "agents", "list", "--json").stdout.splitlines()
    assert [json.loads(line)["agent"]["state"] for line in listed] == ["running", "exited"]
    sandbox.run(program("tide"), "agents", "resume", tmux.panes()[1].pane_id)
    wait_for(lambda: len(lab.resumed(sandbox)) == 2)
    assert [name for name, _ in lab.resumed(sandbox)] == [running.session_id, exited.session_id]
