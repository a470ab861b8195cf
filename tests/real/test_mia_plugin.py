"""Mia's loop in the real Claude Code, with a stand-in for the model."""

import json

import pytest

from miadi_tui.backends.terminals import prompting
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.demo.sandbox import wait_for
from tests.support import REPOSITORY
from tests.support.model import calls
from tests.support.real_claude import RealClaude
from tests.support.takes import Studio

pytestmark = pytest.mark.real
PLUGIN = REPOSITORY / "plugins/mia-episode-companion"
ALLOWED = [f"Bash({PLUGIN}/launch mia-listen *)"]


def test_the_plugin_is_valid(sandbox):
    RealClaude(sandbox)
    assert "passed" in sandbox.run("claude", "plugin", "validate", "--strict", PLUGIN).stdout


def test_the_command_listens_a_take_wakes_the_seat_and_the_editor_has_no_tools(sandbox):
    studio, claude = Studio(sandbox), RealClaude(sandbox)
    model, listen = claude.model, f'"{PLUGIN}/launch" mia-listen await'
    model.on("Follow the one section", calls("Bash", command=listen, run_in_background=True))
    editor = {"subagent_type": "mia-episode-companion:developmental-editor", "description": "Edit"}
    model.on("<task-notification>", calls("Agent", prompt="TAKE: a\nCONTEXT: none\nDRAFT: b", **editor))
    (claude.config / "settings.json").write_text(json.dumps({"permissions": {"allow": ALLOWED}}))
    claude.open(studio.episode, "--plugin-dir", PLUGIN).wait_for("manual mode")
    (seat,) = [each for each in TerminalsSource().read().terminals if each.live]
    prompting.send(seat, "/mia-listen")  # as `w` does
    wait_for(lambda: studio.presence().get("state") == "listening", "the listener", 60)
    assert model.heard("The phone recorder for spoken takes") and model.heard(listen.replace('"', '\\"'))
    take = studio.record()
    editing = wait_for(
        lambda: [each for each in model.requests if "C12 The close" in json.dumps(each["system"])],
        "the editor",
        60,
    )
    assert not editing[0].get("tools") and "sonnet" in editing[0]["model"]
    assert studio.states_of() == {take: "delivered"}


def test_a_new_window_may_give_the_command_as_its_first_prompt(sandbox):
    studio, claude = Studio(sandbox), RealClaude(sandbox)
    claude.open(studio.episode, "--plugin-dir", PLUGIN, "/mia-listen")
    (first, *_) = wait_for(lambda: claude.model.heard("Follow the one section"), "the command's text", 60)
    assert "$ARGUMENTS" not in json.dumps(first["messages"])
