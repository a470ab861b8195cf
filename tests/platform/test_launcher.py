import json
import os
import shutil

import pytest

from miadi_tui import __version__
from miadi_tui.backends.platform import hook_failures, places
from tests.support import REPOSITORY

PLUGINS = sorted((REPOSITORY / "plugins").iterdir())
LAUNCH = PLUGINS[0] / "launch"
BARE = {"PATH": "/usr/bin:/bin:."}


def test_the_marketplace_lists_every_plugin_and_all_carry_the_same_launcher_and_version():
    listed = json.loads((REPOSITORY / ".claude-plugin/marketplace.json").read_text())["plugins"]
    assert sorted(REPOSITORY / plugin["source"] for plugin in listed) == PLUGINS
    for plugin in PLUGINS:
        assert (plugin / "launch").read_bytes() == LAUNCH.read_bytes()
        assert os.access(plugin / "launch", os.X_OK)
        assert json.loads((plugin / ".claude-plugin/plugin.json").read_text())["version"] == __version__


@pytest.mark.parametrize("way", ["variable", "local"])
def test_it_finds_an_install_that_is_not_on_path(sandbox, way):
    env = dict(BARE)
    if way == "variable":
        env["MIADI_CONSOLE_BIN"] = places.command("miadi-console")
    else:
        (folder := sandbox.home / ".local/bin").mkdir(parents=True)
        for name in ("miadi-console", "mpn"):
            (folder / name).symlink_to(places.command(name))
    assert "Usage: mpn" in sandbox.run(LAUNCH, "mpn", "--help", env=env).stdout


def test_without_an_install_a_hook_is_silent_and_leaves_one_note(sandbox):
    shutil.copy(sandbox.program("planted", "echo planted"), sandbox.home / "miadi-console")
    for _ in range(2):
        done = sandbox.run(LAUNCH, "hook", "capture", input="{}", env=BARE)
        assert done.stdout + done.stderr == ""
    assert [where for _, where, _ in hook_failures.recent()] == ["launcher"]
    assert sandbox.run(LAUNCH, "mpn", env=BARE, check=False).returncode == 127


@pytest.mark.parametrize("words", [["capture", "--later-flag"], ["later_hook", "x"], ["--help"], []])
def test_a_hook_from_a_newer_plugin_blocks_nothing(sandbox, words):
    done = sandbox.run(LAUNCH, "hook", *words, input="{}", check=False)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
