import json
import os
import shlex
import signal
from pathlib import Path

import pytest

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import session_files
from miadi_tui.backends.capture import session_timeline
from miadi_tui.backends.platform import files, processes, procfs
from miadi_tui.demo.agents import StandIn, shell
from miadi_tui.demo.sandbox import wait_for
from tests.support.capture import PLUGIN, PLUGIN_FOLDER, bindings, causes, strict_lines
from tests.support.plugins import hook_commands
from tests.support.redact import Inventor

KEYS = (
    "at event source agent session_id cwd transcript_path host pid argv launch_alias name tmux team episode"
)
EPISODE = "2026-09-20-episode-349-river-walk"
HOOK = shlex.join(hook_commands(PLUGIN, "Stop")[0])


@pytest.fixture
def start(sandbox):
    return lambda *arguments, **options: StandIn(
        sandbox, "--plugin-dir", PLUGIN_FOLDER, *arguments, **options
    )


def events():
    return [line["event"].removeprefix("session.") for line in bindings()]


def test_a_start_records_the_agent_its_pane_its_team_and_its_episode(start, sandbox):
    cwd = sandbox.home / "task-0123456789abcdef0123456789abcdef-with-a-long-name"
    cwd.mkdir()
    env = {
        "MIADI_TEAM": "T1",
        "MIADI_LAUNCH_ALIAS": "cop",
        "MIADI_CHRONICLE_ROOT": str(sandbox.home / "chronicle"),
    }
    agent = start("--name", "river", "--add-dir", f"../chronicle/{EPISODE}", cwd=cwd, env=env)
    (line,) = strict_lines(capture_paths.bindings_path())
    socket, server, started = sandbox.tmux("display", "-p", "#{socket_path} #{pid} #{start_time}").split()
    assert list(line)[:15] == KEYS.split()
    assert line["argv"][-4:] == ["--name", "river", "--add-dir", f"../chronicle/{EPISODE}"]
    assert line.items() >= {
        "event": "session.start",
        "source": "startup",
        "agent": "claude",
        "session_id": agent.session_id,
        "cwd": str(cwd),
        "pid": agent.pid,
        "launch_alias": "cop",
        "name": {"name": "river", "source": "user", "since": None, "former": []},
        "tmux": {"session": "lab", "window": 0, "pane": 0, "pane_id": agent.pane, "socket": socket},
        "team": {"id": "T1", "source": "declared"},
        "episode": {"id": EPISODE, "source": "add-dir"},
        "pid_start": processes.find(agent.pid).started,
        "tmux_server": {"pid": int(server), "started": int(started)},
        "project_dir": str(cwd),
        "headless": False,
        "env": {**env, "CLAUDE_CONFIG_DIR": os.environ["CLAUDE_CONFIG_DIR"]},
    }.items()  # fmt: skip
    folder = Path(capture_paths.session_folder(agent.session_id))
    assert strict_lines(folder / capture_paths.BINDINGS) == [line]
    assert strict_lines(folder / capture_paths.BINDING_STATE) == [
        {"pid": agent.pid, "name": "river", "since": None}
    ]


def test_a_rename_is_recorded_when_the_watched_session_file_changes(start):
    agent = start("--name", "first")
    watched = json.loads(agent.log("hook")[0]["stdout"])["hookSpecificOutput"]["watchPaths"]
    assert watched == [session_files.session_file(agent.pid)]
    for change in ("/busy", "/rename river", "/idle"):
        agent.tell(change)
        agent.fire("FileChanged", file_path=watched[0])
    agent.tell("a prompt")
    agent.tell("/exit")
    assert events() == ["start", "rename", "end"]
    assert bindings()[-1]["name"] == {"name": "river", "source": "last-known", "since": None, "former": []}
    assert [name.name for name in session_timeline.names(agent.session_id)] == ["first", "river"]


def test_a_rename_is_also_seen_at_the_next_turn(start):
    agent = start()
    agent.tell("/rename line\u00a0one")
    agent.tell("a prompt")
    assert (events(), bindings()[-1]["name"]["name"]) == (["start", "rename"], "line\u00a0one")


def test_a_renamed_tmux_session_a_moved_pane_and_a_declared_team_each_give_a_line(start, sandbox):
    agent = start()
    changes = (
        ("rename-session", "-t", "lab", "été | two"),
        ("move-window", "-s", agent.pane, "-t", ":7"),
        ("set-option", "-t", agent.pane, "@miadi-team", "T2"),
    )
    for change in changes:
        sandbox.tmux(*change)
        agent.tell("a prompt")
    seen = [(line["tmux"]["session"], line["tmux"]["window"], line["team"]["id"]) for line in bindings()[1:]]
    assert seen == [("été | two", 0, "unassigned"), ("été | two", 7, "unassigned"), ("été | two", 7, "T2")]
    assert events() == ["start", "observed", "observed", "observed"]


@pytest.mark.parametrize("gone", ["pane", "server"])
def test_a_vanished_pane_is_null_and_says_what_went(start, sandbox, gone):
    shell(sandbox, "other")
    agent = start()
    if gone == "pane":
        sandbox.tmux("kill-pane", "-t", agent.pane)
    else:
        os.kill(bindings()[0]["tmux_server"]["pid"], signal.SIGKILL)
    wait_for(lambda: events() == ["start", "end"])
    assert (bindings()[-1]["tmux"], bindings()[-1]["tmux_gone"]) == (None, gone)


def pane_variables(sandbox):
    pane = shell(sandbox, "lab")
    return {"TMUX": sandbox.tmux("display", "-p", "#{socket_path},#{pid},0"), "TMUX_PANE": pane}


