"""Restore on a real tmux server."""

import os
import sys
import time

import pytest

from miadi_tui.backends.agents import registry
from miadi_tui.backends.platform import files, tmux
from miadi_tui.backends.restore import agent_launch, pane_survey, relaunch, restore_plan
from miadi_tui.backends.terminals import tide
from miadi_tui.backends.terminals.settings import PACE
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.demo import agents
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support import terminals as lab
from tests.support.terminals import CAPTURED, cli, folder, past, prompted, restore, resumed, screen, terminals

pytestmark = pytest.mark.usefixtures("stand_in_agents")


def perform(**choice):
    steps = relaunch.perform(restore_plan.plan(restore_plan.RestoreChoice(**choice)), 0, lambda _: None)
    return {step.session_id or step.address: step for step in steps}


def ids(sandbox):
    return [session_id for session_id, _ in resumed(sandbox)]


@pytest.mark.parametrize("crash", [lab.power_cut, lab.dead_server, lab.reboot])
def test_exactly_the_right_agents_come_back_once_each_in_their_folders(sandbox, crash):
    running, exited = lab.twenty_agents(sandbox, *CAPTURED)
    closed = StandIn(sandbox, *CAPTURED)
    sandbox.tmux("kill-pane", "-t", closed.pane)
    lab.gone(closed.pid)
    before, layout = terminals(), lab.layout_of()
    crash(sandbox)
    lab.resurrect(sandbox, layout)
    steps = restore(sandbox, "--yes", "--pace", "0")
    outcomes = dict.fromkeys(running, "relaunched") | dict.fromkeys(exited, "noted")
    assert {name: step["outcome"] for name, step in steps.items()} == outcomes
    restore(sandbox, "--yes")
    assert sorted(resumed(sandbox)) == sorted(running.items())
    assert {at: (each.session_id, each.state) for at, each in terminals().items()} == {
        at: (each.session_id, each.state) for at, each in before.items()
    }


def test_a_second_crash_in_the_middle_of_a_restore_loses_nobody(sandbox):
    first, second = (StandIn(sandbox, *CAPTURED) for _ in range(2))
    lab.power_cut(sandbox)
    prompted(sandbox, "lab")
    perform(only=[first.session_id])
    lab.dead_server(sandbox)
    prompted(sandbox, "other")
    perform()
    assert sorted(ids(sandbox)[1:]) == sorted([first.session_id, second.session_id])


def test_an_agent_resumes_with_its_alias_flags_config_and_team_and_no_prompt(sandbox):
    config, cwd = str(folder(sandbox, "second account")), folder(sandbox, "it's\there")
    (sandbox.home / ".bashrc").write_text(
        "alias cop='MIADI_LAUNCH_ALIAS=cop claude --model opus'\nPS1='$ '\n"
    )
    env = {"MIADI_LAUNCH_ALIAS": "cop", "MIADI_TEAM": "T7", "CLAUDE_CONFIG_DIR": config}
    agent = StandIn(sandbox, "--model", "opus", *CAPTURED, "first prompt", cwd=cwd, env=env)
    lab.power_cut(sandbox)
    sandbox.tmux("new-session", "-d", "-s", "lab", "exec bash")
    assert perform()[agent.session_id].outcome == "relaunched"
    start = agents.log(sandbox, "start")[-1]
    assert start["arguments"] == ["--model", "opus", *CAPTURED, "--resume", agent.session_id]
    assert (start["cwd"], start["env"]) == (str(cwd), env | {"TMUX_PANE": "%0"})


def test_a_dry_run_touches_nothing(sandbox):
    past(sandbox, "a")
    past(sandbox, "b", "missing:0.0")
    lab.picture(sandbox, "one", 60, [("lab:0.0", 10, None)])
    pane = prompted(sandbox, "lab")
    before = sorted(sandbox.home.rglob("*")), tmux.panes()
    steps = restore(sandbox, "--dry-run")
    assert steps["a"].items() >= {"action": "relaunch", "address": "lab:0.0", "outcome": None}.items()
    assert steps["a"]["command"] == f"cd {sandbox.home}/work && claude --resume a"
    assert "Missing from tmux: missing." in cli(sandbox, "restore", "--dry-run").stdout
    assert (sorted(sandbox.home.rglob("*")), tmux.panes()) == before
    assert screen(sandbox, pane) == "$"


