"""Permission requests and questions of the real Claude Code, answered from the console."""

import json
import re

import pytest

from miadi_tui.backends.platform import files
from miadi_tui.demo import permission
from miadi_tui.demo.sandbox import wait_for
from tests.support import REPOSITORY
from tests.support.approvals import REQUEST
from tests.support.console import read_then_press, wait_for_cursor
from tests.support.model import calls

pytestmark = pytest.mark.real

OPTIONS = [{"label": "North", "description": "Beans"}, {"label": "South", "description": "Squash"}]
QUESTION = {"question": "Which bed first?", "header": "Bed", "options": OPTIONS, "multiSelect": False}


@pytest.fixture
def seat(claude, garden):
    return claude.open(garden, "--plugin-dir", REPOSITORY / "plugins/miadi-session-observability")


@pytest.fixture
def terminal(sandbox, console, seat):
    terminal = console("now")
    permission.wait_for_console(sandbox)
    return terminal


def only_the_turn_is_left(terminal):
    """The model replies at once, so the queue is empty for a moment at most."""
    terminal.wait_for("● done", "1 needs you")


def test_allowed_denied_answered_and_answered_in_the_pane(claude, garden, seat, terminal):
    def request(phrase, call):
        claude.model.on(phrase, call)
        claude.wait_until("idle")
        claude.say(seat, phrase)

    request("water the beds", calls("Bash", command="touch watered.txt"))
    read_then_press(terminal, "A allow", "A")
    wait_for((garden / "watered.txt").exists)
    only_the_turn_is_left(terminal)

    request("pull the beans", calls("Bash", command="touch pulled.txt"))
    wait_for_cursor(terminal, REQUEST, "pulled")
    terminal.type("dLeave them until the frost.\x13")
    wait_for(lambda: claude.model.heard("Leave them until the frost."))
    assert not (garden / "pulled.txt").exists()

    request("ask me which", calls("AskUserQuestion", questions=[QUESTION]))
    read_then_press(terminal, "South: Squash", "r")
    terminal.wait_for("Something else")
    terminal.type("south\r")
    wait_for(lambda: claude.model.heard('=\\"South\\"'))

    request("sow the squash", calls("Bash", command="touch sown.txt"))
    wait_for_cursor(terminal, REQUEST, "sown")
    seat.wait_for("Do you want to proceed?")
    read_then_press(seat, "1. Yes", "Enter")
    wait_for((garden / "sown.txt").exists)
    only_the_turn_is_left(terminal)


def test_a_yes_in_the_pane_raises_no_second_notice(sandbox, claude, config, console, garden, seat):
    config("[console]\nnotify_command = 'cat >> notices'")
    console("now")
    permission.wait_for_console(sandbox)
    notices = sandbox.home / "notices"
    claude.model.on("sow the squash", calls("Bash", command="touch sown.txt; sleep 2"))
    claude.say(seat, "sow the squash")
    wait_for(lambda: notices.exists() and notices.read_text(), "the request's notice")
    read_then_press(seat, "1. Yes", "Enter")
    wait_for(lambda: "done" in notices.read_text(), "the turn's notice")
    assert [line.split()[0] for line in notices.read_text().splitlines()] == ["permission", "done"]


def test_a_console_opened_later_stores_a_rule_and_denies_with_a_stop(claude, console, garden, seat):
    claude.model.on("sow them", calls("Bash", command="npm run sow"))
    claude.say(seat, "sow them")
    seat.wait_for("Do you want to proceed?")
    terminal = console("now")
    wait_for_cursor(terminal, REQUEST, "npm run sow")
    terminal.wait_for("sow them")
    terminal.press("+")
    read_then_press(terminal, "Bash(npm run *)", "y")
    stored = garden / ".claude/settings.local.json"
    wait_for(lambda: stored.exists() and "Bash(npm run *)" in stored.read_text())

    claude.model.on("pull them", calls("Bash", command="touch pulled.txt"))
    claude.wait_until("idle")
    claude.say(seat, "pull them")
    wait_for_cursor(terminal, REQUEST, "pulled")
    terminal.type("d\x13")
    seat.wait_for("Interrupted")
    assert not (garden / "pulled.txt").exists()


@pytest.mark.parametrize("forbidden", [False, True])
def test_auto_mode_is_there_if_the_dialog_offers_it(claude, console, garden, forbidden):
    settings = {"permissions": {"disableAutoMode": "disable"}} if forbidden else {}
    (claude.config / "settings.json").write_text(json.dumps(settings))
    seat = claude.open(garden, "--plugin-dir", REPOSITORY / "plugins/miadi-session-observability")
    claude.model.on("sow them", calls("Bash", command="npm run sow"))
    claude.say(seat, "sow them")
    seat.wait_for("Do you want to proceed?")
    terminal = console("now")
    wait_for_cursor(terminal, REQUEST)
    read_then_press(terminal, "npm run sow", "M")
    if forbidden:
        terminal.wait_for("nothing was allowed", "1 needs you")
    else:
        read_then_press(terminal, "switch to auto mode?", "y")
        seat.wait_for("auto mode on")


@pytest.mark.parametrize("lasting", [False, True])
def test_a_plan_is_shown_whole_and_allowed(claude, seat, terminal, lasting):
    claude.model.on("plan first", calls("EnterPlanMode"))
    claude.say(seat, "plan first")
    seat.wait_for("plan mode on")
    claude.wait_until("idle")
    plan = re.search(r"/[\w/.-]+/plans/[\w-]+\.md", json.dumps(claude.model.requests))[0]
    files.write(plan, "# Beds\n\nNorth first, then south.")
    claude.model.on("show the plan", calls("ExitPlanMode"))
    claude.say(seat, "show the plan")
    read_then_press(terminal, "North first, then south.", "+" if lasting else "A")
    if lasting:
        read_then_press(terminal, "accept edits", "y")
        seat.wait_for("accept edits on")
    wait_for(lambda: claude.model.heard("has approved your plan"))
    terminal.wait_for("Plan: Beds", "Allowed")
    only_the_turn_is_left(terminal)


def test_a_background_subagent_still_gets_its_dialog(claude, garden, seat, terminal):
    claude.model.on(
        "delegate it", calls("Agent", description="Sow", prompt="sow now", subagent_type="general-purpose")
    )
    claude.model.on("sow now", calls("Bash", command="touch sown.txt"))
    claude.say(seat, "delegate it")
    seat.wait_for("Do you want to proceed?")
    wait_for_cursor(terminal, "waiting")
    read_then_press(seat, "1. Yes", "Enter")
    wait_for((garden / "sown.txt").exists)
