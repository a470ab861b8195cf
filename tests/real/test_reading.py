"""What the real Claude Code writes is read as it stands."""

import pytest

from miadi_tui.backends.agents import registry
from miadi_tui.demo.sandbox import wait_for
from tests.support.model import calls, says

pytestmark = pytest.mark.real


def test_a_rewound_turn_is_gone_and_tools_side_by_side_stay(claude, garden):
    for name in "ab":
        (garden / name).write_text(name)
    claude.model.on("read both", *(calls("Read", file_path=str(garden / name)) for name in "ab"))
    claude.model.on("dig them up", says("Dug up."))
    claude.model.on("water them", says("Watered."))
    seat, kind = claude.open(garden), registry.DEFAULT
    for prompt, answer in (("read both", "Noted."), ("dig them up", "Dug up.")):
        claude.say(seat, prompt)
        seat.wait_for(answer)
        session = claude.wait_until("idle")
    path = kind.transcript(session.session_id, session.config, session.cwd)
    claude.say(seat, "/rewind")
    seat.wait_for("(current)")
    seat.press("Up")
    seat.wait_for("  ❯ dig them up")  # in the menu: the chat above has it at the margin
    seat.press("Enter")
    seat.wait_for("Restore conversation")
    seat.press("Enter")
    seat.wait_for("Dug up.", "Restore conversation", gone=True)
    seat.press("C-u")
    claude.say(seat, "water them")
    wait_for(lambda: kind.last_exchange(path).reply == "Watered.", "the last reply")
    assert [said.text for said in kind.conversation(path) if "title" not in said.role] == [
        *("read both", f"Read {garden}/a", f"Read {garden}/b", "Noted.", "water them", "Watered.")
    ]
    assert kind.gauge(path)[::3] == (10, "manual")


def test_a_teammates_message_is_not_the_users(sandbox, claude, garden):
    sandbox.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    spawn = calls("Agent", description="Count", prompt="count the rows")
    spawn["input"]["name"] = "wren"
    claude.model.on("get help", spawn)
    claude.model.on(
        "count the rows", calls("SendMessage", to="team-lead", summary="Rows", message="Three rows.")
    )
    seat, kind = claude.open(garden, "--teammate-mode", "in-process"), registry.DEFAULT
    session = claude.wait_until("idle")
    claude.say(seat, "get help")
    seat.wait_for("Noted.")
    path = wait_for(lambda: kind.transcript(session.session_id, session.config, session.cwd))
    wait_for(lambda: any("wren: Three rows." in said.text for said in kind.conversation(path)), "the message")
    assert [said.text for said in kind.conversation(path) if said.role == "person"] == ["get help"]
