"""`setup agents`, its undo, and what doctor says of the agents."""

import json
import tomllib

import pytest

from miadi_tui.backends.doctor import agent_checks
from miadi_tui.backends.setup import setup_parts
from miadi_tui.backends.setup.change import Wishes

OWN = {"matcher": "", "hooks": [{"type": "command", "command": "ring-the-bell"}]}
THEIRS = {
    ".codex/hooks.json": json.dumps({"hooks": {"Stop": [OWN]}}, indent="\t"),
    ".codex/config.toml": '# mine\r\nmodel = "big"\r\n\r\n[projects."/srv"]\r\ntrust_level = "trusted"\r\n',
    ".gemini/settings.json": '\ufeff{"ui": {"theme": "é"}}\n',
}


@pytest.fixture(autouse=True)
def installed(sandbox):
    for name, version in {"pi": "1.11.0", "codex": "codex-cli 0.177.4", "gemini": "0.100.0"}.items():
        sandbox.program(name, f"echo {version}")


def furnish(sandbox, files):
    for name, text in files.items():
        (sandbox.home / name).parent.mkdir(exist_ok=True)
        (sandbox.home / name).write_bytes(text.encode())


def tree(sandbox):
    return {path: path.read_bytes() for path in sandbox.home.rglob("*") if path.is_file()}


def setup():
    (part,) = setup_parts.plan(["agents"], Wishes())
    assert setup_parts.apply([part]) == []
    return part


def undo():
    assert setup_parts.undo(setup_parts.plan_undo(["agents"]), print) == []


@pytest.mark.parametrize("files", [THEIRS, {}], ids=["their own files", "none"])
def test_it_is_safe_to_repeat_and_its_undo_leaves_every_byte_as_it_was(sandbox, files):
    furnish(sandbox, files)
    before = tree(sandbox)
    assert len(setup().changes) == 4
    assert setup().changes == []
    undo()
    assert tree(sandbox) == before


def test_the_users_hooks_and_title_keep_their_places_and_later_edits_outlive_an_undo(sandbox):
    furnish(sandbox, THEIRS | {".codex/config.toml": '[tui]\nterminal_title = ["git-branch"]\n'})
    setup()
    hooks, settings = sandbox.home / ".codex/hooks.json", sandbox.home / ".codex/config.toml"
    content = json.loads(hooks.read_text())
    assert content["hooks"]["Stop"][0] == OWN and len(content["hooks"]["Stop"]) == 2
    assert tomllib.loads(settings.read_text())["tui"]["terminal_title"] == [
        "git-branch",
        "activity",
        "thread-id",
    ]
    content["hooks"]["Interrupt"].append(OWN)
    hooks.write_text(json.dumps(content))
    undo()
    assert json.loads(hooks.read_text()) == {"hooks": {"Stop": [OWN], "Interrupt": [OWN]}}


def test_a_broken_file_is_named_and_left_alone_and_the_others_are_connected(sandbox):
    furnish(sandbox, {".gemini/settings.json": "{\n  oops\n}"})
    part = setup()
    assert "settings.json, line 2" in part.failure and len(part.changes) == 3
    assert (sandbox.home / ".gemini/settings.json").read_text() == "{\n  oops\n}"


def test_doctor_names_what_is_unconnected_untrusted_or_newer_than_tested(sandbox):
    def warnings():
        return [each.evidence for each in agent_checks.check() if each.state != "ok"]

    assert sum("is not connected" in each for each in warnings()) == 3
    setup()
    untrusted, newer = warnings()
    assert "trust" in untrusted and newer.startswith("Gemini 0.100.0 is newer than 0.72.0")
