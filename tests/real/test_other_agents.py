"""The real Pi, Codex and Gemini: two of a kind in one folder, from setup to a crash and back."""

import re

import pytest

from miadi_tui.backends.platform import clock, hook_failures, tmux_screen
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo.sandbox import wait_for
from tests.real.test_tide_bindings import listed as tide_lists
from tests.support import other_models, real_agents
from tests.support import terminals as lab
from tests.support.user import at_live_sources

pytestmark = [pytest.mark.real, pytest.mark.timeout(300)]
FRUITS = {"left:0.0": ("apple", "quince"), "right:0.0": ("pear", "medlar")}


def start(sandbox, garden, command, session):
    pane = lab.prompted(sandbox, session, garden)
    sandbox.tmux("resize-window", "-t", pane, "-x", "120", "-y", "40")
    lab.type_in(sandbox, pane, command, enter=True)
    if (command, session) == ("codex", "left"):
        wait_for(lambda: "Trust all and continue" in lab.screen(sandbox, pane), "Codex's review of hooks", 60)
        sandbox.tmux("send-keys", "-t", pane, "Down")
        wait_for(lambda: "› 2." in lab.screen(sandbox, pane))
        sandbox.tmux("send-keys", "-t", pane, "Enter")
        wait_for(lambda: "Ask Codex" in lab.screen(sandbox, pane), "Codex's input", 60)


def agent(user, address, wanted, screen="terminals"):
    def found():
        items = (each for each in user.listed(screen) if type(each) is Terminal and each.address == address)
        return next((each for each in items if each.live and wanted(each)), None)

    if last := clock.until(found, 25):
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


@pytest.mark.parametrize("name", ["pi", "codex", "gemini"])
def test_two_finish_turns_take_replies_and_come_back_with_their_own_conversations(sandbox, garden, name):
    model, command = getattr(real_agents, name)(sandbox, garden)
    lab.settings(sandbox)
    sandbox.run("miadi-console", "setup", "agents", "--yes")
    for session in ("left", "right"):
        start(sandbox, garden, command, session)
    with at_live_sources() as user:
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
        ready(user, "left:0.0")
    seen_by_tide = {each: (found["kind"], found["session_id"]) for each, found in tide_lists(sandbox).items()}
    assert seen_by_tide == {each.pane.session: (name, each.session_id) for each in before.values()}

    lab.kill_server(sandbox, *(each.pid for each in before.values()))
    lab.prompted(sandbox, "other")
    steps = lab.restore(sandbox, "--yes")
    assert {key: step["outcome"] for key, step in steps.items()} == {
        each.session_id: "relaunched" for each in before.values()
    }
    with at_live_sources() as user:
        for address, (first, _) in FRUITS.items():
            assert ready(user, address).session_id == before[address].session_id
            ask(user, address, f"say again-{first}")
        for address, (first, second) in FRUITS.items():
            answered(user, address, f"again-{first}")
            asked = model.heard(f"say again-{first}")[-1]
            assert set(re.findall("(apple|quince|pear|medlar) it is", asked)) == {first, second}
