import threading
from pathlib import Path

import pytest

from miadi_tui.backends.platform import tmux_status
from miadi_tui.demo import chronicle, permission, world
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.demo.terminal import SandboxTerminal
from tests.support.console import attach


@pytest.fixture
def heard(sandbox, config):
    """The lines that his notify command has written."""
    chronicle.build(sandbox, world.SMALL)
    command = 'printf "%s|%s|" "$MIADI_NOTICE_KIND" "$MIADI_NOTICE_TEXT" >> log; cat >> log'
    config(f"[console]\nnotify_command = '{command}'")
    log = sandbox.home / "log"
    return lambda: log.read_text().split("\n")[:-1] if log.exists() else []


def test_each_new_item_is_announced_once_however_many_consoles_run(sandbox, console, heard):
    consoles = [console("diary", session=name) for name in ("one", "two")]
    for terminal in consoles:
        terminal.wait_for("Takes 2")
    permission.wait_for_console(sandbox, "*.json")
    for count, words in enumerate(("First.", "Second."), 1):
        chronicle.local_take(sandbox, words)
        wait_for(lambda count=count: len(heard()) >= count)
    assert heard() == ["takes|First.|unheard · 349: First.", "takes|Second.|unheard · 349: Second."]
    assert "1" in sandbox.tmux("list-windows", "-a", "-F", "#{window_bell_flag}")


def test_the_items_text_is_data_to_his_command_and_to_tmux(sandbox, console, heard):
    console("diary").wait_for("Takes 2")
    outer = attach(sandbox, "console")
    permission.wait_for_console(sandbox, "*.json")
    words = f"$(touch a) `touch b` #(touch {sandbox.home}/c) %Y;"
    chronicle.local_take(sandbox, words)
    wait_for(lambda: f"miadi · unheard · 349: {words}" in outer("capture-pane", "-p"), "the tmux message")
    assert wait_for(heard)[0].startswith(f"takes|{words}|")
    assert not [name for name in "abc" if (sandbox.home / name).exists()]


def test_with_the_status_line_off_panes_go_on_under_a_notice(sandbox, monkeypatch):
    pane = SandboxTerminal(sandbox, "cat")
    sandbox.tmux("set-option", "-g", "status", "off")
    outer = attach(sandbox, "console")
    monkeypatch.setattr(tmux_status, "MESSAGE_SECONDS", 600)
    before = set(threading.enumerate())
    tmux_status.show("the river rises")
    for redrawing in set(threading.enumerate()) - before:  # it must not outlive the sandbox
        sandbox.cleanup.callback(redrawing.join)
    sandbox.cleanup.callback(sandbox.tmux, "detach-client", "-s", "=console")
    wait_for(lambda: "the river rises" in outer("capture-pane", "-p"), "the notice")
    pane.type("still moving")
    wait_for(lambda: "still moving" in outer("capture-pane", "-p"), "the pane to be drawn")
    assert "the river rises" in outer("capture-pane", "-p")


def test_a_command_that_fails_is_reported(sandbox, console, config, heard):
    config("[console]\nnotify_command = 'echo no display >&2; exit 3'")
    terminal = console("now")
    permission.wait_for_console(sandbox, "*.json")
    chronicle.local_take(sandbox, "First.")
    terminal.wait_for("notify_command exited 3: no display")


def test_counts_that_could_not_be_written_are_tried_again(sandbox, console):
    (folder := Path(sandbox.env["XDG_STATE_HOME"], "miadi-console/consoles")).parent.mkdir(parents=True)
    folder.touch()
    terminal = console("now")
    terminal.wait_for("miadi-console/consoles")
    terminal.press("2")
    terminal.wait_for("miadi-console/consoles", gone=True, seconds=15)  # by itself it would stay for 20
    folder.unlink()
    permission.wait_for_console(sandbox, "*.json")
