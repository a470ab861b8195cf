"""Three real Claude Codes are taken through their turns with the console's keys, and no other."""

import json

import pytest

from miadi_tui.demo.terminal import SandboxTerminal
from tests.support import terminals as lab
from tests.support.approvals import REQUEST
from tests.support.console import attach, read_then_press, wait_for_cursor
from tests.support.model import calls, fails, says

pytestmark = pytest.mark.real


def prompt_of(request):
    return json.dumps([each for each in request["messages"] if each["role"] == "user"][-1])


def test_three_agents_and_no_visit_to_their_panes(sandbox, claude):
    model, folders = claude.model, {name: sandbox.home / name for name in ("sower", "docs", "shop")}
    model.on("sow the rows", says("I will run the script."), calls("Bash", command="npm run sow"))
    model.on("tool_result", says("The rows are sown. Shall I water them?"))
    model.on("yes, water them", calls("Bash", command="npm run water"))
    model.on("index the packets", says("The index is written."))
    model.on("then count them", says("There are 214 packets."))
    model.on("spend it all", fails("invented failure"))
    model.on("continue", says("I have caught up."))
    indexing = model.hold("index the packets")
    model.hold("dig for ever")
    for folder in folders.values():
        folder.mkdir()
        claude.trust(folder)
    for name, folder in folders.items():
        claude.open(folder, "--name", name, *lab.CAPTURED, session=name).wait_for("for shortcuts")
    console = SandboxTerminal(sandbox, "miadi-console", "--screen", "terminals", size=(140, 45))
    attach(sandbox, "console")
    console.wait_for("idle 3")

    def point_at(name, state):
        console.type(f"5/{name}\r")
        wait_for_cursor(console, state, name)

    def write(words, outcome):
        console.type(f"r{words}\x13")
        console.wait_for(outcome)

    def back_to_now():
        console.press("Escape")
        console.wait_for("/ filter")
        console.press("1")

    # One asks, one is at work with a prompt queued behind, and one fails.
    point_at("docs", "idle")
    write("index the packets", "Sent to docs")
    wait_for_cursor(console, "busy", "docs")
    write("then count them", "Queued for docs")
    for name, words in (("shop", "spend it all"), ("sower", "sow the rows")):
        back_to_now()
        point_at(name, "idle")
        write(words, f"Sent to {name}")
    back_to_now()
    console.wait_for("2 need you", "Blocked on you", "Stopped", "permission")

    console.press("g")
    wait_for_cursor(console, REQUEST, "sower")
    console.wait_for("npm run sow", "sow the rows", "I will run the script.")
    console.press("+")
    read_then_press(console, "Bash(npm run *)", "y")
    console.wait_for("● done")
    assert "Bash(npm run *)" in (folders["sower"] / ".claude/settings.local.json").read_text()

    console.press("G")
    wait_for_cursor(console, "done", "sower", "Shall I water them?")
    model.on("tool_result", says("They are watered."))
    read_then_press(console, "The rows are sown.", "r")
    console.wait_for("To sower")
    console.type("yes, water them\x13")
    console.wait_for("They are watered.")  # the stored rule spared a second request
    console.press("G")
    wait_for_cursor(console, "done", "sower")
    read_then_press(console, "m seen", "m")

    wait_for_cursor(console, "error", "shop", "invented failure")
    read_then_press(console, "c continue", "c")
    wait_for_cursor(console, "done", "shop", "I have caught up.")
    read_then_press(console, "m seen", "m")
    console.wait_for("Nothing awaits you")

    indexing.set()
    wait_for_cursor(console, "done", "docs", "There are 214 packets.")
    read_then_press(console, "m seen", "r")
    console.wait_for("To docs")
    console.type("dig for ever\x13")
    console.wait_for("Sent to docs", "Nothing awaits you")
    point_at("docs", "busy")
    console.press("i")
    console.wait_for("Interrupted docs")
    back_to_now()
    console.press("5")
    console.wait_for("idle 3")

    turns = [prompt_of(each) for each in model.requests if each.get("tools")]
    assert sum("then count them" in each for each in turns) == 1
    assert sandbox.tmux("list-sessions", "-F", "#{?session_last_attached,#S,}").split() == ["console"]
