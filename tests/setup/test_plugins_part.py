import json
import sys
import tomllib
from pathlib import Path

import pytest

from miadi_tui.backends.diary import ava_card
from miadi_tui.backends.platform import places
from miadi_tui.backends.setup import plugins_part
from miadi_tui.demo.agents import StandIn
from tests.support.host import OWN_HOOK, SETTINGS, finding, stand_in_claude

KIT = "@miadi-orchestration-kit"


def test_only_the_kits_capture_hooks_go_and_a_backup_stays(host):
    original = host.write(".claude/settings.json", json.dumps(SETTINGS)).read_bytes()
    host.setup("--yes", "plugins")
    own = [{"matcher": "", "hooks": [OWN_HOOK]}]
    assert host.settings()["hooks"] == {"Stop": own, "Notification": own}
    assert [path.read_bytes() for path in Path(places.state("setup-backups")).iterdir()] == [original]


@pytest.mark.parametrize("trouble", ["REFUSE", "PRETEND"])
def test_the_kit_goes_on_capturing_unless_ours_is_really_installed(host, trouble):
    host.write(".claude/settings.json", json.dumps(SETTINGS))
    host.install_kit("miadi-session-observability")
    done = host.setup("--yes", "--switch", "plugins", env={trouble: "install"}, check=False)
    assert done.returncode == 1 and "miadi-session-observability@miadi-console" in done.stderr
    assert host.settings()["hooks"] == SETTINGS["hooks"]
    assert host.plugins_on() == ["miadi-session-observability" + KIT]


def test_yes_alone_never_replaces_a_plugin_of_the_kits(host):
    host.write(".claude/settings.json", json.dumps(SETTINGS))
    host.install_kit("ava-companion", "miadi-session-observability")
    said = host.setup("--yes", "plugins").stdout
    assert "You would lose the skill miadi-session-observability" in said and "--switch" in said
    assert "lose the skill ava-companion" not in said
    assert host.plugins_on() == [
        "ava-companion" + KIT,
        "mia-episode-companion@miadi-console",
        "miadi-pi-network@miadi-console",
        "miadi-session-observability" + KIT,
    ]
    assert host.settings()["hooks"] == SETTINGS["hooks"]


def test_a_switch_keeps_the_companions_voices_and_is_undone(host):
    host.install_kit(*plugins_part.NAMES)
    before = host.tree()
    host.setup("--yes", "--switch", "plugins")
    assert host.plugins_on() == sorted(map(plugins_part.ours, plugins_part.NAMES))
    assert ava_card.card().endswith("The kit's own words.")
    assert ava_card.diary_prompt() == "The kit's own words."
    guide = tomllib.loads(Path(places.config_file()).read_text())["takes"]["voice_guide"]
    assert guide == f"{host.home}/kit/claude/mia-episode-companion/skills/mia-episode-companion/SKILL.md"
    host.setup("--undo", "--yes")
    assert host.tree() == before


def test_a_card_of_his_own_outranks_the_kits(host, config):
    host.install_kit("ava-companion")
    config(f"[diary]\ncard = '{host.write('card.md', 'His own.')}'\n")
    host.setup("--yes", "--switch", "plugins")
    assert ava_card.card().endswith("His own.")


def test_hooks_find_an_install_that_is_not_on_the_path(host, sandbox):
    before, program = host.tree(), places.command("miadi-console")
    env = {"PATH": sandbox.env["PATH"].replace(str(Path(sys.executable).parent), "/nowhere")}
    sandbox.run(program, "setup", "--yes", "plugins", env=env)
    findings = json.loads(sandbox.run(program, "doctor", "--json", env=env).stdout)
    assert host.settings()["env"] == {"MIADI_CONSOLE_BIN": program}
    assert finding(findings, "plugins")["state"] == "ok"
    sandbox.run(program, "setup", "--undo", "--yes", env=env)
    assert host.tree() == before


def test_sessions_older_than_the_plugins_are_listed_for_a_restart(host, sandbox):
    agent = StandIn(sandbox, "--name", "river", session="lab")
    stand_in_claude(sandbox)
    line = f"lab:0.0 (river): claude --resume {agent.session_id}"
    assert line in host.setup("--yes", "plugins", env={"LATER": "3"}).stdout
    assert line in finding(host.doctor(), "restarts")["fix"]
    agent.tell("/exit")
    assert finding(host.doctor(), "restarts")["state"] == "ok"
