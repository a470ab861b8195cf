"""setup with the real `claude plugin`, and doctor beside the real tide."""

import json

import pytest

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.platform import jsonl
from miadi_tui.backends.setup import plugins_part
from miadi_tui.backends.terminals import tide
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support import tools
from tests.support.host import SETTINGS, Host, finding
from tests.support.real_claude import RealClaude

pytestmark = pytest.mark.real


@pytest.mark.parametrize("furnished", [False, True])
def test_claude_code_runs_the_plugins_and_its_settings_come_back_byte_for_byte(sandbox, furnished):
    host = Host(sandbox)
    RealClaude(sandbox)
    if furnished:
        host.settings_file.symlink_to(kept := host.write("dotfiles/settings.json", json.dumps(SETTINGS)))
        host.install_kit("ava-companion", "miadi-session-observability")
        text = json.dumps(host.settings() | {"unknownKey": 1.0}, indent="\t").replace("\n", "\r\n")
        kept.write_bytes(b"\xef\xbb\xbf" + text.encode())
    before = host.tree()

    host.setup("--yes", "--switch")
    listed = json.loads(sandbox.run("claude", "plugin", "list", "--json").stdout)
    enabled = {each["id"] for each in listed if each["enabled"] and not each["id"].endswith("@builtin")}
    assert enabled == set(map(plugins_part.ours, plugins_part.NAMES))
    assert "claude_hooks" not in host.settings_file.read_text()
    findings = host.doctor()
    assert [finding(findings, check)["state"] for check in ("plugins", "double capture")] == ["ok", "ok"]
    assert "Nothing was changed" in host.setup("--yes").stdout

    host.setup("--undo", "--yes")
    assert host.tree() == before
    assert "@miadi-console" not in sandbox.run("claude", "plugin", "list", "--json").stdout

    host.setup("--yes", "--switch", "plugins")
    sandbox.run("claude", "-p", "Hello")
    assert [line["event"] for line in jsonl.read(capture_paths.bindings_path())].count("session.start") == 1


def test_doctor_asks_the_real_daemon_and_sees_which_root_it_reads(sandbox):
    agent = StandIn(sandbox, session="lab")
    host = Host(sandbox)
    sandbox.program("wmctrl", "echo '0x1 0 1 0 0 1 1 host title'")  # or tide would look at this desktop
    sandbox.env["MIADI_TIDE_BIN"] = str(tools.program("tide"))
    elsewhere = {"CLAUDE_SESSIONDATA_ROOT": str(host.home / "elsewhere")}
    sandbox.start(tools.program("tide"), "daemon", "--interval", "1", env=elsewhere)
    latest = host.home / ".miadi/navigator/context/latest.json"
    wait_for(
        lambda: latest.exists() and agent.session_id in latest.read_text(), f"a snapshot in {tide.home()}"
    )
    findings = host.doctor()
    checks = ("tide", "tide's daemon", "tide's snapshot", "tide's root")
    assert [finding(findings, check)["state"] for check in checks] == ["ok", "ok", "ok", "broken"]
