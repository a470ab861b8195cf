"""Neither the length of the bindings file nor the clock decides who exists."""

import time
from pathlib import Path

import pytest

from miadi_tui.backends.agents import binding_log, capture_paths
from miadi_tui.backends.agents.bindings import Bindings
from miadi_tui.backends.platform import clock, files, jsonl, places, tmux
from miadi_tui.backends.restore import restore_plan
from miadi_tui.backends.terminals.source import TerminalsSource
from tests.support.terminals import DAY, HOUR, past, picture, pictured, relaunched, settings

EXIT = "prompt_input_exit"


@pytest.fixture(autouse=True)
def _plenty_of_memory(sandbox):
    settings(sandbox)


def many_later_sessions(number=3000):
    place = {"session": "busy", "window": 0, "pane": 0, "pane_id": "%1", "socket": tmux.socket()}
    line = {"at": clock.iso(time.time() - 60), "tmux": place, "argv": ["claude", "x" * 600], "source": EXIT}
    events = ("session.start", "session.end")
    lines = (line | {"session_id": f"s{each}", "event": event} for each in range(number) for event in events)
    files.append(capture_paths.bindings_path(), b"".join(map(jsonl.encode, lines)))


def test_an_agent_bound_long_ago_is_still_owed_and_no_other_is(sandbox):
    past(sandbox, "old", "lab:0.0", ago=9 * DAY)
    past(sandbox, "displaced", "lab:1.0", ago=8 * DAY)
    past(sandbox, "successor", "lab:1.0", ago=7 * DAY, end=(EXIT, 7 * DAY - 9))
    past(sandbox, "moved", "lab:2.0", ago=6 * DAY, pid=4_000_777)
    past(sandbox, "moved", "busy:0.0", ago=5 * DAY, pane_id="%1", end=(EXIT, 4 * DAY))
    many_later_sessions()
    for _ in ("from the file", "from the cache"):
        assert relaunched() == {"old"}
        assert [need.item.session_id for need in TerminalsSource().read().needs] == ["old"]
    assert restore_plan.plan(restore_plan.RestoreChoice(only=["successor"])).steps[0].action == "relaunch"


def test_a_long_file_is_read_once_and_its_cache_is_never_trusted_over_it(sandbox, monkeypatch):
    past(sandbox, "old")
    many_later_sessions()
    path, starts, follow = Path(capture_paths.bindings_path()), [], jsonl.follow
    runs, size = Bindings().read(str(path)), path.stat().st_size
    assert len(runs) < 2 * binding_log.NEWEST
    monkeypatch.setattr(jsonl, "follow", lambda path, at, most: starts.append(at) or follow(path, at, most))
    assert (Bindings().read(str(path)), starts) == (runs, [size])
    (cache,) = Path(places.cache("bindings")).iterdir()
    cache.write_text('{"version": 1, "inode"')
    assert Bindings().read(str(path)) == runs
    path.write_bytes(path.read_bytes().replace(b'"old"', b'"another"'))
    assert Bindings().read(str(path))[0].session_id == "another"


@pytest.mark.parametrize("address", ["lab:0.0", "lab:1.0"])
@pytest.mark.parametrize("end", [None, ("other", HOUR - 60)])
@pytest.mark.parametrize("named", [{}, {"tmux_server": {"pid": 9, "started": 1000}}])
def test_an_agent_started_after_the_clock_stepped_back_is_owed(sandbox, address, end, named):
    past(sandbox, "closed", "lab:5.0", ago=400, end=("other", 300), **named)
    past(sandbox, "a", ago=200, end=(EXIT, 100), **named)
    past(sandbox, "b", address, ago=HOUR, end=end, **named)
    assert relaunched() == {"b"}


def test_a_picture_from_before_the_clock_stepped_back_does_not_close_a_later_pane(sandbox):
    past(sandbox, "a", ago=200, pane_id="%0", pid=4_000_001)
    picture(sandbox, "last", 100, [("lab:0.0", 10, pictured(sandbox, "a"))])
    past(sandbox, "b", "lab:1.0", ago=HOUR, pane_id="%1")
    assert relaunched() == {"a", "b"}
