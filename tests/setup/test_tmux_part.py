"""The tmux files and the units, in a real private server and under awkward paths."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from miadi_tui.backends.platform import tmux
from miadi_tui.backends.setup import boot_part, resurrect, tmux_part
from miadi_tui.demo import chronicle
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.demo.world import Size
from tests.support.host import finding

ODD = 'it\'s "50%H" #{pid} $HOME (a) [b] \\n é;'
KIT_CONF = "set -g @resurrect-hook-post-restore-all /usr/share/restore-agents.sh # miadi-terminal restore\n"


@pytest.fixture
def odd_setup(host, sandbox):
    """Runs setup from an install, and into folders, whose names need every kind of quoting."""
    (odd := sandbox.root / ODD).mkdir()
    (odd / "install").symlink_to(sys.prefix)
    for variable in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "CLAUDE_SESSIONDATA_ROOT"):
        sandbox.env[variable] = str(odd / variable)
    return lambda *words: sandbox.run(odd / "install/bin/python", "-m", "miadi_tui", "setup", "--yes", *words)


def test_the_window_popup_and_segment_work_for_an_attached_client(host, sandbox, odd_setup):
    chronicle.build(sandbox, Size(1, 1, 0, 0, 0))
    odd_setup("settings", "tmux")
    del sandbox.env["MIADI_CHRONICLE_ROOT"]
    host.write(".tmux.conf", "set -g status-interval 1\n" + (host.home / ".tmux.conf").read_text())
    host.start_tmux()
    assert len(host.windows()) == 1
    client = host.attach()
    client.wait_for("1:miadi-console")
    client.press("C-b", "W")
    client.wait_for("? help", "1:miadi-console*")
    chronicle.local_take(sandbox)
    wait_for(lambda: " take" in client.screen().split("\n")[-1], "the status segment")

    client.press("C-b", "0")
    client.wait_for("? help", gone=True)
    agent = StandIn(sandbox, "--name", "river", session="lab", status="waiting", asks="make test")
    client.press("C-b", "A")
    client.wait_for("? help")
    client.press("5")
    client.wait_for("▌5 Terminals", "enter jump")
    client.press("Enter")
    client.wait_for("? help", gone=True)
    assert sandbox.tmux("list-clients", "-F", "#{pane_id}") == agent.pane
    assert sum("miadi-console" in name for name in host.windows()) == 1


def test_sourcing_again_doubles_nothing_and_undo_clears_the_running_server(host, sandbox, odd_setup):
    host.write(
        ".tmux.conf", "set -g status-right '%H #S \"é\"'\nset -g @resurrect-hook-post-restore-all 'a &'\n"
    )
    host.start_tmux()
    sandbox.tmux("set", "-t", "work", "status-right", "this session's own")

    def state():
        return [sandbox.tmux(*words) for words in (("show", "-g"), ("list-keys",), ("show-hooks", "-g"))]

    before = state()
    odd_setup("tmux", "boot")
    wait_for(lambda: tmux.option("@miadi-window"), "the window")
    once = state()
    for path in (tmux_part.path(), boot_part.path(), host.home / ".tmux.conf"):
        sandbox.run("tmux", "source-file", "-", input=Path(path).read_text())
    sandbox.run("miadi-console", "tmux", "window", "--behind")
    assert state() == once
    assert tmux_part.raw_option("status-right") == tmux_part.SEGMENT + '%H #S "é"'
    assert tmux_part.raw_option(resurrect.HOOK).startswith("a &\n")
    assert host.windows()[1:] == ["work:miadi-console"]
    assert "Nothing was changed" in odd_setup("tmux", "boot").stdout
    odd_setup("--undo")
    assert (state(), len(host.windows())) == (before, 1)


def test_a_key_of_his_own_stays_and_another_can_be_chosen(host):
    host.write(".tmux.conf", "bind A display-message mine\n")
    host.start_tmux()
    assert "Prefix A is taken" in host.setup("--yes", "tmux").stdout
    assert finding(host.doctor(), "tmux keys")["state"] == "warning"
    host.setup("--yes", "tmux", "--popup-key", "C-g")
    assert tmux_part.bindings()["A"] == "display-message mine"
    assert "display-popup" in tmux_part.bindings()["C-g"]
    assert "Nothing was changed" in host.setup("--yes", "tmux").stdout
    assert host.setup("--yes", "--popup-key", "x; kill-server", check=False).returncode == 2


def test_the_line_goes_in_the_file_that_tmux_reads_last(host):
    first, last = host.write(".tmux.conf", ""), host.write(".config/tmux/tmux.conf", "set -g mouse \\\n")
    host.setup("--yes", "tmux")
    assert first.read_text() == "" and last.read_text().startswith("set -g mouse \\\n\nsource-file")
    host.setup("--undo", "--yes")
    assert last.read_text() == "set -g mouse \\\n"


def test_at_boot_the_layout_returns_then_the_window_and_our_restore(host, sandbox, odd_setup):
    host.install_resurrect()
    odd_setup("tmux", "boot")
    assert "CLAUDE_SESSIONDATA_ROOT=" in Path(boot_part.path()).read_text()
    host.start_tmux()
    sandbox.run("miadi-console", "tmux", "started")
    wait_for(lambda: list(host.home.glob(".miadi/navigator/restore/agents-*.done")), "the restore")
    assert [name for name in host.windows() if "miadi" in name] == ["lab:miadi-console"]
    wait_for(lambda: "? help" in sandbox.tmux("capture-pane", "-p", "-t", "lab:1"), "the console")
    assert os.stat(boot_part.log_path()).st_mode & 0o077 == 0


def start_settled(host):
    """A new server looks for a layout in the background, and would bring back the one that a test saves."""
    host.start_tmux()
    wait_for(lambda: host.sandbox.tmux("show-options", "-gqv", resurrect.LAYOUT) == "settled", "its layout")


def test_a_save_never_starts_tmux_or_replaces_a_layout_still_returning(host, sandbox, monkeypatch):
    host.install_resurrect()
    host.setup("--yes", "boot")
    sandbox.run("miadi-console", "tmux", "save")
    assert not tmux_part.running()
    start_settled(host)
    monkeypatch.setattr(resurrect, "STARTING_SECONDS", 3600)
    resurrect.save()
    assert not (host.home / "saves").exists()
    monkeypatch.setattr(resurrect, "STARTING_SECONDS", -1)
    resurrect.save()
    assert (host.home / "saves").read_text() == "quiet\n"


def test_a_save_hides_the_secrets_on_its_screens(host, sandbox, monkeypatch):
    host.install_resurrect()
    host.setup("--yes", "boot")
    start_settled(host)
    monkeypatch.setattr(resurrect, "STARTING_SECONDS", -1)
    (screens := sandbox.root / "pane_contents").mkdir()
    (screens / "pane-lab:0.0").write_text(coloured := "\x1b[32m12 passed\x1b[39m ✓\n")
    (screens / "pane-lab:0.1").write_text("DB_\x1b[31mPASSWORD\x1b[39m=invented-Zq81xkT0pw\n$ ls\n")
    archive = Path(resurrect.last_save()).with_name("pane_contents.tar.gz")
    saving = f"#!/bin/sh\ntar czf '{archive}' -C '{sandbox.root}' ./pane_contents/\n"
    Path(resurrect.script(resurrect.SAVE_SCRIPT)).write_text(saving)
    resurrect.save()
    sandbox.run("tar", "xzf", archive, "-C", sandbox.root)
    assert (screens / "pane-lab:0.0").read_text() == coloured
    assert (screens / "pane-lab:0.1").read_text() == "DB_PASSWORD=[redacted]\n$ ls\n"


@pytest.mark.parametrize("had", [1, 9], ids=["panes end during it", "they ended before"])
def test_a_save_at_shutdown_never_replaces_a_fuller_one(host, sandbox, monkeypatch, had):
    host.install_resurrect()
    host.setup("--yes", "boot")
    start_settled(host)
    monkeypatch.setattr(resurrect, "STARTING_SECONDS", -1)
    (last := Path(resurrect.last_save())).unlink()
    last.with_name("full").write_text("pane\tlab\n" * had)
    last.symlink_to("full")
    emptying = f"#!/bin/sh\ncd '{last.parent}'; echo state >emptied; ln -fs emptied last\n"
    Path(resurrect.script(resurrect.SAVE_SCRIPT)).write_text(emptying)
    (sandbox.root / "system-state").write_text("stopping\n")
    resurrect.save()
    assert (os.readlink(last), last.with_name("emptied").exists()) == ("full", had == 1)
    (sandbox.root / "system-state").write_text("running\n")
    resurrect.save()
    assert os.readlink(last) == "emptied"


def test_a_host_of_miadi_terminal_keeps_its_units_and_is_offered_our_restore(host):
    host.write(".tmux.conf", KIT_CONF)
    host.start_tmux()
    before = host.tree()
    assert "in place of tide?" in host.setup("--yes", "boot").stdout
    assert host.tree() == before
    host.setup("--yes", "--switch", "boot")
    assert boot_part.OUR_HOOK in tmux.option(resurrect.HOOK) and "restore-agents" not in tmux.option(
        resurrect.HOOK
    )
    assert not (host.home / ".config/systemd").exists() and not list(host.enabled_units.iterdir())
    host.setup("--undo", "--yes")
    assert (host.tree(), tmux.option(resurrect.HOOK)) == (before, "/usr/share/restore-agents.sh")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="this system has no systemd")
def test_systemd_accepts_the_units_and_reads_the_hooks_root_and_path_from_them(sandbox, odd_setup):
    odd_setup("boot")
    units = sorted(Path(sandbox.env["XDG_CONFIG_HOME"], "systemd/user").iterdir())
    verify = ("systemd-analyze", "--user", "--man=no", "verify", *units)
    verified = sandbox.run(*verify)
    assert (len(units), verified.stdout, verified.stderr) == (3, "", "")
    parsed = sandbox.run(*verify, env={"SYSTEMD_LOG_LEVEL": "debug"}).stdout
    for name in ("CLAUDE_SESSIONDATA_ROOT", "PATH"):
        assert parsed.count(f"Environment: {name}={sandbox.env[name]}\n") >= 2
