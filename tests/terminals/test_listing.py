import json
import os
import signal
import time

import pytest

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import capture_health, session_files
from miadi_tui.backends.platform import files, hook_failures, tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.terminals import restore_state
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.demo import agents, panes, world
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support.terminals import (
    CAPTURED,
    folder,
    gone,
    past,
    power_cut,
    prompted,
    screen,
    terminals,
    type_in,
)

EPISODE = world.episode_name(0)


def listed(sandbox, *flags, **options):
    done = sandbox.run("miadi-console", "terminals", "list", "--json", *flags, **options)
    return {row["address"]: row for row in json.loads(done.stdout)}


def place(sandbox, pane_id):
    pane = next(pane for pane in tmux.panes() if pane.pane_id == pane_id)
    where = {"session": pane.session, "window": pane.window, "pane": pane.position}
    return where | {"pane_id": pane_id, "socket": pane.server.socket}


def bound_program(sandbox, session_id, **options):
    """An agent with a binding line and no session file."""
    pane = agents.shell(sandbox, "lab", **options)
    pid = int(sandbox.tmux("display-message", "-p", "-t", pane, "#{pane_pid}"))
    panes.bind(sandbox, session_id, sandbox.home, time.time(), agent="pi", pid=pid, tmux=place(sandbox, pane))
    return pane


def test_an_agent_started_by_hand_appears_with_its_team_and_episode(sandbox):
    sandbox.env["MIADI_CHRONICLE_ROOT"] = str(sandbox.home / "chronicle")
    cwd = folder(sandbox, f"chronicle/{EPISODE}/script")
    agent = StandIn(sandbox, "--name", "river", cwd=cwd, env={"MIADI_TEAM": "T4"}, status="busy")
    prompted(sandbox, "lab")
    rows = listed(sandbox)
    wanted = {"pane_id": agent.pane, "session_id": agent.session_id, "name": "river", "state": "busy"}
    assert rows["lab:0.0"].items() >= (wanted | {"team": "T4", "episode": EPISODE}).items()
    assert rows["lab:1.0"]["state"] is None
    assert list(listed(sandbox, "--episode", EPISODE)) == ["lab:0.0"]
    assert "lab:1.0" not in sandbox.run("miadi-console", "terminals", "list").stdout
    assert "lab:1.0" in sandbox.run("miadi-console", "terminals", "list", "--all").stdout


def test_a_waiting_agent_blocks_and_comes_before_a_lost_one(sandbox):
    past(sandbox, "crashed", "old:0.0")
    agent = StandIn(sandbox, status="waiting", age=120)
    waiting, lost = TerminalsSource().read().needs
    assert (waiting.why, waiting.blocks, waiting.item.pid) == ("permission", True, agent.pid)
    assert 119 < time.time() - waiting.since < 200
    assert (lost.why, lost.blocks, lost.item.session_id) == ("lost", False, "crashed")
    restore_state.dismiss(["crashed"])
    agent.tell("/idle")
    assert TerminalsSource().read().needs == []


def test_an_agent_whose_background_command_still_runs_is_idle(sandbox):
    StandIn(sandbox, status="shell")
    assert terminals()["lab:0.0"].state == "idle"


def test_an_exit_and_a_kill_are_told_apart(sandbox):
    left, killed = StandIn(sandbox, *CAPTURED), StandIn(sandbox, *CAPTURED)
    left.tell("/exit")
    os.kill(killed.pid, signal.SIGKILL)
    gone(left.pid, killed.pid)
    found = terminals()
    assert (found["lab:0.0"].state, found["lab:0.0"].session_id) == ("exited", left.session_id)
    assert (found["lab:1.0"].state, found["lab:1.0"].session_id) == ("lost", killed.session_id)


def test_a_running_console_remembers_agents_that_had_no_plugin(sandbox):
    left, killed, source = StandIn(sandbox), StandIn(sandbox), TerminalsSource()
    source.read()
    left.tell("/exit")
    os.kill(killed.pid, signal.SIGKILL)
    gone(left.pid, killed.pid)
    for _ in range(2):
        assert [terminal.state for terminal in source.read().terminals] == ["exited", "lost"]


