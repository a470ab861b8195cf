"""The capture plugin under the real Claude Code."""

import json

import pytest

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.capture import session_timeline, token_usage
from miadi_tui.demo.sandbox import wait_for
from tests.support.capture import PLUGIN_FOLDER, Session, bindings, causes
from tests.support.model import calls, says
from tests.support.redact import Inventor

pytestmark = pytest.mark.real


def test_the_plugin_is_valid(claude, sandbox):
    assert sandbox.run("claude", "plugin", "validate", "--strict", PLUGIN_FOLDER, check=False).returncode == 0


def test_a_session_is_captured_guarded_renamed_and_ended(claude, sandbox, garden):
    token = Inventor().token()
    claude.model.on("stage it", calls("Bash", command="git add -A", description="Stage"))
    claude.model.on("Git guard", says("I will name the files."))
    terminal = claude.open(garden, "--plugin-dir", PLUGIN_FOLDER)
    (start,) = wait_for(bindings)
    session = Session(sandbox, start["session_id"])
    assert (start["pid"], start["tmux"]["session"]) == (claude.wait_until("idle").process.pid, "seat")

    claude.say(terminal, "/rename river")
    wait_for(
        lambda: (bindings()[-1]["name"] or {}).get("name") == "river", "a rename with no prompt after it"
    )
    claude.say(terminal, f"stage it {token}")
    wait_for(lambda: "reply" in [moment.kind for moment in session_timeline.timeline(session.id)])
    claude.say(terminal, "thank you")
    wait_for(lambda: len(session.log("Stop")) == 2)
    claude.say(terminal, "/exit")
    wait_for(lambda: bindings()[-1]["event"] == "session.end")

    kinds = [moment.kind for moment in session_timeline.timeline(session.id)]
    assert kinds == ["start", "prompt", "tool", "reply", "prompt", "reply", "end"]
    assert (bindings()[-1]["name"]["name"], bindings()[-1]["tmux"]) == ("river", start["tmux"])
    wait_for(lambda: "I will name the files." in (session.folder / capture_paths.RESPONSES).read_text())
    assert token_usage.tokens(session.id).output > 0
    assert token not in session.everything()
    assert not list(session.folder.glob("*CorrectiveFeedback*"))
    assert "watchPaths" not in json.dumps(claude.model.requests)
    assert causes() == []


def test_a_print_mode_agent_started_by_another_binds_no_pane(claude, garden):
    nested = f"claude -p hello --plugin-dir {PLUGIN_FOLDER} --permission-mode manual </dev/null"
    claude.model.on("ask another", calls("Bash", command=nested, description="Ask"))
    terminal = claude.open(garden, "--plugin-dir", PLUGIN_FOLDER, "--allowedTools", "Bash")
    claude.say(terminal, "ask another")
    host, *_ = wait_for(bindings)
    guest = wait_for(lambda: [line for line in bindings() if line["session_id"] != host["session_id"]])[0]
    assert (guest["tmux"], guest["headless"], guest["pid"] != host["pid"]) == (None, True, True)
