"""The product as a user gets it: from an install of its own, outside the checkout."""

import json
import os
import sys
from pathlib import Path

import httpx
import pytest

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.phone import running_service
from miadi_tui.backends.platform import jsonl
from miadi_tui.backends.platform.places import PROGRAMS
from miadi_tui.cli.main import COMMANDS
from miadi_tui.demo import whole_world
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.demo.terminal import SandboxTerminal
from tests.support import REPOSITORY
from tests.support.host import Host

pytestmark = pytest.mark.installed

INSTALLED = Path(os.environ.get("INSTALLED_COMMANDS", ""))


@pytest.fixture(autouse=True)
def linked(sandbox):
    """The commands are linked into ~/.local/bin, as pipx does, and the checkout's are off PATH."""
    (links := sandbox.home / ".local/bin").mkdir(parents=True)
    for name in PROGRAMS:
        (links / name).symlink_to((INSTALLED / name).resolve(strict=True))
    sandbox.env["PATH"] = sandbox.env["PATH"].replace(os.path.dirname(sys.executable), str(links))


@pytest.fixture
def package():
    return next(INSTALLED.parent.glob("lib/*/site-packages/miadi_tui"))


def names(folder):
    return {
        path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"
    }


def test_it_holds_every_file_of_the_package_and_the_plugins(package):
    assert names(REPOSITORY / "miadi_tui") <= names(package)
    assert names(REPOSITORY / "plugins") == names(package / "marketplace/plugins")


def test_every_command_answers_help(sandbox):
    for command in [*([name] for name in PROGRAMS), *(["miadi-console", name] for name in COMMANDS)]:
        assert "usage:" in sandbox.run(*command, "--help").stdout.lower()


def test_the_demo_shows_every_screen(sandbox):
    terminal = SandboxTerminal(sandbox, "sh", "-c", "miadi-console demo; echo ended $?; cat")
    terminal.wait_for("╭─", "git tag v1.4.0", "A allow")
    for key, text in zip("2345", ("receipts", "The bridge, again", "archivist", "seed-index"), strict=True):
        terminal.press(key)
        terminal.wait_for(text)
    terminal.press("q")
    terminal.wait_for("ended 0")


def test_the_listing_commands_read_a_world(sandbox):
    whole_world.build(sandbox)
    for command in (
        "mia-listen list --all",
        "ava-diary list",
        "mpn peers",
        "miadi-console terminals list",
        "miadi-console terminals restore --dry-run",
        "miadi-console search river",
        "miadi-console status",
    ):
        assert json.loads(sandbox.run(*command.split(), "--json").stdout)


def test_the_phone_service_serves_its_page(sandbox):
    sandbox.start("miadi-console", "phone", env={"MIADI_CHRONICLE_ROOT": str(sandbox.home)})
    wait_for(lambda: running_service.health() == "ours")
    for name in ("", "page.js", "page.css"):
        assert (
            httpx.get(f"http://127.0.0.1:{sandbox.env['MIADI_PHONE_CAPTURE_PORT']}/{name}").status_code == 200
        )


def test_setup_installs_the_packaged_plugins_and_doctor_finds_nothing_broken(sandbox, package):
    host = Host(sandbox)
    host.setup("--yes")
    assert len(host.plugins_on()) == 4
    assert [each for each in host.doctor() if each["state"] == "broken"] == []
    launch = package / "marketplace/plugins/miadi-session-observability/launch"
    sandbox.run(launch, "hook", "capture", input='{"session_id": "s1", "hook_event_name": "PreCompact"}')
    assert len(jsonl.read(capture_paths.event_log(capture_paths.session_folder("s1"), "PreCompact"))) == 1
    assert "💕" in sandbox.run(launch, "ava-diary", "card").stdout
    host.setup("--undo", "--yes")
    assert not host.settings_file.exists() or host.plugins_on() == []