def test_the_session_file_of_a_killed_agent_marks_its_pane(sandbox):
    pane = prompted(sandbox, "lab")
    record = {"sessionId": "killed", "tmux": f"lab:@0.{pane}", "updatedAt": int(time.time() + 2) * 1000}
    files.write(session_files.session_file(4_000_000), json.dumps(record))
    assert (terminals()["lab:0.0"].state, terminals()["lab:0.0"].session_id) == ("lost", "killed")
    files.write(session_files.session_file(4_000_000), json.dumps(record | {"updatedAt": 1000}))
    assert terminals()["lab:0.0"].state == ""


def test_an_agent_with_its_own_config_folder_is_found(sandbox):
    StandIn(sandbox, *CAPTURED, env={"CLAUDE_CONFIG_DIR": str(folder(sandbox, "other"))}, status="busy")
    assert terminals()["lab:0.0"].state == "busy"


def test_an_agent_that_is_a_script_is_known_by_its_command_line(sandbox):
    sandbox.program("hermes", "echo up; read line")
    type_in(sandbox, pane := prompted(sandbox, "lab"), "hermes --resume h1", enter=True)
    wait_for(lambda: screen(sandbox, pane).endswith("up"))
    found = terminals()["lab:0.0"]
    assert (found.state, found.agent, found.session_id) == ("unknown", "hermes", "h1")


def test_nothing_changed_reads_the_same_and_writes_nothing(sandbox):
    panes.build(sandbox)
    before, source = sorted(sandbox.home.rglob("*")), TerminalsSource()
    first, second = source.read(), source.read()
    assert first == second
    assert all(one is other for one, other in zip(first.terminals, second.terminals, strict=True))
    assert sorted(sandbox.home.rglob("*")) == before


def test_an_agent_stays_with_its_pane_through_a_rename_and_a_neighbour_closing(sandbox):
    first = bound_program(sandbox, "first")
    bound_program(sandbox, "second", split=True)
    sandbox.tmux("rename-session", "-t", "lab", "loom")
    assert [each.session_id for each in terminals().values()] == ["first", "second"]
    sandbox.tmux("kill-pane", "-t", first)
    assert {address: each.session_id for address, each in terminals().items()} == {"loom:0.0": "second"}


def test_a_reused_pane_id_names_no_agent(sandbox):
    StandIn(sandbox, *CAPTURED)
    power_cut(sandbox)
    assert prompted(sandbox, "lab") == "%0"
    assert terminals()["lab:0.0"].state == ""


@pytest.mark.parametrize("start", [{"procStart": "1"}, {}])
def test_a_stale_session_file_with_a_reused_pid_is_not_running(sandbox, start):
    prompted(sandbox, "lab")
    path = session_files.session_file(tmux.panes()[0].pid)
    files.write(path, json.dumps({"sessionId": "stale", "status": "idle", **start}))
    os.utime(path, (time.time() - 600,) * 2)
    assert terminals()["lab:0.0"].state == ""


def test_a_binding_line_with_a_reused_pid_is_lost(sandbox):
    pane = prompted(sandbox, "lab")
    fields = {"pid": tmux.panes()[0].pid, "pid_start": "1", "tmux": place(sandbox, pane)}
    panes.bind(sandbox, "old", sandbox.home, time.time(), **fields)
    assert terminals()["lab:0.0"].state == "lost"


@pytest.mark.parametrize("locale", [{}, {"LC_ALL": "C", "LANG": None}])
def test_every_pane_is_listed_whatever_its_folder_or_the_locale(sandbox, locale):
    names = ["tab\there", "new\nline", "a|b", os.fsdecode(b"caf\xe9"), "漢字 🙂"]
    for name in names:
        prompted(sandbox, "a|b é", folder(sandbox, name))
    rows = listed(sandbox, env=locale)
    assert list(rows) == [f"a|b é:{index}.0" for index in range(5)]
    assert [row["cwd"] for row in rows.values()] == [str(sandbox.home / name) for name in names]


def test_grouped_sessions_list_a_pane_once(sandbox):
    StandIn(sandbox)
    sandbox.tmux("new-session", "-d", "-t", "lab", "-s", "mirror")
    assert len(terminals()) == 1


