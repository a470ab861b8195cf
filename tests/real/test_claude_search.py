"""A session of the real Claude Code, run without the plugin, is found and resumed."""

import json

import pytest

from miadi_tui.backends.search import finding, index_update
from miadi_tui.backends.search.past_sessions import PastSession
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo.sandbox import wait_for
from tests.support.user import YES, at_live_sources

pytestmark = pytest.mark.real
HERE = {"screen": "terminals"}


def test_a_past_session_is_found_and_resumed(claude, garden):
    seat = claude.open(garden)
    seat.wait_for("for shortcuts")
    with at_live_sources() as user:

        def idle():
            return user.sees(Terminal, lambda each: each.state == "idle", **HERE)

        user.does("reply", idle(), answers=["remember the heron"], **HERE)
        seat.wait_for("Noted.")
        user.does("dismiss", first := idle(), answers=[YES], **HERE)
        assert index_update.update() == []
        (hit,) = finding.find("heron", 9)
        assert (hit.kind, hit.id, hit.folder) == ("prompt", f"session:{first.session_id}", str(garden))
        user.does("history", **HERE)
        assert "seat:1.0" in user.does("retry", user.sees(PastSession, **HERE), **HERE)
        user.does("history", **HERE)
        user.does("reply", idle(), answers=["which bird"], **HERE)
        asked = wait_for(lambda: [each for each in claude.model.requests if "which bird" in json.dumps(each)])
        assert any("remember the heron" in json.dumps(each) for each in asked)
