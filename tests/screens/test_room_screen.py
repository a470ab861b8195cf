"""The Room screen, by keys, in a real tmux pane."""

from miadi_tui.backends.platform import processes
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support.hub import Clock
from tests.support.network import Room


def open_room(console, **options):
    terminal = console("room", **options)
    terminal.wait_for("sample @ miadi")
    return terminal


def write(terminal, key, title, text):
    terminal.press(key)
    terminal.wait_for(title)
    terminal.type(text)


def test_prompts_are_answered_and_declined_and_outside_text_stays_text(room, console):
    terminal = open_room(console, size=(80, 24), env={"LANG": "C"})
    terminal.wait_for("Nobody else is in miadi")
    first = room.ask("sample", "[/b] \x1b[2J漢字 ☕", response_schema={"type": "object"})
    second = room.ask("sample", "May I?")
    terminal.wait_for("May I?")
    terminal.press("g")
    terminal.wait_for("[/b] ␛[2J漢字 ☕", '{"type": "object"}', "in 29m")
    write(terminal, "r", "Answer heron in JSON", '{"ok": true}')
    terminal.press("C-s")
    assert room.reply_to(first).response == {"ok": True}
    terminal.wait_for("1 prompt ")
    write(terminal, "x", "Decline heron", "Not today")
    terminal.press("C-s")
    assert room.reply_to(second).error == "Not today"
    terminal.wait_for("0 prompts", "you declined: Not today")


def test_an_answer_that_comes_second_is_not_delivered_and_its_draft_can_still_be_sent(room, console):
    session = room.join("builder")["session_id"]
    msg_id = room.ask("builder")
    terminal = open_room(console)
    write(terminal, "r", "Answer heron, as builder", "My considered answer")
    room.hub.respond(msg_id, session, "Someone was quicker")
    terminal.press("C-s")
    terminal.wait_for("Not delivered: it was already answered. Your draft is kept.", "✎ draft")
    assert room.read(msg_id).response == "Someone was quicker"
    terminal.press("g", "x")
    terminal.wait_for("✎ draft", gone=True)
    terminal.press("u")
    terminal.wait_for("✎ draft")
    terminal.press("g", "r")
    terminal.wait_for("Prompt heron")
    terminal.press("C-s")
    terminal.wait_for("Sent to heron")
    assert [prompt.text for prompt in room.prompts("heron")] == ["My considered answer"]
    terminal.wait_for("✎ draft", gone=True)


def test_a_prompt_that_expires_while_he_writes_leaves_its_draft_in_the_list(sandbox, console):
    clock = Clock(sandbox)
    room = Room(sandbox, command=clock.command, forget_seconds=10_000)
    terminal = open_room(console)
    room.ask("sample", "No hurry")
    terminal.wait_for("No hurry")
    terminal.press("g")
    write(terminal, "r", "Answer heron", "A slow answer")
    clock.advance(1801)
    terminal.press("C-s")
    terminal.wait_for(
        "Not delivered: it expired. Your draft is kept.", "✎ draft ", "A slow answer", "0 prompts"
    )


def test_a_draft_outlives_its_prompt_the_console_and_the_hub(sandbox, console):
    room = Room(sandbox)
    terminal = open_room(console)
    room.ask("sample", "A hard question")
    terminal.wait_for("A hard question")
    terminal.press("g")
    write(terminal, "r", "Answer heron", "Half a thought")
    terminal.press("Escape")
    terminal.wait_for("✎ drafted")
    console_process = processes.find(terminal.pid)
    terminal.press("q")
    wait_for(lambda: not console_process.alive, "the console to end")
    room.kill()
    room.start(store=":memory:")
    open_room(console, session="again").wait_for(
        "Not delivered: the hub no longer knows it", "Half a thought"
    )


def test_several_peers_are_prompted_at_once_and_a_reply_arrives_in_place(room, console):
    for name in ("otter", "stoat", "wren"):
        room.enter(name)
    terminal = open_room(console)
    terminal.press("Space", "Space", "Space")
    write(terminal, "r", "Prompt otter, stoat, wren", "Status?")
    room.hub.unregister("s-stoat")
    terminal.press("C-s")
    terminal.wait_for("Sent to otter, wren, but not to stoat", "Awaiting wren")
    assert [prompt.text for prompt in room.prompts("otter")] == ["Status?"]
    room.enter("stoat")
    with room.hub.events("miadi", "s-wren") as events:
        msg_id = next(event.msg_id for event in events if hasattr(event, "text"))
    room.hub.respond(msg_id, "s-wren", "All green")
    terminal.wait_for("wren answered", "All green", "3 peers")
    terminal.press("Escape")
    terminal.wait_for("selected", gone=True)
    terminal.press("g", "j", "r")
    terminal.wait_for("Prompt stoat", "│ Status?")


def test_a_claimed_prompt_is_taken_over_only_after_a_question(room, console):
    room.join()
    msg_id = room.ask("claude")
    room.mpn("inbox", "--wait")
    terminal = open_room(console)
    terminal.wait_for("◐ claimed", "waiting inbox")
    write(terminal, "r", "Take this prompt over?", "y")
    terminal.wait_for("Answer heron, as claude")
    terminal.type("Mine")
    terminal.press("C-s")
    assert room.reply_to(msg_id).response == "Mine"


def test_a_local_peer_shows_its_pane_and_whether_it_listens_and_enter_jumps_there(room, sandbox, console):
    terminal = open_room(console)
    agent = StandIn(sandbox, session="console")
    own = {"CLAUDE_PID": str(agent.pid)}
    room.join(env=own)
    terminal.wait_for("no inbox is waiting", "pane       console:")
    room.background("inbox", "--wait", env=own)
    terminal.wait_for("◆ listening")
    sandbox.tmux("select-window", "-t", terminal.pane)
    terminal.press("Enter")
    wait_for(
        lambda: sandbox.tmux("display-message", "-p", "-t", "console:", "#{pane_id}") == agent.pane,
        "the jump",
    )


def test_with_the_hub_down_rows_stay_and_an_answer_waits_as_a_draft(room, console):
    terminal = open_room(console)
    msg_id = room.ask("sample", "Still here")
    terminal.wait_for("Still here")
    room.kill()
    terminal.wait_for("hub offline", "stale · ", "unreachable", "Still here", "heron")
    terminal.press("g")
    write(terminal, "r", "Answer heron", "Patience")
    terminal.press("C-s")
    terminal.wait_for("Your draft is kept")
    room.start()
    terminal.wait_for("hub online")
    terminal.press("r")
    terminal.wait_for("Answer heron")
    terminal.press("C-s")
    assert room.reply_to(msg_id).response == "Patience"
