import json
import os
import socketserver
import threading
import time
from pathlib import Path

import pytest

from miadi_tui.backends.platform import hook_failures, jsonl, places, tmux
from miadi_tui.backends.setup import tmux_part
from miadi_tui.backends.terminals import restore_state, tide
from miadi_tui.demo import chronicle, sample_hub, whole_world, world
from tests.support.host import SETTINGS, finding


def states(findings, *checks):
    return [finding(findings, check)["state"] for check in checks]


def test_a_bare_host_has_nothing_broken(sandbox):
    done = sandbox.run("miadi-console", "doctor")
    assert "not in use" in done.stdout and "✗" not in done.stdout
    assert "miadi-console setup --chronicle" in done.stdout
    assert not tmux_part.running()


def test_the_sample_world_is_in_order_and_stays_untouched(host, sandbox):
    whole_world.build(sandbox)
    chronicle.push_take(sandbox)

    def kept():
        folders = (places.state("diary"), places.state("takes"), places.xdg_state("miadi-mia-companion"))
        paths = [path for top in (*folders, host.home / "miadi") for path in Path(top).rglob("*")]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    before = kept()
    findings = host.doctor()
    assert states(findings, "chronicle", "upstream", "diary", "hub", "token", "file modes") == ["ok"] * 6
    assert not [each for each in findings if each["state"] == "broken"]
    assert kept() == before


def test_every_mistake_in_the_settings_is_named_with_its_line(host, config):
    config(
        '[console]\ntheme = "mauve"\n[keys]\nmrak = "x"\nreply = "hyper+r"\n[diary]\ngit = "always"\n'
        '[hub]\nport = "eighty"\n[terminals]\npase = 3\n[phoen]\n'
    )
    found = [each for each in host.doctor(env={"MIADI_GIT_GUARD": "perhaps"}) if each["check"] == "settings"]
    said = "\n".join(f"{each['evidence']} {each['fix']}" for each in found)
    assert {each["state"] for each in found} == {"broken"} and len(found) == 8
    assert all(f"line {number}:" in said for number in (2, 4, 5, 7, 9, 11, 12))
    assert "Did you mean mark?" in said and "MIADI_GIT_GUARD" in said


def test_a_theme_is_accepted_in_any_case(host, config):
    config('[console]\ntheme = "Nord"\n')
    assert [each["state"] for each in host.doctor() if each["check"] == "settings"] == ["ok"]


def test_a_lost_chronicle_upstream_card_and_record_are_each_reported(host, sandbox, config):
    chronicle.build(sandbox, world.Size(1, 0, 0, 0, 0))
    sandbox.git(chronicle.root(sandbox), "remote", "set-url", "origin", host.home / "gone")
    config("[diary]\ncard = '~/gone.md'\n")
    host.write(".local/state/miadi-console/setup.json", "{").chmod(0o600)
    findings = host.doctor()
    assert states(findings, "chronicle", "upstream", "voices", "state") == ["ok", *["broken"] * 3]
    assert "fetch origin" in finding(findings, "upstream")["fix"]
    assert states(host.doctor(env={"MIADI_CHRONICLE_ROOT": "/nowhere"}), "chronicle") == ["broken"]


def test_a_wrong_token_is_told_from_a_dead_hub_and_nobody_joins(host, sandbox):
    running = sample_hub.start(sandbox)
    assert finding(host.doctor(), "token")["evidence"] == "accepted; 0 peers in miadi"
    findings = host.doctor(env={"MIADI_PI_NETWORK_TOKEN": "invented-wrong-token"})
    assert states(findings, "hub", "token") == ["ok", "broken"]
    assert "invented-wrong-token" not in json.dumps(findings)
    running.kill()
    running.wait()
    assert states(host.doctor(), "hub") == ["broken"]


