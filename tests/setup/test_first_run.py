"""A host that is new, or that comes from the kit."""

import json

from miadi_tui.backends.agents.claude import capture_health
from miadi_tui.backends.phone import settings as phone_settings
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo.agents import StandIn
from miadi_tui.items.kinds import view_of
from tests.support.host import finding
from tests.support.user import at_live_sources


def test_the_console_says_what_comes_first_until_the_plugin_is_on(host, sandbox):
    def empty():
        return view_of(user.feeds, "now").content(user.feeds.readings, user.viewer.options).empty

    StandIn(sandbox, status="waiting", asks="make test")
    stand_in_settings = json.dumps({"enabledPlugins": {capture_health.OURS: True}})
    with at_live_sources() as user:
        agent = user.sees(Terminal)
        assert "Start with `miadi-console setup`" in empty() and empty().count("miadi-console setup") == 1
        assert "needs our plugin" in str(user.preview(agent).blocks)
        host.write(".claude/settings.json", stand_in_settings)
        assert "miadi-console setup" not in empty() + str(user.preview(agent).blocks)


def test_doctor_advises_no_part_that_the_host_cannot_have(host, sandbox):
    assert "setup boot" in finding(host.doctor(), "restore at boot")["fix"]
    sandbox.program("systemctl", "exit 1")
    found = finding(host.doctor(), "restore at boot")
    assert "no systemd" in found["evidence"] and "setup" not in found["fix"]
    assert found["fix"] in host.setup("--dry-run").stdout


def test_a_switch_keeps_the_phones_keys_and_lists_what_the_phone_loses(host):
    host.install_kit("mia-episode-companion")
    host.write("kit-keys.env", "GROQ_API_KEY=invented\n")
    before = host.tree()
    for parts in (["plugins"], ["settings"], ["settings", "plugins"]):
        said = host.setup("--yes", "--switch", *parts).stdout
        assert said.count("[phone] env_file") == 1 and "invented" not in said
        assert ("its phone service too" in said) == ("plugins" in parts)
        assert phone_settings.secret("GROQ_API_KEY") == "invented"
        host.setup("--undo", "--yes")
        assert host.tree() == before
