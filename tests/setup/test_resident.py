"""The resident console, as clients attached to a real server see it."""

import shlex
import signal
import sys
from pathlib import Path

import pytest

from miadi_tui.backends.platform import attention, processes, resident, tmux
from miadi_tui.backends.setup import tmux_part
from miadi_tui.demo import chronicle, permission
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.demo.terminal import SandboxTerminal
from miadi_tui.demo.world import Size
from tests.support.host import finding

RELEASED = Path(__file__).parents[1] / "stored/v1/setup/dot-config/miadi-console/tmux.conf"


def consoles(sandbox):
    found = sandbox.processes(lambda each: each.cmdline()[-1:] == [resident.FLAG])
    return [each.pid for each in found]


def client_of(sandbox, name):
    return SandboxTerminal(sandbox, "env", "-u", "TMUX", "tmux", "-u", "attach", "-t", "work", session=name)


@pytest.fixture
def said(host, sandbox):
    """What setup printed, in a running server whose status line never refreshes by itself."""
    chronicle.build(sandbox, Size(1, 1, 0, 0, 0))
    host.write(".tmux.conf", "set -g status-interval 0\n")
    host.start_tmux()
    return host.setup("--yes", "tmux").stdout


def test_q_hides_the_one_console_and_notices_and_the_segment_go_on(host, sandbox, said):
    assert said.endswith(
        "then A, for the console in a popup.\nPress C-b, then W, for the console in a window.\n"
    )
    [pid] = consoles(sandbox)
    assert host.windows()[1:] == ["work:miadi-console"]
    client = host.attach()
    for key in "AWWA":
        client.press("C-b", key)
        client.wait_for("? help", "▌1 Now")
        assert bool(attention.panes(tmux.socket())) == (key == "W")  # a popup covers the pane
        client.press("2")
        client.wait_for("▌2 Takes")
        client.press("q")
        client.wait_for("? help", gone=True)
    wait_for(lambda: attention.panes(tmux.socket()), "the pane to be in sight again")
    assert host.windows().count("work:miadi-console") == 0

    permission.wait_for_console(sandbox, "*.json")
    usual = sandbox.tmux("show", "-g", "status-format")
    chronicle.local_take(sandbox, "The river is rising.")
    client.wait_for("The river is rising.", " waiting")
    sandbox.tmux("send-keys", "-t", "work:0", "echo still $((6 * 7))", "Enter")
    client.wait_for("still 42")
    client.press("C-b", "A")  # the notice ends in its time under a popup too
    wait_for(lambda: sandbox.tmux("show", "-g", "status-format") == usual, "the usual status line")
    client.wait_for(sandbox.run("miadi-console", "status").stdout.strip() + " waiting")
    assert consoles(sandbox) == [pid]


def test_a_jump_moves_the_client_whose_popup_it_is(sandbox, said):
    agent = StandIn(sandbox, "--name", "river", session="lab", status="waiting", asks="make test")
    first, second = client_of(sandbox, "first"), client_of(sandbox, "second")
    for client in (first, second):
        client.wait_for("[work]")
        client.press("C-b", "A")
        client.wait_for("? help")
    first.press("5")
    first.wait_for("river", "lab:0.0")
    first.press("Enter")
    first.wait_for("? help", gone=True)
    first.wait_for("[lab]")
    second.wait_for("? help", "[work]")
    assert agent.pane in sandbox.tmux("list-clients", "-F", "#{pane_id}").split()


def test_it_starts_with_the_server_returns_when_killed_and_ends_with_the_server(host, sandbox):
    host.setup("--yes", "tmux")
    host.start_tmux()
    [first] = wait_for(lambda: consoles(sandbox), "the console")
    processes.find(first).signal(signal.SIGKILL)
    wait_for(lambda: set(consoles(sandbox)) - {first}, "another")
    socket = Path(resident.socket())
    sandbox.tmux("kill-server")
    wait_for(lambda: not sandbox.processes(), "everything to end")
    assert not socket.exists()


def test_doctor_misses_it_and_the_key_starts_it(host, sandbox, said):
    assert finding(host.doctor(), "resident console")["state"] == "ok"
    sandbox.tmux("set", "-gu", "@miadi-console")
    resident.stop(resident.socket())
    assert "not running" in finding(host.doctor(), "resident console")["evidence"]
    client = host.attach()
    client.press("C-b", "A")
    client.wait_for("? help")


def test_an_upgrade_replaces_it_under_an_open_window(host, sandbox):
    (install := sandbox.root / "install/bin").mkdir(parents=True)
    for name in ("pyvenv.cfg", "lib", "bin/python"):
        (install.parent / name).symlink_to(Path(sys.prefix, name))

    def release(label):
        program = f"export MIADI_CONSOLE_LABEL={label}; exec {shlex.quote(str(install))}/python -m miadi_tui"
        sandbox.program("upgrade", f'{program} "$@"').replace(install / "miadi-console")

    release("earlier")
    host.write(".tmux.conf", "")
    host.start_tmux()
    sandbox.run(install / "miadi-console", "setup", "--yes", "tmux")
    client = host.attach()
    client.wait_for("1:miadi-console")
    client.press("C-b", "W")
    client.wait_for("earlier")
    release("upgraded")
    client.wait_for("upgraded")


def test_a_new_export_reaches_it(host, sandbox, said):
    client = host.attach()
    client.wait_for("1:miadi-console")
    client.press("C-b", "W")
    client.wait_for("Terminals")
    host.write(".profile", (host.home / ".profile").read_text() + "export MIADI_CONSOLE_LABEL=exported\n")
    client.wait_for("exported")
    client.press("2")
    client.wait_for("▌2 Takes")


def test_the_released_file_works_until_setup_is_run_again(host, sandbox):
    program = Path(sys.executable).with_name("miadi-console")
    released = RELEASED.read_text().replace("/opt/miadi-console/bin/miadi-console", str(program))
    host.write(tmux_part.path(), released)
    host.write(".tmux.conf", f"source-file {tmux_part.path()}\n")
    host.start_tmux()
    client = host.attach()
    for key in "AW":
        client.press("C-b", key)
        client.wait_for("? help")
        client.press("q")
        client.wait_for("? help", "┌", gone=True)  # an emptied popup still takes the keys
    Path(tmux_part.path()).unlink()
    host.setup("--yes", "tmux")
    assert tmux_part.raw_option("status-right").count("status --tmux") == 1
    assert finding(host.doctor(), "tmux keys")["state"] == "ok"


def test_a_console_ends_with_its_terminal_under_a_wrapper_that_traps_the_hangup(sandbox):
    terminal = SandboxTerminal(sandbox, "sh", "-c", "trap : HUP; miadi-console; true")
    terminal.wait_for("? help")
    wrapper = processes.find(terminal.pid)
    sandbox.tmux("kill-pane", "-t", terminal.pane)
    wait_for(lambda: not wrapper.alive, "the console to end")