def test_the_user_is_asked_first_and_only_once(sandbox):
    past(sandbox, "a")
    past(sandbox, "b", "missing:0.0")
    prompted(sandbox, "lab")
    for answers in ("", "n\n"):
        assert cli(sandbox, "restore", input=answers).returncode == 1
    assert ids(sandbox) == []
    assert restore(sandbox, "--no-recreate", input="y\n")["b"]["outcome"] == "skipped"
    assert (ids(sandbox), list(terminals())) == (["a"], ["lab:0.0"])
    said = cli(sandbox, "restore", input="y\n").stderr
    assert (said.count("[y/N]"), "recreates missing" in said, ids(sandbox)) == (1, True, ["a", "b"])


def test_a_missing_session_is_made_once_and_a_missing_split_is_a_split(sandbox):
    addresses = {"d": "loom:3.1", "c": "loom:3.0", "b": "loom:5.0", "a": "lab:0.1", "e": "#(x) é;:0.0"}
    for age, (name, address) in enumerate(addresses.items()):
        past(sandbox, name, address, ago=1000 - age)
    prompted(sandbox, "lab")
    perform()
    assert {each.session_id: at for at, each in terminals().items() if each.live} == addresses
    assert ids(sandbox) == list(addresses)


@pytest.mark.parametrize(
    "script", ["echo 'the API key is not valid'; exit 1", "sleep 1.2; echo 'the API key is not valid'"]
)
def test_a_launch_that_dies_fails_stays_visible_and_can_be_retried(sandbox, script):
    past(sandbox, "a")
    prompted(sandbox, "lab")
    sandbox.program("claude", script)
    outcome = restore(sandbox, "--yes", code=1)["a"]["outcome"]
    assert outcome == "failed: it ended at once: the API key is not valid"
    (need,) = TerminalsSource().read().needs
    assert (need.why, need.item.address) == ("failed", "lab:0.0")
    assert "API key" in need.item.failure
    agents.install(sandbox)
    assert perform()["a"].outcome == "relaunched"
    assert TerminalsSource().read().needs == []


def test_a_launch_that_dies_after_its_first_hook_is_still_owed(sandbox, monkeypatch):
    monkeypatch.setattr(agent_launch, "SURVIVES", 60)
    past(sandbox, "a", argv=["claude", *CAPTURED])
    pane = prompted(sandbox, "lab")
    leave = f"until grep -qs ready ~/stand-in.jsonl; do sleep .05; done; tmux send -t {pane} /exit Enter"
    sandbox.start("sh", "-c", leave)
    assert perform()["a"].failed
    assert [step.action for step in restore_plan.plan(restore_plan.RestoreChoice()).steps] == ["relaunch"]


def test_nothing_is_typed_onto_a_pending_line_or_into_a_busy_pane(sandbox):
    past(sandbox, "a", "lab:0.0")
    past(sandbox, "b", "lab:1.0")
    lab.type_in(sandbox, pending := prompted(sandbox, "lab"), "rm -rf drafts ")
    lab.occupy(sandbox, busy := prompted(sandbox, "lab"))
    steps = perform()
    assert (steps["a"].reason, steps["b"].reason) == (
        "lab:0.0 has a line typed at its prompt",
        "lab:1.0 runs cat",
    )
    assert {step.address for step in perform(only=["a", "b"]).values()} == {"lab:2.0", "lab:3.0"}
    assert (screen(sandbox, pending), screen(sandbox, busy)) == ("$ rm -rf drafts", "$ cat")


def test_a_session_live_elsewhere_is_not_started_and_another_agent_is_not_typed_at(sandbox):
    past(sandbox, "a", "lab:0.0")
    past(sandbox, "b", "loom:0.0")
    holder = StandIn(sandbox, "--resume", "a", session="loom", cwd=folder(sandbox, "work"))
    steps = perform()
    assert (steps["a"].outcome, steps["a"].reason) == ("skipped", "it already runs in loom:0.0")
    assert (steps["b"].outcome, steps["b"].address) == ("relaunched", "loom:1.0")
    assert (ids(sandbox), holder.log("keys")) == (["a", "b"], [])


