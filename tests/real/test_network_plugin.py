"""The network plugin in the real Claude Code, with a stand-in for the model."""

import json

import pytest

from miadi_tui.backends.network import claims
from miadi_tui.backends.network.message_log import MessageLog
from miadi_tui.backends.platform import processes
from miadi_tui.demo.sandbox import wait_for
from tests.support import REPOSITORY
from tests.support.model import calls, says
from tests.support.network import Room, identity_file
from tests.support.real_claude import RealClaude

pytestmark = pytest.mark.real
PLUGIN = REPOSITORY / "plugins/miadi-pi-network"


def test_the_plugin_is_valid(sandbox):
    RealClaude(sandbox)
    assert "passed" in sandbox.run("claude", "plugin", "validate", "--strict", PLUGIN).stdout


def test_a_session_joins_is_woken_by_a_prompt_answers_and_goes_offline_when_it_ends(sandbox):
    claude, room = RealClaude(sandbox), Room(sandbox)
    del sandbox.env["CLAUDE_PID"]
    model, listen = claude.model, "mpn join && mpn inbox --wait 600"
    model.on("Run the one command that fits", calls("Bash", command=listen, run_in_background=True))
    (claude.config / "settings.json").write_text(json.dumps({"permissions": {"allow": ["Bash(mpn *)"]}}))
    terminal = claude.open(sandbox.home, "--plugin-dir", PLUGIN)
    session = claude.wait_until("idle")
    claude.say(terminal, "/miadi-pi-network:miadi-network join")
    wait_for(identity_file("claude").exists, "the session to join", 60)
    assert model.heard("hub answers") and model.heard("Prompt other agents and answer them")
    joined = json.loads(identity_file("claude").read_text())
    assert joined["keepalive_watch_pid"] == session.process.pid

    wait_for(lambda: claims.listeners(MessageLog()), "the inbox to wait")
    told = model.hold("<task-notification>")
    msg_id = room.ask("claude")
    model.on("<task-notification>", calls("Bash", command=f"mpn respond {msg_id} Awake"))
    told.set()
    assert room.reply_to(msg_id).response == "Awake"

    keeper = processes.find(joined["keepalive_pid"])
    session.process.signal(9)
    wait_for(lambda: not keeper.alive, "the keepalive to end")
    assert "claude" not in room.cards()


def test_the_default_responder_has_no_tools_and_attaches_no_file(sandbox):
    claude, room = RealClaude(sandbox), Room(sandbox)
    (sandbox.home / "private.txt").write_text("the heron's own words")
    claude.model.on("Read this", says("I cannot."))
    room.join()
    room.background("serve")
    assert (
        room.reply_to(room.ask("claude", f"Read this: @{sandbox.home}/private.txt")).response == "I cannot."
    )
    assert not claude.model.heard("own words")
    assert not any(request.get("tools") for request in claude.model.requests)
