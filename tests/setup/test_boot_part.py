"""Fetching tmux-resurrect, and which server its layout returns to."""

import os
import signal
import socket
import threading

import pytest
from click.testing import CliRunner

from miadi_tui.backends.platform import tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.setup import boot_part, resurrect
from miadi_tui.cli import terminals, tmux_glue
from miadi_tui.demo.sandbox import wait_for
from tests.support.stored import V1, unpack

SCREENS = ("capture-pane-contents", "pane-contents-area", "hook-post-save-layout", "save-script-path")


def options():
    return [tmux.option(f"@resurrect-{name}") for name in SCREENS]


def restores(host):
    wait_for(lambda: tmux.option(resurrect.LAYOUT) == "settled", "the layout")
    return (host.home / "restores").read_text() if (host.home / "restores").exists() else ""


def test_the_named_revision_is_fetched_and_screens_are_on_until_undone(host, sandbox):
    origin = sandbox.env["MIADI_RESURRECT_SOURCE"]
    sandbox.env["MIADI_RESURRECT_SOURCE"] += "#" + sandbox.git(origin, "rev-parse", "HEAD")
    sandbox.git(origin, "rm", "-r", "scripts")
    sandbox.git(origin, "commit", "-m", "Later")
    host.write(".tmux.conf", "set -g @resurrect-hook-post-save-layout 'mend, #1'\n")
    host.write(".tmux/resurrect/last", "pane\tlab\n")
    host.start_tmux()
    before = host.tree(), options()
    said = host.setup("--yes", "boot").stdout
    assert "Fetch tmux-resurrect" in said and "sudo loginctl enable-linger sample" in said
    assert options() == ["on", "visible", "umask 077; mend, #1", resurrect.our_copy("scripts/save.sh")]
    assert resurrect.installed() and not restores(host)
    host.setup("--undo", "--yes")
    assert (host.tree(), options()) == before


def test_a_failed_fetch_names_its_cause_and_is_all_that_is_left_to_do(host, sandbox):
    failed = host.setup("--yes", "boot", env={"MIADI_RESURRECT_SOURCE": f"{sandbox.root}/no"}, check=False)
    assert (
        failed.returncode == 1 and "does not exist" in failed.stderr and "resurrect_source" in failed.stderr
    )
    assert host.setup("--yes", "boot").stdout.count("  + ") == 1
    assert resurrect.installed()


def test_a_silent_origin_is_given_up_on(sandbox, monkeypatch):
    monkeypatch.setattr(resurrect, "FETCH_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Problem, match="no answer"):
        resurrect.ResurrectCopy(
            f"{sandbox.home}/new/copy", f"git://127.0.0.1:{silent.getsockname()[1]}/x"
        ).apply()
    assert not list((sandbox.home / "new").iterdir())


@pytest.mark.parametrize(("command", "kept"), [((), "\n"), (("cat",), "on\n")])
def test_the_last_whole_layout_returns_once_to_the_default_server_alone(host, sandbox, command, kept):
    host.setup("--yes", "boot")
    host.write(".tmux/resurrect/tmux_resurrect_1.txt", "pane\tlab\n")
    (last := host.home / ".tmux/resurrect/last").symlink_to(
        host.write(".tmux/resurrect/tmux_resurrect_2.txt", "")
    )
    configs = ("-f", sandbox.tmux_conf, "-f", host.home / ".tmux.conf")
    sandbox.run("tmux", "-L", "scratch", *configs, "new-session", "-d")
    sandbox.run("tmux", *configs, "new-session", "-d", *command)
    sandbox.run("miadi-console", "tmux", "started")
    assert (restores(host), last.read_text()) == (kept, "pane\tlab\n")
    assert not sandbox.tmux("-L", "scratch", "show-options", "-gqv", resurrect.LAYOUT)


def test_the_users_own_continuum_and_choice_of_screens_stay_in_charge(host):
    host.install_resurrect()
    host.write(".tmux/plugins/tmux-continuum/continuum.tmux", "")
    host.write(".tmux.conf", "set -g @continuum-restore on\nset -g @resurrect-capture-pane-contents off\n")
    assert "Fetch" not in host.setup("--yes", "boot").stdout
    host.start_tmux()
    assert (restores(host), options()[:3]) == ("", ["off", "", ""])


def test_a_released_setup_is_upgraded_and_loads_no_continuum(host):
    unpack(V1 / "setup", host.home)
    host.write(".tmux/plugins/tmux-continuum/continuum.tmux", "")
    assert "You have edited" not in host.setup("--yes", "boot").stdout
    text = (host.home / ".config/miadi-console/tmux-restore.conf").read_text()
    assert resurrect.installed() and boot_part.OUR_HOOK in text and "continuum" not in text
    assert "Nothing was changed" in host.setup("--yes", "boot").stdout
    host.setup("--undo", "--yes", "boot")
    assert not resurrect.installed() and not (host.home / ".config/systemd/user/miadi-tmux.service").exists()


@pytest.mark.parametrize(("cli", "words"), [(terminals, "restore --at-boot"), (tmux_glue, "started")])
def test_what_runs_at_boot_outwaits_a_tmux_that_the_load_holds_up(sandbox, monkeypatch, cli, words):
    sandbox.tmux("new-session", "-d")
    os.kill(pid := tmux.server().pid, signal.SIGSTOP)
    monkeypatch.setattr(tmux, "DEADLINE", 0.01)
    (later := threading.Timer(0.5, os.kill, (pid, signal.SIGCONT))).start()
    done = CliRunner().invoke(cli.command, words)
    later.join()
    assert done.exit_code == 0, done.exception
