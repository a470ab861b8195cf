"""The release, set up and in use, is upgraded by pipx. `scripts/try-upgrade` prepares both versions."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from miadi_tui import __version__
from miadi_tui.demo import chronicle
from miadi_tui.demo.sandbox import wait_for
from tests.support.host import Host
from tests.support.phone import EPISODE, Phone

pytestmark = [pytest.mark.installed, pytest.mark.timeout(600)]

INSTALLER = dict(os.environ)  # pipx alone runs outside the sandbox: it needs the package index
PYTHON = Path(INSTALLER.get("PIPX_HOME", ""), "venvs/miadi-console/bin/python")
LISTINGS = (
    "miadi-console status",
    "miadi-console search river",
    "miadi-console terminals list",
    "miadi-console terminals crashes",
    "miadi-console terminals restore --dry-run",
    "miadi-console phone status",
    "miadi-console doctor",
    "mia-listen list --all",
    "ava-diary list",
    "mpn status --name guest",
    "mpn peers --name guest",
    "mpn send archivist Hello --await 60 --name guest",
    "mpn journal",
)


def fields(value, path=""):
    """Each field's path, with the type of its value."""
    if isinstance(value, dict):
        return {found for key in value for found in fields(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        return {found for each in value for found in fields(each, f"{path}[]")}
    return {(path, type(value))}


def listings(sandbox):
    return {each: json.loads(sandbox.run(*each.split(), "--json").stdout) for each in LISTINGS}


def left_to_do(host):
    return {each["evidence"]: each["fix"] for each in host.doctor() if each["check"] == "upgrade"}


def test_what_runs_and_what_is_stored_outlast_it_and_doctor_names_the_rest(sandbox):
    path = sandbox.env["PATH"].replace(os.path.dirname(sys.executable), INSTALLER["PIPX_BIN_DIR"])
    sandbox.env["PATH"] = path
    world = sandbox.start(PYTHON, Path(__file__).with_name("released_world.py"))
    sandbox.env.update(json.loads(world.stdout.readline() or pytest.fail(world.stderr.read())))
    host, phone = Host(sandbox), Phone(sandbox).start()
    host.write(".profile", f"PATH='{path}'\n")
    host.install_resurrect()
    host.setup("--yes")
    window = "garden:miadi-console"
    wait_for(lambda: window in host.windows(), "the console's window")

    def shows(text):
        wait_for(lambda: text in sandbox.tmux("capture-pane", "-p", "-t", window, check=False), text, 90)

    shows("4 diary")
    sandbox.run("mpn", "join", "--name", "guest")
    listen = ("mia-listen", "await", "--episode", chronicle.root(sandbox) / EPISODE)
    sandbox.run(*listen)
    listener = sandbox.start(*listen)
    before = listings(sandbox)
    assert __version__ not in sandbox.run("miadi-console", "--version").stdout

    subprocess.run([sys.executable, "-m", "pipx", "upgrade", "miadi-console"], env=INSTALLER, check=True)
    assert __version__ in sandbox.run("miadi-console", "--version").stdout
    after = listings(sandbox)
    for command in LISTINGS:
        assert fields(before[command]) <= fields(after[command]), command
    for command in ("ava-diary list", "miadi-console terminals crashes"):
        assert before[command] == after[command]
    assert [each for each in after["miadi-console doctor"] if each["state"] == "broken"] == []

    take = phone.record()
    assert take in listener.communicate(timeout=60)[0]
    sandbox.run("mia-listen", "reply", *listen[2:], input="Heard after the upgrade.")
    sandbox.tmux("send-keys", "-t", window, "3")
    shows("The bridge, again")

    steps = left_to_do(host)
    for named in ("tmux part", "boot part", "a console (garden:", "the phone service", "the hub"):
        assert any(named in evidence for evidence in steps), steps
    host.setup("--yes")
    for verb in ("stop", "ensure"):
        sandbox.run("miadi-console", "phone", verb)
    assert [re.sub(r" \(.*", "", evidence) for evidence in left_to_do(host)] == ["the hub"]
    assert "Heard after the upgrade." in json.dumps(phone.thread())
    shows("Blocked on you")

    host.setup("--undo", "--yes")
    assert not [path for path in (sandbox.home / ".config").rglob("*") if path.is_file()]