def test_damaged_binding_lines_cost_only_themselves(sandbox):
    odd = {"at": "2027-01-01T00:00:00Z", "session_id": "x", "tmux": [], "argv": 3, "pid": -4, "name": 7}
    files.append(
        capture_paths.bindings_path(), b'\n\xff\xfe\n{"half\n[1]\n' + json.dumps(odd).encode() * 2 + b"\n"
    )
    bound_program(sandbox, "whole")
    assert terminals()["lab:0.0"].session_id == "whole"


def test_a_replaced_bindings_file_is_read_afresh(sandbox):
    pane, source = bound_program(sandbox, "before"), TerminalsSource()
    source.read()
    os.unlink(capture_paths.bindings_path())
    panes.bind(sandbox, "after", "/", time.time(), tmux=place(sandbox, pane))
    assert source.read().terminals[0].session_id == "after"


def test_a_damaged_journal_is_reported_and_kept(sandbox):
    StandIn(sandbox)
    files.write(restore_state.document().path, "{broken")
    snapshot = TerminalsSource().read()
    assert snapshot.terminals[0].state == "idle"
    assert "restore.json is damaged" in snapshot.problems[0]
    assert files.read_text(restore_state.document().path) == "{broken"


def test_capture_trouble_is_reported(sandbox):
    hook_failures.record("capture hook", Problem("the disk is full"))
    hook = {"type": "command", "command": "/opt/binscripts/hooks/claude_hooks/stop_hook.sh"}
    both = {"hooks": {"Stop": [{"hooks": [hook]}]}, "enabledPlugins": {capture_health.OURS: True}}
    files.write(sandbox.home / ".claude/settings.json", json.dumps(both))
    sandbox.env["MIADI_TEAMS_FILE"] = str(sandbox.home / "teams.json")
    files.write(sandbox.home / "teams.json", '{"teams": [{"id": "T1", "name_patterns": ["(", "^lab"]}]}')
    StandIn(sandbox)
    snapshot = TerminalsSource().read()
    for sign in ("the disk is full", "settings.json", "teams.json"):
        assert any(sign in problem for problem in snapshot.problems), snapshot.problems
    assert snapshot.terminals[0].team == "T1"


def test_without_a_server_none_is_started(sandbox):
    done = sandbox.run("miadi-console", "terminals", "list", check=False)
    assert (done.returncode, "no tmux server is running" in done.stderr) == (1, True)
    assert not TerminalsSource().read().running
    with pytest.raises(tmux.NoServer):
        tmux.new_session("lab", "/")
    assert not os.path.exists(tmux.socket())


def test_a_missing_tmux_names_the_fix(sandbox):
    sandbox.env["PATH"] = str(sandbox.bin)
    with pytest.raises(Problem, match="Install tmux"):
        TerminalsSource().read()


def test_a_stopped_server_does_not_hang_a_read(sandbox, monkeypatch):
    prompted(sandbox, "lab")
    os.kill(tmux.server().pid, signal.SIGSTOP)
    monkeypatch.setattr(tmux, "DEADLINE", 0.3)
    with pytest.raises(Problem, match="no answer"):
        TerminalsSource().read()


def test_a_suspended_agent_gives_way_to_the_one_in_front(sandbox):
    behind = StandIn(sandbox)
    os.kill(behind.pid, signal.SIGSTOP)
    wait_for(lambda: "Stopped" in sandbox.tmux("capture-pane", "-p", "-t", behind.pane))
    front = StandIn(sandbox, pane=behind.pane)
    assert terminals()["lab:0.0"].session_id == front.session_id


def test_an_agent_that_ends_between_the_first_rows_and_the_first_read_keeps_its_row(sandbox, monkeypatch):
    agent = StandIn(sandbox)
    source, ahead = TerminalsSource(), TerminalsSource().read()
    assert source.recall() is None
    monkeypatch.setattr(TerminalsSource, "_ahead", [lambda: ahead])
    assert [each.pid for each in source.recall().terminals if each.live] == [agent.pid]
    os.kill(agent.pid, signal.SIGKILL)
    gone(agent.pid)
    files.remove(session_files.session_file(agent.pid))
    assert [each.state for each in source.read().terminals if each.state] == ["exited"]
