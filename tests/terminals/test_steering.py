import pytest

from miadi_tui.backends.agents import launchers
from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.launching import starting
from miadi_tui.backends.platform import processes
from miadi_tui.backends.restore import agent_launch
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo import agents
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support.terminals import folder, prompted, terminals, type_in
from tests.support.user import NO, YES, at_live_sources

HERE = {"screen": "terminals"}
BYPASS, MAY_BYPASS = "--dangerously-skip-permissions", "--allow-dangerously-skip-permissions"


def rows(user, *stand_ins):
    return [user.sees(Terminal, lambda each, pid=agent.pid: each.pid == pid, **HERE) for agent in stand_ins]


def test_a_selection_is_interrupted_and_stopped(sandbox):
    busy, waiting, idle = (StandIn(sandbox, status=status) for status in ("busy", "waiting", "idle"))
    with at_live_sources() as user:
        assert "Interrupted 2 agents." in user.does("interrupt", *rows(user, busy, waiting, idle), **HERE)
        assert {each.state for each in terminals().values()} == {"idle"} and not idle.log("keys")
        assert user.tries("dismiss", *rows(user, busy), answers=[NO], **HERE).state == "cancelled"
        assert user.does("dismiss", *rows(user, busy, idle), answers=[YES], **HERE) == "Stopped 2 agents."
    assert [bool(processes.find(each.pid)) for each in (busy, waiting, idle)] == [False, True, False]


def test_a_restart_keeps_the_conversation_and_the_pane_and_spares_unsent_text(sandbox, monkeypatch):
    monkeypatch.setattr(agent_launch, "SURVIVES", 0)
    agent = StandIn(sandbox, "--verbose", "--permission-mode", "auto", "hello", env={"MIADI_TEAM": "T1"})
    drafting = StandIn(sandbox)
    type_in(sandbox, drafting.pane, "half a thought")
    with at_live_sources() as user:
        result = user.tries("retry", *rows(user, agent, drafting), answers=[YES], **HERE)
    assert "Restarted " in result.words and "would be lost" in result.words and processes.find(drafting.pid)
    start = agents.log(sandbox, "start")[-1]
    assert start["arguments"] == ["--verbose", "--permission-mode", "manual", "--resume", agent.session_id]
    assert (start["env"]["TMUX_PANE"], start["env"]["MIADI_TEAM"]) == (agent.pane, "T1")
    assert list(starting.habits(list(terminals().values())).launchers) == ["claude"]


def test_an_agent_that_is_its_panes_only_program_is_restarted_in_its_window(sandbox, monkeypatch):
    monkeypatch.setattr(agent_launch, "SURVIVES", 0)
    agents.install(sandbox)
    type_in(sandbox, prompted(sandbox, "lab"), "exec claude", enter=True)
    (first,) = wait_for(lambda: agents.log(sandbox, "ready"))
    with at_live_sources() as user:
        user.does("retry", user.sees(Terminal, **HERE), answers=[YES], **HERE)
    (now,) = terminals().values()
    assert (now.session_id, now.pane.window) == (first["session_id"], 0) and now.pid != first["pid"]


@pytest.mark.parametrize(
    ("argv", "alias", "footer", "command"),
    [
        ([BYPASS], "yolo", "⏵⏵ bypass permissions on", "yolo"),
        ([BYPASS], "yolo", "⏸ plan mode on", f"KEY=k command claude {MAY_BYPASS} --permission-mode plan"),
        ([], "yolo", "⏸ manual mode on", "KEY=k command claude --permission-mode manual"),
        ([BYPASS], "a_function", "a dialog", f"command claude {MAY_BYPASS} --permission-mode manual"),
        (["--permission-mode=auto"], "mia", "⏵⏵ accept edits on", "mia --permission-mode acceptEdits"),
    ],
)
def test_a_restart_never_gives_more_permission_than_the_agent_has_now(sandbox, argv, alias, footer, command):
    (sandbox.home / ".bashrc").write_text(f"alias yolo='KEY=k claude {BYPASS}'\n")
    run = Run("id", 0, 0, argv=("claude", *argv), alias=alias)
    launcher = launchers.as_it_is_now(run, f"  ⏵⏵ bypass permissions on, it said\n────\n  {footer}\n", "")
    assert launcher.command(launcher.flags) == command


def test_a_fork_opens_beside_the_original(sandbox):
    agent = StandIn(sandbox, cwd=folder(sandbox, "beds"))
    with at_live_sources() as user:
        assert "Opened lab:1.0" in user.does("fork", *rows(user, agent), answers=[YES], **HERE)
    first, second = terminals().values()
    assert first.session_id == agent.session_id != second.session_id and first.cwd == second.cwd


def test_a_new_agent_gets_a_recent_folder_the_users_flags_a_worktree_and_a_prompt(sandbox):
    folder(sandbox, "beds/.git")
    StandIn(sandbox, "--add-dir", "/tmp", "--name", "old", cwd=sandbox.home / "beds")
    with at_live_sources() as user:
        answers = ["~/beds", "claude --add-dir /tmp", "worktree", "-it's\n$(late)"]
        assert user.does("new_agent", answers=answers) == "Started claude in lab:1.0."
        start = agents.log(sandbox, "start")[-1]
        assert start["arguments"] == ["--add-dir", "/tmp", "--worktree", "--", "-it's\n$(late)"]
        assert start["cwd"] == str(sandbox.home / "beds")
        failed = user.tries("new_agent", answers=["Another", "~", "Another", "no-such-agent -x", "keep me"])
        assert (
            "ended at once" in failed.words
            and "not found" in failed.words
            and "draft is kept" in failed.words
        )


def test_the_users_aliases_are_offered(sandbox):
    lines = ["mia='MIADI_LAUNCH_ALIAS=mia claude --verbose'", "ask='claude -p'", "ll='ls -l'"]
    (sandbox.home / ".zshrc").write_text("".join(f"alias {line}\n" for line in lines))
    assert [each.program for each in launchers.aliases()] == ["mia"]
