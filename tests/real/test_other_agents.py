"""The real Pi, Codex and Gemini: two of a kind in one folder, from setup to a crash and back."""

import re

import pytest

from miadi_tui.backends.agents import capture_paths, launchers
from miadi_tui.backends.agents.bindings import Bindings
from miadi_tui.backends.doctor import agent_checks
from miadi_tui.backends.launching import starting, steering
from miadi_tui.backends.platform import clock, hook_failures, tmux_screen
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.items.terminals import agent_row
from tests.support import other_models, real_agents, tools
from tests.support import terminals as lab
from tests.support.user import at_live_sources

pytestmark = [pytest.mark.real, pytest.mark.timeout(300)]
EACH = pytest.mark.parametrize("name", ["pi", "codex", "gemini"])
FRUITS = {"left:0.0": ("apple", "quince"), "right:0.0": ("pear", "medlar")}


def start(sandbox, garden, command, session, hooked=True):
    pane = lab.prompted(sandbox, session, garden)
    sandbox.tmux("resize-window", "-t", pane, "-x", "120", "-y", "40")
    lab.type_in(sandbox, pane, command, enter=True)
    if (command, session, hooked) == ("codex", "left", True):
        wait_for(lambda: "Trust all and continue" in lab.screen(sandbox, pane), "Codex's review of hooks", 60)
        # It ignores keys that come too soon.
        clock.until(
            lambda: sandbox.tmux("send-keys", "-t", pane, "2") or "› 1." not in lab.screen(sandbox, pane),
            30,
            1,
        )
        sandbox.tmux("send-keys", "-t", pane, "Enter")
        wait_for(lambda: "Ask Codex" in lab.screen(sandbox, pane), "Codex's input", 60)


def agent(user, address, wanted, screen="terminals"):
    def found():
        items = (each for each in user.listed(screen) if type(each) is Terminal and each.address == address)
        return next((each for each in items if each.live and wanted(each)), None)

    if last := clock.until(found, 60):
        return last
    (last,) = (each for each in user.listed("terminals") if getattr(each, "address", "") == address)
    pytest.fail(f"{last}\n{tmux_screen.capture(last.pane, colours=False)}\n{hook_failures.recent()}")


def ready(user, address):
    def shows_its_box(each):
        return (found := each.kind.input_box.read(tmux_screen.screen(each.pane))) and found.empty

    return agent(user, address, lambda each: each.state == "idle" and each.session_id and shows_its_box(each))


def ask(user, address, words):
    user.does("reply", ready(user, address), answers=[words], screen="terminals")


def answered(user, address, word):
    def news(each):
        return (each.unseen, each.turn.last_message) == ("done", f"{word} it is.")

    return agent(user, address, news, "now")


@EACH
def test_two_finish_turns_take_replies_and_come_back_with_their_own_conversations(sandbox, garden, name):
    model, command = getattr(real_agents, name)(sandbox, garden)
    lab.settings(sandbox)
    sandbox.run("miadi-console", "setup", "agents", "--yes")
    with at_live_sources() as user:
        for session in ("left", "right"):  # in turn, so that the second Gemini finds the first one's file
            start(sandbox, garden, command, session)
            if name == "gemini":
                ready(user, f"{session}:0.0")
        for address, (first, _) in FRUITS.items():
            ask(user, address, f"say {first}")
        for address, (first, second) in FRUITS.items():
            done = answered(user, address, first)
            assert (done.agent, done.turn.title) == (name, f"say {first}")
            user.does("reply", done, answers=[f"two lines;\nsay {second}"])
        before = {address: answered(user, address, second) for address, (_, second) in FRUITS.items()}
        for address in FRUITS:
            agent(user, address, lambda each: each.turn.context == {"pi": 20, "codex": 8, "gemini": 2}[name])

        ask(user, "left:0.0", "please fail")
        failed = agent(user, "left:0.0", lambda each: each.unseen == "error", "now")
        assert failed.turn.last_message == other_models.FAILURE
        if name != "pi":  # which asks no permission
            ask(user, "right:0.0", "please run")
            waiting = agent(user, "right:0.0", lambda each: each.asks == other_models.COMMAND, "now")
            assert waiting.wants == "permission" and not (garden / "made-on-request").exists()
            user.does("interrupt", waiting, screen="terminals")
        ask(user, "left:0.0", "please hang")
        wait_for(lambda: model.heard("please hang"))
        user.does("interrupt", agent(user, "left:0.0", lambda each: each.state == "busy"), screen="terminals")
        ask(user, "left:0.0", "please hang again")
        wait_for(lambda: model.heard("please hang again"))
        agent(user, "left:0.0", lambda each: each.state == "busy")
        if name == "codex":  # its daemon would go on with the turn
            steering.interrupt(agent(user, "left:0.0", bool))
    seen_by_tide = {
        each: (found["kind"], found["session_id"]) for each, found in tools.seen_by_tide(sandbox).items()
    }
    assert seen_by_tide == {each.pane.session: (name, each.session_id) for each in before.values()}

    lab.kill_server(sandbox, *(each.pid for each in before.values()))
    lab.prompted(sandbox, "other")
    steps = lab.restore(sandbox, "--yes")
    assert {key: step["outcome"] for key, step in steps.items()} == {
        each.session_id: "relaunched" for each in before.values()
    }
    with at_live_sources() as user:
        if name != "codex":
            agent(user, "left:0.0", lambda each: each.unseen == "interrupted", "now")
        for address, (first, _) in FRUITS.items():
            assert ready(user, address).session_id == before[address].session_id
            ask(user, address, f"say again-{first}")
        for address, (first, second) in FRUITS.items():
            answered(user, address, f"again-{first}")
            asked = model.heard(f"say again-{first}")[-1]
            assert set(re.findall("(apple|quince|pear|medlar) it is", asked)) == {first, second}


