import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from miadi_tui.backends.agents.launchers import Launcher
from miadi_tui.backends.launching import starting
from miadi_tui.backends.platform import tmux, tmux_screen
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.terminals import prompting, shell_prompt
from miadi_tui.backends.terminals.prompting import NotTyped, Unconfirmed
from miadi_tui.demo import agents
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support.terminals import folder, occupy, power_cut, prompted, screen, terminals, type_in


def seat(agent):
    return next(each for each in terminals().values() if each.pid == agent.pid)


@pytest.mark.parametrize(
    "text", ["-n two; three;", "first\nsecond\n\n$(date) `id` #{pid} é 漢字 🙂", "漢字\t🙂 " * 30 + "C:\\"]
)
def test_text_arrives_whole_as_one_prompt(sandbox, text):
    agent = StandIn(sandbox)
    prompting.send(terminals()["lab:0.0"], text)
    assert agent.prompts == [text]
    assert "".join(line["keys"] for line in agent.log("keys")).endswith("\x1b[201~\r")
    assert sandbox.tmux("list-buffers") == ""


def test_an_escape_cannot_end_the_paste(sandbox):
    agent = StandIn(sandbox)
    prompting.send(terminals()["lab:0.0"], "one\x1b[201~\r/exit")
    assert agent.prompts == ["one␛[201~\n/exit"]


def test_text_reaches_one_pane_of_a_synchronized_window_in_copy_mode(sandbox):
    agent = StandIn(sandbox)
    neighbour = StandIn(sandbox, pane=agents.shell(sandbox, "lab", split=True))
    sandbox.tmux("set-option", "-w", "-t", agent.pane, "synchronize-panes", "on")
    sandbox.tmux("copy-mode", "-t", agent.pane)
    prompting.send(terminals()["lab:0.0"], "one\ntwo")
    assert agent.prompts == ["one\ntwo"]
    assert neighbour.log("keys") == []


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ("/waiting", "dialog open"),
        ("/busy", "is busy"),
        ("/clear", "another session"),
        ("/exit", "now holds"),
    ],
)
def test_sending_checks_afresh(sandbox, change, refusal):
    agent = StandIn(sandbox)
    shown = terminals()["lab:0.0"]
    agent.tell(change)
    with pytest.raises(NotTyped, match=refusal):
        prompting.send(shown, "hello")
    assert agent.log("keys") == []
    assert "hello" not in screen(sandbox, agent.pane)


@pytest.mark.parametrize(
    ("keys", "shown", "refusal"),
    [
        (["delete the"], "delete the", "already typed"),
        (["delete the", "C-a"], "delete the", "already typed"),
        (["x", "Left"], "❯\xa0x", "already typed"),
        (["\\", "Enter", "below", "C-a"], "below", "already typed"),
        (["!"], "!\xa0", "already typed"),
        (["C-o"], "detailed transcript", "does not show the agent's input"),
        (["Left"], "❯ ", "to the background"),
    ],
)
def test_text_goes_only_into_the_agents_empty_input(sandbox, keys, shown, refusal):
    agent = StandIn(sandbox)
    sandbox.tmux("send-keys", "-t", agent.pane, *keys)
    wait_for(lambda: shown in screen(sandbox, agent.pane))
    with pytest.raises(NotTyped, match=refusal):
        prompting.send(terminals()["lab:0.0"], "hello")
    assert "hello" not in str(agent.log("keys"))


def test_a_greyed_suggestion_is_no_draft_but_a_subagents_input_is_not_the_agents(sandbox):
    agent = StandIn(sandbox, suggestion="run the tests")
    prompting.send(seat(agent), "hello")
    assert agent.prompts == ["hello"]
    with pytest.raises(NotTyped, match="does not show the agent's input"):
        prompting.send(seat(StandIn(sandbox, suggestion="Message @general-purpose…")), "hello")