def test_a_slow_shell_gets_its_command_only_at_the_prompt(sandbox):
    past(sandbox, "a")
    flush = (
        f"{sys.executable} -c 'import termios, time; time.sleep(2.5); termios.tcflush(0, termios.TCIFLUSH)'"
    )
    (sandbox.home / ".bashrc").write_text(f"{flush}\nPS1='$ '\n")
    sandbox.tmux("new-session", "-d", "-s", "lab", "exec bash")
    assert perform()["a"].outcome == "relaunched"


@pytest.mark.parametrize("loading", [True, False])
def test_an_agent_that_names_no_session_is_doubted_only_once_it_is_at_rest(sandbox, monkeypatch, loading):
    past(sandbox, "a")
    busy = "import time\nwhile time.process_time() < 1.5: pass"
    (sandbox.home / "load.py").write_text(
        f"{busy if loading else 'input()'}\nimport os, sys\nos.execvp('claude', ['claude', *sys.argv[1:]])"
    )
    (sandbox.home / ".bashrc").write_text(f"alias claude='{sys.executable} ~/load.py'\nPS1='$ '\n")
    sandbox.tmux("new-session", "-d", "-s", "lab", "exec bash")
    verify = agent_launch.Launched.verify

    def overdue(launched):
        monkeypatch.setattr(agent_launch, "UNCONFIRMED", 0)
        return verify(launched)

    monkeypatch.setattr(agent_launch.Launched, "verify", overdue)
    step = perform()["a"]
    assert (step.outcome, "not named its session" in step.reason) == ("relaunched", not loading)


def test_short_of_memory_the_most_recent_start_and_the_rest_are_typed_once(sandbox, monkeypatch):
    for index, name in enumerate(("old", "middle", "new")):
        past(sandbox, name, f"lab:{index}.0", ago=900 - index)
    pane = prompted(sandbox, "lab")
    monkeypatch.setattr(pane_survey, "room", lambda: 2 - len(ids(sandbox)))
    for _ in range(2):
        assert perform()["old"].outcome == "typed"
        wait_for(lambda: screen(sandbox, pane) == f"$ cd {sandbox.home}/work && claude --resume old")
    assert ids(sandbox) == ["middle", "new"]
    assert (terminals()["lab:0.0"].state, terminals()["lab:0.0"].session_id) == ("lost", "old")
    assert cli(sandbox, "resume", "lab:0.0").returncode == 0
    assert ids(sandbox) == ["middle", "new", "old"]


def test_launches_are_paced(sandbox, monkeypatch):
    past(sandbox, "a", ago=200)
    past(sandbox, "b", "lab:1.0", ago=100)
    prompted(sandbox, "lab")
    pauses, sleep = [], time.sleep
    monkeypatch.setattr(
        time, "sleep", lambda seconds: pauses.append(seconds) if seconds > 9 else sleep(seconds)
    )
    relaunch.perform(restore_plan.plan(restore_plan.RestoreChoice()), 1000, lambda _: None)
    assert [round(pause, -2) for pause in pauses] == [1000]


def test_unpaced_each_starts_once_the_last_is_up_and_the_load_allows(sandbox, monkeypatch):
    past(sandbox, "a", ago=200)
    past(sandbox, "b", "lab:1.0", ago=100)
    prompted(sandbox, "lab")
    loads, told = [False, True, True], []
    monkeypatch.setattr(pane_survey, "overloaded", loads.pop)
    monkeypatch.setattr(agent_launch, "_SLOW_START", 60)

    def tell(line):
        told.append((line, [each.session_id for each in registry.DEFAULT.sessions("")]))

    relaunch.perform(restore_plan.plan(restore_plan.RestoreChoice()), PACE.default, tell)
    assert (told, loads) == (
        [
            ("Starting a in lab:0.0 (1 of 2)…", []),
            ("Waiting for the load to fall…", ["a"]),
            ("Starting b in lab:1.0 (2 of 2)…", ["a"]),
        ],
        [],
    )


