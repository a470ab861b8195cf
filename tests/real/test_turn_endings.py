"""How the real Claude Code's turns end, as the queue learns it."""

import pytest

from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items.kinds import row_of
from tests.support import terminals as lab
from tests.support.model import calls, fails, says
from tests.support.user import at_live_sources

pytestmark = pytest.mark.real


@pytest.mark.parametrize("plugin", [lab.CAPTURED, ()], ids=["with the plugin", "without"])
def test_a_reply_an_error_and_a_wake(sandbox, claude, garden, plugin):
    sandbox.program("mia-listen", "#!/bin/sh\nuntil [ -e spoken ]; do sleep 0.1; done\n")
    claude.model.on("add retries", says("Retries are in. Shall I open a PR?"))
    claude.model.on("spend it all", fails("invented failure"))
    claude.model.on("continue", calls("Bash", command="mia-listen await", run_in_background=True))
    claude.model.on("task-notification", says("I heard the take."))
    seat = claude.open(garden, "--allowedTools", "Bash", *plugin)
    with at_live_sources() as user:
        claude.say(seat, "add retries")
        done = user.sees(Terminal)
        assert row_of(done)[1:6:2] == ("done", garden.name, "Shall I open a PR?")
        claude.say(seat, "spend it all")
        stopped = user.sees(Terminal, lambda each: each.unseen == "error")
        assert "invented failure" in row_of(stopped).text
        user.does("continue", stopped)
        user.clears("mark", user.sees(Terminal, lambda each: each.unseen == "done"))
        (garden / "spoken").touch()
        seat.wait_for("I heard the take.")
        user.sees(
            Terminal, lambda each: each.state == "idle" and "heard" in each.turn.last_message, "terminals"
        )
        user.feeds.refresh(["terminals"])
        assert user.waiting() == []