def test_a_phone_service_that_no_phone_can_reach_or_transcribe_for_is_flagged(host, sandbox):
    sandbox.env["MIADI_TRANSCRIBER"] = "api"
    chronicle.build(sandbox, world.Size(1, 0, 0, 0, 0))
    sandbox.run("miadi-console", "phone", "ensure")
    findings = host.doctor()
    assert "HTTPS" in finding(findings, "phone")["fix"]
    assert "GROQ_API_KEY" in finding(findings, "transcription")["fix"]


def test_double_capture_and_twin_plugins_are_broken_until_the_fix_is_run(host):
    host.setup("--yes", "plugins")
    settings = host.settings() | {"hooks": SETTINGS["hooks"]}
    settings["enabledPlugins"]["ava-companion@miadi-orchestration-kit"] = True
    host.settings_file.write_text(json.dumps(settings))
    findings = host.doctor()
    assert states(findings, "double capture", "plugins") == ["broken"] * 2
    assert "setup plugins --switch" in finding(findings, "plugins")["fix"]
    host.settings_file.write_text(json.dumps(settings | {"hooks": {}}))
    host.setup("--yes", "plugins", "--switch")
    assert states(host.doctor(), "double capture", "plugins") == ["ok"] * 2


@pytest.mark.parametrize(
    ("content", "check", "state"),
    [
        ({"hooks": SETTINGS["hooks"]}, "double capture", "broken"),
        ({"enabledPlugins": {"miadi-session-observability@kit": True}}, "double capture", "broken"),
        ({"disableAllHooks": True}, "plugins", "warning"),
    ],
)
def test_the_settings_of_a_running_sessions_project_count_too(host, content, check, state):
    host.setup("--yes", "plugins")
    host.write("app/.claude/settings.local.json", json.dumps(content))
    session = {"sessionId": "a", "cwd": str(host.home / "app")}
    host.write(f".claude/sessions/{os.getpid()}.json", json.dumps(session))
    (found,) = [each for each in host.doctor() if "settings.local.json" in each["evidence"]]
    assert (found["check"], found["state"]) == (check, state)


def test_a_root_that_only_the_hooks_know_is_broken(host):
    host.setup("--yes", "plugins", "boot")
    elsewhere = {"env": {"CLAUDE_SESSIONDATA_ROOT": str(host.home / "elsewhere")}}
    host.settings_file.write_text(json.dumps(host.settings() | elsewhere))
    assert states(host.doctor(), "capture root", "restore hook") == ["broken"] * 2
    host.setup("--yes", "boot")
    assert str(host.home / "elsewhere") in (host.home / ".config/systemd/user/miadi-tmux.service").read_text()


def test_hook_failures_and_open_files_come_with_commands_that_fix_them(host, sandbox):
    hook_failures.record("capture", OSError(28, "No space left on device"))
    os.chmod(hook_failures.log_path(), 0o644)
    os.chmod(places.state(), 0o755)
    for check in ("file modes", "hook failures"):
        found = finding(host.doctor(), check)
        assert found["state"] == "broken"
        sandbox.run("sh", "-c", found["fix"].split("`")[1])
    assert states(host.doctor(), "file modes", "hook failures") == ["ok"] * 2


def test_escape_time_clipboard_and_a_server_of_another_version(host, sandbox):
    host.write(".tmux.conf", "set -s escape-time 500\nset -s set-clipboard off\n")
    host.start_tmux()
    findings = host.doctor()
    for check in ("escape time", "clipboard"):
        sandbox.run("sh", "-c", finding(findings, check)["fix"].split("`")[1])
    real = sandbox.run("sh", "-c", "command -v tmux").stdout.strip()
    sandbox.program("tmux", f'[ "$1" = -V ] && echo tmux 9.9 || exec {real} "$@"')
    assert states(host.doctor(), "escape time", "clipboard", "tmux") == ["ok", "ok", "broken"]