@EACH
def test_one_is_started_restarted_forked_begun_anew_and_left(sandbox, garden, name):
    model, command = getattr(real_agents, name)(sandbox, garden)
    lab.settings(sandbox)
    sandbox.run("miadi-console", "setup", "agents", "--yes")
    start(sandbox, garden, command, "left")
    with at_live_sources() as user:
        ask(user, "left:0.0", "a long line of it\n" * 200 + "say fig")
        first = answered(user, "left:0.0", "fig")
        assert [finding.state for finding in agent_checks.check() if finding.check == name] == ["ok"]

        steering.restart(first)
        agent(user, "left:0.0", lambda each: each.pid != first.pid)
        again = ready(user, "left:0.0")
        assert again.session_id == first.session_id
        assert launchers.of_run(starting.run_of(again)).flags[:2] == command.split()[1:3]
        wait_for(lambda: Bindings().read(capture_paths.bindings_path())[1:], "its binding line")
        assert [run.pid for run in Bindings().read(capture_paths.bindings_path())] == [first.pid, again.pid]

        if name != "gemini":  # which cannot
            address = steering.fork(again).address
            ask(user, address, "say lime")
            assert answered(user, address, "lime").session_id != first.session_id
            assert model.heard("fig it is", "say lime")

        user.does("new_agent", answers=["garden", command, "-x say date"], screen="terminals")
        new = user.sees(Terminal, lambda each: each.turn.last_message == "date it is.")
        assert (new.agent, new.unseen) == (name, "done")

        ask(user, new.address, "please hang")
        steering.stop(
            agent(user, new.address, lambda each: each.state == "busy" and model.heard("please hang"))
        )
        user.sees(Terminal, lambda each: (each.address, each.state) == (new.address, "exited"), "terminals")
        assert sandbox.tmux("display-message", "-p", "-t", new.pane.pane_id, "#{alternate_on}") == "0"

        ask(user, "left:0.0", "/clear" if name == "gemini" else "/new")
        agent(user, "left:0.0", lambda each: each.session_id not in ("", first.session_id))
        ask(user, "left:0.0", "say plum")
        assert answered(user, "left:0.0", "plum").turn.title == "say plum"
        ask(user, "left:0.0", "/quit")
        user.sees(Terminal, lambda each: (each.address, each.state) == ("left:0.0", "exited"), "terminals")
        assert hook_failures.recent() == []


@EACH
def test_without_setup_its_own_files_and_title_tell_its_state(sandbox, garden, name):
    model, command = getattr(real_agents, name)(sandbox, garden)
    start(sandbox, garden, f"{command} 'say apple'", "left", hooked=False)
    with at_live_sources() as user:
        agent(user, "left:0.0", lambda each: each.turn.last_message == "apple it is.")
        ask(user, "left:0.0", "say pear")
        answered(user, "left:0.0", "pear")
        ask(user, "left:0.0", "please hang")
        agent(user, "left:0.0", lambda each: each.state == "busy" and model.heard("please hang"))


def test_a_dialog_of_one_of_pis_extensions_waits_for_the_user(sandbox, garden):
    _, command = real_agents.pi(sandbox, garden)
    sandbox.run("miadi-console", "setup", "agents", "--yes")
    (sandbox.home / ".pi/agent/extensions/gate.ts").write_text(
        "export default (pi) => pi.on('tool_call', async (_, ctx) => "
        "{ await ctx.ui.confirm('Run it?', 'Sure?') })"
    )
    start(sandbox, garden, command, "left")
    with at_live_sources() as user:
        ask(user, "left:0.0", "please run")
        waiting = agent(user, "left:0.0", lambda each: each.state == "waiting" and each.turn.tool, "now")
        assert "Run it?" in waiting.asks and other_models.COMMAND in agent_row.row(waiting).text
        sandbox.tmux("send-keys", "-t", "left", "Enter")
        answered(user, "left:0.0", "So")
