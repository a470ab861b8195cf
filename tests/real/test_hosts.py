"""The console, a real ssh and a real sshd, with a second world behind it."""

import json
import os
import signal
import time

import pytest

from miadi_tui.backends.hosts import ssh as ssh_commands
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.screens.key_intent import PAUSE_SECONDS
from tests.support.approvals import far_request
from tests.support.sshd import SshHost

pytestmark = pytest.mark.real


@pytest.fixture
def gaia(sandbox, config):
    config('[console]\nhosts = ["dead", "locked", "gaia"]\n')
    with SshHost(sandbox) as host:
        yield host


def test_a_far_request_is_allowed_beside_hosts_that_fail(sandbox, gaia, console):
    hook = far_request(gaia, StandIn(gaia, "--name", "release", status="waiting"), "git tag v1.4.0")

    def listed():
        rows = json.loads(sandbox.run("miadi-console", "now", "--json").stdout)
        return [(row["why"], row["who"], row["host"]) for row in rows]

    wait_for(lambda: listed() == [("permission", "release@gaia", "gaia")])
    found = json.loads(sandbox.run("miadi-console", "doctor", "--json", check=False).stdout)
    hosts = [each["state"] for each in found if each["check"].startswith("host ")]
    assert hosts == ["broken", "broken", "ok"]
    terminal = console("now")
    terminal.wait_for("gaia · release asks", "Connection refused", "ssh-add")
    terminal.type("Add a line")
    terminal.wait_for("as in a paste")
    time.sleep(2 * PAUSE_SECONDS)
    assert hook.poll() is None
    terminal.press("A")
    terminal.wait_for("gaia: Allowed Bash: git tag v1.4.0")
    assert '"behavior": "allow"' in hook.stdout.read()


def test_the_login_banner_is_not_taken_for_a_complaint(sandbox, gaia):
    assert "Authorised use only" in sandbox.run("ssh", "gaia", "true").stderr
    assert "Authorised" not in sandbox.run(*ssh_commands.link_command("gaia", once=True)).stderr


def test_a_far_turn_is_answered_and_its_pane_opened(sandbox, gaia, console):
    agent, terminal = StandIn(gaia, "--name", "api"), console("terminals")
    terminal.wait_for("api@gaia")
    agent.tell("/finish Shall I open a PR?")
    terminal.press("1")
    terminal.wait_for("● done", "gaia · api")
    terminal.press("r")
    terminal.type("Yes, do")
    terminal.wait_for("gaia · To api", "Yes, do")
    terminal.press("C-s")
    terminal.wait_for("gaia: Sent to api.", "I am a stand-in")
    assert agent.prompts == ["Yes, do"]
    time.sleep(PAUSE_SECONDS)
    terminal.press("Enter")
    wait_for(lambda: "gaia" in sandbox.tmux("list-windows", "-a", "-F", "#W"), "a window")
    wait_for(lambda: "Yes, do" in sandbox.tmux("capture-pane", "-p", "-t", "console:gaia"), "the far pane")
    assert gaia.tmux("list-clients", "-F", "#{pane_id}") == agent.pane


def test_a_cut_in_mid_action_leaves_its_fate_unknown_and_nothing_doubled(sandbox, gaia, console):
    agent, terminal = StandIn(gaia, "--name", "api"), console("terminals")
    terminal.wait_for("api@gaia")
    terminal.press("G", "r")
    terminal.type("Only once")
    terminal.wait_for("gaia · To api", "Only once")
    [frozen] = gaia.processes(lambda each: each.name() == "tmux: server")
    os.kill(frozen.pid, signal.SIGSTOP)  # so that the far side is still typing when the link goes
    terminal.press("C-s")
    terminal.wait_for("gaia: Sending…")
    [ssh] = sandbox.processes(lambda each: each.name() == "ssh" and "gaia" in each.cmdline())
    ssh.kill()
    terminal.wait_for("the fate of that is unknown")
    os.kill(frozen.pid, signal.SIGCONT)
    wait_for(lambda: agent.prompts, "the prompt")
    terminal.wait_for("I am a stand-in")
    wait_for(lambda: len(gaia.processes(lambda each: "link" in each.cmdline())) == 1, "the old link to end")
    assert agent.prompts == ["Only once"] and "stale" not in terminal.screen()
