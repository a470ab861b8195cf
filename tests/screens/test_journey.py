"""The whole job, by keys alone, in a real tmux pane."""

import json
from contextlib import suppress
from pathlib import Path

import psutil

from miadi_tui.demo import chronicle, permission, room, whole_world, world
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.demo.terminal import SandboxTerminal
from tests.support.console import attach, read_then_press, wait_for_cursor


def test_a_take_an_entry_a_prompt_and_a_pane(sandbox, console):
    whole_world.build(sandbox)
    sandbox.env["EDITOR"] = str(sandbox.program("edit", 'echo "One more line." >> "$1"'))
    terminal = console("takes")
    attach(sandbox, "console")

    take = chronicle.push_take(sandbox, "Spoken on the other clone.")
    terminal.wait_for("Spoken on the other", seconds=60)
    terminal.press("g")
    wait_for_cursor(terminal, "unheard", "Spoken on the other")
    terminal.press("m")
    wait_for_cursor(terminal, "delivered", "Spoken on the other")
    listed = json.loads(sandbox.run("mia-listen", "list", "--all", "--json").stdout)
    assert [row["state"] for row in listed if row["take"] == take] == ["delivered"]

    terminal.type("3/bridge, again untracked\r\x1b")
    wait_for_cursor(terminal, "untracked", "The bridge, again")
    terminal.press("e")
    terminal.wait_for("One more line.")
    terminal.press("c")
    wait_for_cursor(terminal, "committed", "The bridge, again")
    shown = sandbox.git(sandbox.env["AVA_SACREDAVA_DIR"], "show", "--format=%s")
    assert shown.startswith("[diary] The bridge, again")
    assert "+One more line." in shown

    asked = room.ask_person(sandbox, "Which bridge do you mean?")
    terminal.press("4")
    terminal.wait_for("Which bridge")
    terminal.type("/do you mean?\rrThe old one; quite sure.")
    terminal.press("C-s")
    assert wait_for(lambda: room.outcome(sandbox, asked).response) == "The old one; quite sure."

    terminal.press("5")
    terminal.wait_for("seed-index")
    terminal.type("/seed-index\r\r")
    wait_for(lambda: sandbox.tmux("list-clients", "-F", "#{session_name}:#{window_index}") == "lab:1")


def demo(sandbox):
    terminal = SandboxTerminal(sandbox, "sh", "-c", "miadi-console demo; echo ended $?; cat")
    terminal.wait_for("sample data", "git tag v1.4.0", "A allow", "All 182 tests pass")
    (running,) = psutil.Process(terminal.pid).children()
    started, roots = running.children(recursive=True), set()
    for process in started:
        with suppress(psutil.Error, KeyError):  # one that is just ending
            roots.add(Path(process.environ()["MIADI_CONSOLE_SANDBOX"]))
    roots.discard(sandbox.root)  # of one that has not started its program yet
    assert len(roots) == 2  # the sample world, and its other host
    return terminal, started, roots


def test_the_demo_plays_touches_nothing_and_leaves_nothing(sandbox):
    before = set(sandbox.home.rglob("*"))
    terminal, started, roots = demo(sandbox)
    terminal.wait_for("Just back", room.NEW_PROMPT[:14], "uploader@ilex", seconds=90)
    terminal.type("/release\r")
    read_then_press(terminal, "1 matching", "A")
    wait_for_cursor(terminal, "done", "Shall I write the release")
    terminal.type("rYes, briefly\x13")
    terminal.wait_for("Done: “Yes, briefly”")
    terminal.type("\x1b/seed-index\r")
    terminal.wait_for("Done: “Then list the packets", seconds=60)
    terminal.press("q")
    terminal.wait_for("ended 0")
    assert not any(map(Path.exists, roots))
    assert not [process for process in started if process.is_running() and process.status() != "zombie"]
    assert set(sandbox.home.rglob("*")) == before


def test_closing_the_demos_pane_cleans_up_too(sandbox):
    terminal, started, roots = demo(sandbox)
    sandbox.tmux("kill-pane", "-t", terminal.pane)
    wait_for(lambda: not any(map(Path.exists, roots)), "the sample world to go")
    assert not [process for process in started if process.is_running() and process.status() != "zombie"]


def test_closing_the_consoles_pane_ends_it_and_its_children(sandbox, console):
    chronicle.build(sandbox, world.SMALL)
    hang = sandbox.program("hang", "exec sleep 600")
    sandbox.git(chronicle.root(sandbox), "config", "remote.origin.uploadpack", hang)
    terminal = console("takes")
    permission.wait_for_console(sandbox)
    wait_for(lambda: sandbox.processes(lambda process: process.name() == "sleep"), "a fetch that hangs")
    server = int(sandbox.tmux("display-message", "-p", "#{pid}"))
    sandbox.tmux("kill-pane", "-t", terminal.pane)
    wait_for(lambda: [process.pid for process in sandbox.processes()] == [server], "all but tmux to end")
    assert not list(Path(sandbox.env["XDG_STATE_HOME"], "miadi-console/consoles").iterdir())