def test_no_pane_is_bound_without_tmux_pane_or_on_a_later_server(session, sandbox):
    env = pane_variables(sandbox)
    for change in ({}, {"TMUX_PANE": None}, {"TMUX": env["TMUX"].split(",")[0] + ",1,0"}):
        session.fire("SessionEnd", env=env | change)
    assert [line["tmux"] and line["tmux"]["session"] for line in bindings()] == ["lab", None, None]


def test_a_tmux_that_does_not_answer_costs_only_the_pane(session, sandbox):
    env = pane_variables(sandbox)
    sandbox.program("tmux", "exec sleep 600")
    session.fire("SessionEnd", env=env)
    assert (bindings()[0]["tmux"], "tmux_gone" in bindings()[0]) == (None, False)
    assert "no answer" in causes()[0]


def nested(sandbox, session, *, outer, inner):
    """Runs a hook in a pane under two stand-ins named `claude`, each of which first runs its own script."""
    payload = sandbox.root / "payload"
    payload.write_text(json.dumps(session.payload("Stop")))
    (sandbox.home / ".claude/sessions").mkdir(parents=True)
    sandbox.program("claude", 'eval "$1"; shift; "$@"; :')
    line = f"echo $$ >inner; {inner}; {HOOK} <{payload}"
    sandbox.tmux("new-session", "-d", "claude", outer, "claude", line, ":")
    return wait_for(bindings)[0], int((sandbox.home / "inner").read_text())


REGISTER = """echo '{"sessionId":"%s"}' >$CLAUDE_CONFIG_DIR/sessions/$$.json"""


@pytest.mark.parametrize(
    ("outer", "inner", "bound"),
    [
        (REGISTER % "outer", "export CLAUDE_PID=$$ CLAUDE_CODE_ENTRYPOINT=sdk-cli", False),
        (":", "export CLAUDE_PID=$$ CLAUDE_CODE_ENTRYPOINT=sdk-cli", False),
        (REGISTER % "outer", ":", False),
        (":", "export CLAUDE_PID=$$ CLAUDE_CODE_ENTRYPOINT=cli", True),
        (":", REGISTER % "s-1", True),
    ],
    ids=[
        "print mode",
        "print mode, host unregistered",
        "found by search",
        "a wrapper script",
        "found by its file",
    ],
)
def test_an_agent_nested_in_another_keeps_its_own_pid_and_binds_no_pane(
    sandbox, session, outer, inner, bound
):
    del sandbox.env["CLAUDE_PID"]
    line, pid = nested(sandbox, session, outer=outer, inner=inner)
    assert (line["event"], line["pid"], line["tmux"] is not None) == ("session.observed", pid, bound)


def test_the_name_comes_from_a_custom_config_folder_and_secrets_leave_argv(start, sandbox):
    token = Inventor().run()
    start("--name", "river", "--token", token, env={"CLAUDE_CONFIG_DIR": str(sandbox.home / "second")})
    (line,) = bindings()
    assert (line["name"]["name"], line["env"]["CLAUDE_CONFIG_DIR"]) == ("river", str(sandbox.home / "second"))
    assert line["argv"][-2:] == ["--token", "[redacted]"]


def test_a_process_is_described_without_proc(sandbox, monkeypatch):
    child = sandbox.start("sleep", "600")
    monkeypatch.setattr(procfs, "HAS_PROC", False)
    assert (procfs.facts(child.pid)[:2], procfs.argv(child.pid)) == (("sleep", os.getpid()), ["sleep", "600"])


def test_unicode_line_breaks_are_escaped_for_tide(session):
    session.fire("SessionEnd", cwd="/a\u2028b")
    assert len(Path(capture_paths.bindings_path()).read_text().splitlines()) == 1


def test_mistakes_in_the_settings_or_a_team_pattern_cost_no_line(session, sandbox, config):
    config("[capture\n")
    files.write(
        teams := sandbox.home / "teams.json",
        json.dumps({"teams": [{"id": "T1", "name_patterns": ["("], "folders": ["~"]}]}),
    )
    session.fire("SessionStart", env={"MIADI_TEAMS_FILE": str(teams)})
    assert bindings()[0]["team"] == {"id": "T1", "source": "folder"}
    assert ["config.toml" in cause or "pattern '('" in cause for cause in causes()] == [True, True]


def test_a_mission_and_the_accounts_person_are_recorded_when_known(session, sandbox):
    mission = sandbox.home / ".miadi/missions/weeding.v2"
    described = {
        "schema": "miadi-run/mission@1",
        "id": "weeding.v2",
        "prompt": {"name": "weeding", "version": 2},
    }
    files.write(mission / "mission.json", json.dumps(described))
    session.fire("UserPromptSubmit", prompt=f"Review {mission}/prompt.md")
    assert not {"mission", "account_person"} & set(bindings()[0])
    files.write(sandbox.home / ".miadi/person.env", 'export MIADI_ACCOUNT_PERSON="ana"\r\n')
    for _ in range(2):
        session.fire("UserPromptSubmit", prompt=f"Read {mission}/prompt.md whole first.")
    session.fire("SessionEnd", env={"MIADI_RUN_MISSION": "weeding.v2"})
    assert events() == ["observed", "mission", "end"]
    found = [
        (line["mission"]["version"], line["mission"]["source"], line["account_person"])
        for line in bindings()[1:]
    ]
    assert found == [(2, "prompt", "ana"), (2, "env", "ana")]
