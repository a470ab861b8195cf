"""Search covers other hosts, from the shell and in the console."""

import json

from miadi_tui.demo import second_host
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import Sandbox


def test_a_far_conversation_is_found_and_read(sandbox, config, console):
    there = sandbox.cleanup.enter_context(Sandbox())
    StandIn(there, "--name", "api").tell("/finish The heron stands in the shallows.")
    StandIn(sandbox, "--name", "web").tell("/finish One heron flew past.")
    second_host.reach(sandbox, {"gaia": there})
    config('[console]\nhosts = ["gaia", "dead"]\n')
    done = sandbox.run("miadi-console", "search", "--json", "heron")
    assert {(hit["host"], hit["excerpt"]) for hit in json.loads(done.stdout)} == {
        ("gaia", "The heron stands in the shallows."),
        (None, "One heron flew past."),
    }
    assert "dead: " in done.stderr
    terminal = console("terminals")
    terminal.wait_for("api@gaia")
    terminal.press("s")
    terminal.wait_for("Narrow with")
    terminal.type("shallows")
    terminal.wait_for("> shallows", "answer  api@gaia")
    terminal.press("Enter")
    terminal.wait_for("> shallows", gone=True)
    terminal.wait_for("gaia · ", "The heron stands")