def test_nothing_is_typed_into_an_editor_that_runs_the_agent(sandbox):
    agents.install(sandbox)
    pane = prompted(sandbox, "lab")
    type_in(sandbox, pane, "vim --clean -c 'terminal claude' -c 'wincmd p' -c startinsert notes", enter=True)
    wait_for(lambda: "Stand-in agent" in screen(sandbox, pane))
    with pytest.raises(NotTyped, match="runs inside vim"):
        prompting.send(terminals()["lab:0.0"], "hello")
    assert "hello" not in screen(sandbox, pane)


def test_a_pane_that_takes_no_input_is_refused(sandbox):
    sandbox.tmux("select-pane", "-d", "-t", StandIn(sandbox).pane)
    with pytest.raises(NotTyped, match="turned off"):
        prompting.send(terminals()["lab:0.0"], "hello")


def test_a_shell_command_runs_only_when_allowed(sandbox):
    agent = StandIn(sandbox)
    with pytest.raises(NotTyped, match="shell command"):
        prompting.send(seat(agent), "\n !ls")
    assert agent.log("keys") == []
    prompting.send(seat(agent), "!ls", shell_allowed=True)
    assert [line["command"] for line in agent.log("shell")] == ["ls"]


def test_text_that_the_agent_does_not_record_is_unconfirmed_though_it_was_said_before(sandbox, monkeypatch):
    monkeypatch.setattr(prompting, "RECORD_WAIT", 0.2)
    agent = StandIn(sandbox)
    agent.tell("hello")
    agent.tell("/deaf")
    with pytest.raises(Unconfirmed, match="no record of it"):
        prompting.send(seat(agent), "hello")


def test_a_command_is_confirmed_by_its_effect_and_an_unknown_one_is_reported(sandbox):
    agent = StandIn(sandbox)
    with pytest.raises(Unconfirmed, match="Unknown command: /unknown"):
        prompting.send(seat(agent), "/unknown")
    prompting.send(seat(agent), "/clear")
    assert terminals()["lab:0.0"].session_id != agent.session_id


@pytest.mark.parametrize("meanwhile", ["a dialog opens", "the user types"])
def test_enter_is_held_back_if_the_pane_changes_after_the_paste(sandbox, monkeypatch, meanwhile):
    agent, paste = StandIn(sandbox), tmux.paste

    def disturbed(pane, text, **options):
        if meanwhile == "the user types":
            type_in(sandbox, agent.pane, "not ")
        paste(pane, text, **options)
        if meanwhile == "a dialog opens":
            agent.tell("/waiting")

    monkeypatch.setattr(tmux, "paste", disturbed)
    monkeypatch.setattr(prompting, "ECHO_WAIT", 0.2)
    with pytest.raises(Unconfirmed, match="not entered"):
        prompting.send(seat(agent), "hello")
    assert not any("\r" in line["keys"] for line in agent.log("keys"))


def test_two_senders_do_not_join_their_texts(sandbox):
    agent = StandIn(sandbox)
    shown = seat(agent)
    with ThreadPoolExecutor() as pool:
        sends = {text: pool.submit(prompting.send, shown, text) for text in ("one", "two")}
    assert all(isinstance(send.exception(), NotTyped | None) for send in sends.values())
    assert sorted(agent.prompts) == [text for text, send in sends.items() if not send.exception()] != []


def test_nothing_is_sent_to_the_shell_of_a_suspended_agent(sandbox):
    agent = StandIn(sandbox)
    os.kill(agent.pid, signal.SIGSTOP)
    wait_for(lambda: "Stopped" in screen(sandbox, agent.pane))
    with pytest.raises(Problem, match="now holds a shell"):
        prompting.send(terminals()["lab:0.0"], "hello")


def test_a_pane_of_an_earlier_server_is_neither_shown_nor_driven(sandbox):
    StandIn(sandbox)
    shown = terminals()["lab:0.0"]
    power_cut(sandbox)
    StandIn(sandbox)
    for act in (tmux_screen.capture, tmux.jump, lambda _: prompting.send(shown, "hello")):
        with pytest.raises(Problem, match="has closed"):
            act(shown.pane)


def test_oversized_text_is_refused(sandbox):
    StandIn(sandbox)
    with pytest.raises(Problem, match="over the limit of 100,000"):
        prompting.send(terminals()["lab:0.0"], "x" * 100_001)