@pytest.mark.parametrize(
    ("version", "old"),
    [("3.1c", True), ("3.2", True), ("3.2a", False), ("next-3.10", False), ("master", False)],
)
def test_the_oldest_tmux(version, old):
    assert tmux_part.too_old(version) == old


def test_each_link_of_the_restore_at_boot_is_checked(host, sandbox):
    host.install_resurrect()
    host.setup("--yes", "boot")
    host.start_tmux()
    assert states(host.doctor(), "units", "restore hook", "layout", "linger") == [*["ok"] * 3, "warning"]
    (host.enabled_units / "miadi-tmux.service").unlink()
    sandbox.tmux("set", "-g", "@resurrect-hook-post-restore-all", "true")
    (last := host.home / ".tmux/resurrect/last").unlink()
    last.symlink_to("tmux_resurrect_gone.txt")
    host.write(".config/tmux/tmux.conf", "run '~/.tmux/plugins/tpm/tpm'\n" * 2)
    findings = host.doctor(env={"MIADI_TIDE_MEMORY_FLOOR_GB": "100000"})
    assert states(findings, "units", "restore hook", "layout", "tpm", "memory") == [
        *["broken"] * 4,
        "warning",
    ]


def test_a_failed_or_typed_step_of_either_restore_counts_until_dismissed(host, sandbox):
    sandbox.tmux("new-session", "-d")
    restore_state.record(tmux.server(), "aaaa", "failed", "it exited at once")
    step = {"session_id": "bbbb", "done": "typed: memory floor"}
    jsonl.append(log := tide.home("restore", "agents-270102-080000.jsonl"), step)
    os.utime(log, (time.time() + 5,) * 2)
    found = {each["state"]: each for each in host.doctor() if each["check"] == "last restore"}
    assert "it exited at once" in found["broken"]["evidence"] and "--only bbbb" in found["warning"]["fix"]
    restore_state.dismiss(["aaaa", "bbbb"])
    assert states(host.doctor(), "last restore") == ["ok"]


def test_a_kit_host_needs_a_tide_that_restores_and_sees_the_hooks_root(host, sandbox):
    host.write(".tmux.conf", "source-file -q /nowhere # miadi-terminal restore\n")
    unit = host.enabled_units / "tide-runtime.service"
    unit.write_text("LANG=C\n")
    sandbox.env["MIADI_TIDE_BIN"] = str(sandbox.program("tide", "exit 2"))
    findings = host.doctor()
    assert states(findings, "tide", "tide's daemon", "tide's root", "units") == ["broken"] * 4
    assert (
        f'Environment="CLAUDE_SESSIONDATA_ROOT={host.home}/sessiondata"'
        in finding(findings, "tide's root")["fix"]
    )
    unit.write_text(f'"MIADI_SESSION_DIR={host.home}/sessiondata"\n')
    sandbox.program("tide", "exit 0")
    assert states(host.doctor(), "tide", "tide's root") == ["ok"] * 2


def test_a_daemon_that_answers_but_takes_no_snapshot_is_flagged(host, sandbox):
    class Pong(socketserver.StreamRequestHandler):
        def handle(self):
            assert json.loads(self.rfile.readline()) == {"action": "ping"}
            self.wfile.write(b'{"ok":true,"data":"pong"}\n')

    os.makedirs(tide.home())
    sandbox.tmux("new-session", "-d")
    with socketserver.UnixStreamServer(tide.home("daemon.sock"), Pong) as daemon:
        threading.Thread(target=daemon.handle_request, daemon=True).start()
        assert states(host.doctor(), "tide's daemon", "tide's snapshot") == ["ok", "warning"]


def test_the_console_shows_the_findings_gravest_first(console):
    hook_failures.record("capture", OSError(28, "No [bold]space"))
    terminal = console("now")
    terminal.press("D")
    screen = terminal.wait_for("Doctor · 1 broken", "Correct the cause")
    assert screen.index("Broken") < screen.index("Not in use")