def test_two_restores_at_once_start_nothing_twice(sandbox):
    past(sandbox, "a", "loom:0.0")
    past(sandbox, "b", "loom:1.0")
    prompted(sandbox, "lab")
    both = [sandbox.start("miadi-console", "terminals", "restore", "--yes") for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    assert (sorted(ids(sandbox)), len(tmux.panes())) == (["a", "b"], 3)


def test_a_restore_that_is_killed_loses_nobody(sandbox):
    past(sandbox, "a", ago=200)
    past(sandbox, "b", "loom:0.0", ago=100)
    prompted(sandbox, "lab")
    first = sandbox.start("miadi-console", "terminals", "restore", "--yes", "--pace", "600")
    wait_for(lambda: ids(sandbox))
    first.kill()
    first.wait()
    assert terminals()["loom:0.0"].session_id == "b"
    perform()
    assert (ids(sandbox), len(tmux.panes())) == (["a", "b"], 2)


def test_nothing_starts_that_cannot_be_recorded(sandbox):
    past(sandbox, "a")
    prompted(sandbox, "lab")
    done = sandbox.run(
        "sh", "-c", "trap '' XFSZ; ulimit -f 0; miadi-console terminals restore -y", check=False
    )
    assert (done.returncode, "File too large" in done.stderr, ids(sandbox)) == (1, True, [])
    assert perform()["a"].outcome == "relaunched"


def test_an_agent_he_exits_after_a_restore_is_not_brought_back_again(sandbox):
    past(sandbox, "a")
    pane = prompted(sandbox, "lab")
    perform()
    sandbox.tmux("send-keys", "-t", pane, "/exit", "Enter")
    lab.gone(agents.log(sandbox, "start")[0]["pid"])
    assert perform()["a"].outcome == "skipped"


def test_the_marker_gates_only_the_restore_at_boot(sandbox):
    past(sandbox, "a")
    past(sandbox, "b", "missing:0.0")
    prompted(sandbox, "lab")
    marker = sandbox.home / f".miadi/navigator/restore/agents-{tmux.server().started}.done"
    files.write(marker, "by tide")
    assert restore(sandbox, "--at-boot") == {}
    marker.unlink()
    outcomes = {name: step["outcome"] for name, step in restore(sandbox, "--at-boot").items()}
    assert (outcomes, marker.exists()) == ({"a": "relaunched", "b": "skipped"}, True)
    assert perform()["b"].outcome == "relaunched"


def test_a_restore_waits_out_one_of_tides(sandbox):
    past(sandbox, "a")
    prompted(sandbox, "lab")
    theirs = sandbox.start(sandbox.program("tide", "sleep 600; true"), "agents", "restore")
    wait_for(tide.restoring)
    ours = sandbox.start("miadi-console", "terminals", "restore", "--yes")
    assert "Waiting for tide" in ours.stderr.readline()
    StandIn(sandbox, "--resume", "a", cwd=folder(sandbox, "work"))
    theirs.kill()
    assert (ours.wait(), ids(sandbox)) == (0, ["a"])


def test_restore_never_starts_a_server(sandbox):
    past(sandbox, "a")
    assert restore(sandbox, "--dry-run")["a"]["action"] == "relaunch"
    for flag in ("--yes", "--at-boot"):
        done = cli(sandbox, "restore", flag)
        assert (done.returncode, "Start it with `tmux` in a terminal" in done.stderr) == (1, True)
    (units := sandbox.home / ".config/systemd/user").mkdir(parents=True)
    (units / "tmux-server.service").touch()
    assert "systemctl --user start tmux-server.service" in cli(sandbox, "restore", "--yes").stderr
    assert not os.path.exists(tmux.socket())


@pytest.mark.parametrize("data_home", [".local/share", "elsewhere"])
def test_a_session_he_had_closed_is_closed_again_only_if_he_says_so(sandbox, data_home):
    sandbox.env["XDG_DATA_HOME"] = str(sandbox.home / data_home)
    save = folder(sandbox, f"{data_home}/tmux/resurrect") / "tmux_resurrect_20270101T000000.txt"
    save.write_text("".join(f"pane\t{name}\t0\t1\n" for name in ("lab", "closed", "in-use")))
    os.utime(save, (time.time() - 900,) * 2)
    lab.picture(sandbox, "last", 60, [("lab:0.0", 10, lab.pictured(sandbox, "a"))])
    for name in ("lab", "closed", "new"):
        prompted(sandbox, name)
    lab.occupy(sandbox, prompted(sandbox, "in-use"))
    assert list(perform()) == ["a"]
    assert perform(close=True)["closed"].outcome == "closed"
    assert {pane.session for pane in tmux.panes()} == {"lab", "new", "in-use"}