def test_an_agent_opens_in_a_folder_with_any_name(sandbox):
    agents.install(sandbox)
    prompted(sandbox, "lab")
    cwd = folder(sandbox, "it's #(touch ran) $HOME\tx;")
    pane = starting.open_window(
        str(cwd), Launcher("claude", "claude"), ["--name", "a b", "/listen; now"], "#{pid};"
    )
    (start,) = wait_for(lambda: agents.log(sandbox, "start"))
    assert (start["cwd"], start["arguments"]) == (str(cwd), ["--name", "a b", "/listen; now"])
    assert sandbox.tmux("display-message", "-p", "-t", pane.pane_id, "#{window_name}") == "#{pid};"
    assert not list(sandbox.home.rglob("ran"))


def _bash(sandbox, prompt):
    (sandbox.home / "rc").write_text(f"PS1='{prompt}'\n")
    sandbox.tmux("new-session", "-d", "-s", "lab", "-x", "60", f"exec bash --rcfile {sandbox.home}/rc")
    wait_for(lambda: screen(sandbox, "%0"))
    return tmux.panes()[0]


@pytest.mark.parametrize("prompt", ["$ ", "ana@birch:~/a b$ ", "漢字 ❯ ", r"top\n% ", "➜  work git:(main) "])
@pytest.mark.parametrize("typed", ["", "ls", "echo a > ", "x" * 70 + " $ "])
def test_a_prompt_is_ready_only_while_nothing_is_typed(sandbox, prompt, typed):
    pane = _bash(sandbox, prompt)
    if typed:
        type_in(sandbox, "%0", typed)
        wait_for(lambda: tmux_screen.cursor(pane).before.endswith(typed))
    before = tmux_screen.cursor(pane)
    assert shell_prompt.readiness(pane) == ("pending" if typed else "ready")
    wait_for(lambda: tmux_screen.cursor(pane) == before, "the line to be as it was")


def test_the_cursors_of_many_panes_are_read_together_and_a_closed_pane_is_named(sandbox):
    sandbox.tmux("new-session", "-d", "-s", "lab", "cat")
    typed = {"%0": ""} | {f"%{number}": "above\n" * (number % 3) + f"é {number}" for number in range(1, 40)}
    for words in list(typed.values())[1:]:
        sandbox.tmux("new-window", "-t", "lab", f"printf '{words}'; cat")
    panes, expected = tmux.panes(), {name: words.rpartition("\n")[2] for name, words in typed.items()}
    wait_for(lambda: {name: cursor.before for name, cursor in tmux_screen.cursors(panes).items()} == expected)
    sandbox.tmux("kill-pane", "-t", "%35")
    with pytest.raises(Problem, match=r"lab:35\.0 has closed"):
        tmux_screen.cursors(panes)


def test_a_prompt_as_wide_as_its_pane_is_ready(sandbox):
    pane = _bash(sandbox, "x" * 58 + r"$ \n")
    wait_for(lambda: shell_prompt.readiness(pane) == "ready")


def test_text_after_the_cursor_and_an_open_quote_are_pending(sandbox):
    pane = _bash(sandbox, "$ ")
    type_in(sandbox, "%0", "echo 'open")
    sandbox.tmux("send-keys", "-t", "%0", "C-a")
    wait_for(lambda: tmux_screen.cursor(pane).before == "$ ")
    assert shell_prompt.readiness(pane) == "pending"
    sandbox.tmux("send-keys", "-t", "%0", "Enter")
    wait_for(lambda: tmux_screen.cursor(pane).before == "> ")
    assert shell_prompt.readiness(pane) == "pending"


def test_a_program_or_a_script_makes_a_pane_busy(sandbox):
    occupy(sandbox, prompted(sandbox, "lab"))
    sandbox.program("asker", "printf '$ '; read answer")
    type_in(sandbox, script := prompted(sandbox, "lab"), "asker", enter=True)
    wait_for(lambda: screen(sandbox, script).endswith("asker\n$"))
    assert [shell_prompt.occupant(pane) for pane in tmux.panes()] == ["cat", "asker"]
