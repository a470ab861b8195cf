"""RoomSource against a real hub, alone as `status` uses it and live as the console does."""

import json
import socket
import sys
from pathlib import Path

import pytest

from miadi_tui.backends.network import client, room_presence
from miadi_tui.backends.network.identity import memory_file
from miadi_tui.backends.network.message_log import MessageLog
from miadi_tui.backends.network.source import RoomSource
from miadi_tui.backends.platform import feed, places
from miadi_tui.backends.platform.source import NotInUse
from miadi_tui.demo import room as demo_room
from miadi_tui.demo import world
from miadi_tui.demo.sandbox import wait_for
from tests.support.network import PROJECT, Room, finish, identity_file


class Live:
    def __init__(self, sandbox):
        self.published = 0
        self.feed = feed.Feed(RoomSource(), self._publish)
        sandbox.cleanup.callback(self.feed.close)
        self.feed.start()
        self.until(lambda room: not room.outage)

    def _publish(self):
        self.published += 1

    def until(self, condition):
        def met():
            room = self.feed.reading.snapshot
            return room if room and condition(room) else None

        return wait_for(met, "the room to change")


def texts(prompts):
    return [getattr(each, "item", each).text for each in prompts]


def test_without_a_token_the_room_is_not_in_use_and_nothing_is_written(sandbox):
    with pytest.raises(NotInUse, match="MIADI_PI_NETWORK_TOKEN"):
        RoomSource().read()
    assert RoomSource().recall() is None
    assert not (sandbox.home / ".local").exists()


def test_importing_the_source_loads_nothing_slow(sandbox):
    code = "import sys, miadi_tui.backends.network.source; print(*sys.modules)"
    assert not {"httpx", "sqlite3", "psutil"} & set(sandbox.run(sys.executable, "-c", code).stdout.split())


def test_one_read_finds_the_prompts_to_the_person_and_to_local_peers_and_consumes_none(room, config):
    config('[network]\nperson = "Noor"')
    assert RoomSource().read().person == "Noor"
    room.join("builder")
    room.enter("otter")
    for target in ("Noor", "builder", "otter"):
        room.ask(target, f"For {target}")
    room.restart()  # the person's identity finds its backlog again
    room.mpn("peers", "--name", "builder")
    needs = RoomSource().read().needs
    assert texts(needs) == ["For Noor", "For builder"]
    assert all(need.blocks and need.expires == pytest.approx(need.since + 1800) for need in needs)
    assert "For builder" in room.mpn("inbox", "--wait", "--name", "builder").stdout


def test_what_the_person_asks_a_local_peer_awaits_that_peer_and_not_him(room):
    room.join()
    source = RoomSource()
    source.read()
    source.person.ask("claude", "How far along?")
    now = source.read()
    assert not now.needs
    assert [(thread.names, thread.status) for thread in now.threads] == [("claude", "delivered")]


def test_one_read_drops_a_prompt_that_another_client_has_answered(room):
    session = room.join()["session_id"]
    msg_id = room.ask("claude")
    assert RoomSource().read().needs
    room.hub.respond(msg_id, session, "Answered elsewhere")
    later = RoomSource().read()
    assert not later.prompts
    assert [thread.last_words for thread in later.threads] == ["Answered elsewhere"]


def test_a_launch_recalls_the_journal_without_httpx_and_counts_nothing_until_the_hub_is_asked(room, sandbox):
    assert RoomSource().recall() is None
    RoomSource().read()
    msg_id = room.ask("sample", "Kept")
    person = RoomSource().read().prompts[0].message.target_session
    room.hub.respond(msg_id, person, "Answered elsewhere")
    source = RoomSource()
    recalled = source.recall()
    assert (texts(recalled.prompts), recalled.needs, recalled.recalled) == (["Kept"], [], True)
    code = "import sys; from miadi_tui.backends.network.source import RoomSource as R; "
    code += "print(bool(R().recall()), 'httpx' in sys.modules)"
    assert sandbox.run(sys.executable, "-c", code).stdout == "True False\n"
    assert not source.read().prompts and not source.read().recalled


def test_a_dead_or_mute_hub_and_a_wrong_token_are_named_and_the_journal_still_shows(
    room, sandbox, monkeypatch
):
    RoomSource().read()
    room.ask("sample", "Kept")
    RoomSource().read()
    sandbox.env["MIADI_PI_NETWORK_TOKEN"] = "another"
    refused = RoomSource().read()
    assert (refused.outage, texts(refused.needs)) == ("wrong token", ["Kept"])
    assert "refused the token" in refused.problems[0]
    room.kill()
    assert "Connection refused" in RoomSource().read().problems[0]
    with socket.create_server(("127.0.0.1", 0)) as mute:
        monkeypatch.setattr("miadi_tui.backends.network.person.REQUEST_SECONDS", 0.1)
        sandbox.env["MIADI_PI_NETWORK_URL"] = f"http://127.0.0.1:{mute.getsockname()[1]}"
        assert "no answer in time" in RoomSource().read().problems[0]


def test_a_heartbeat_that_changes_nothing_publishes_nothing(room, sandbox):
    room.enter("otter")
    live = Live(sandbox)
    before = live.published
    for _ in range(50):
        room.hub.heartbeat(PROJECT, "s-otter")
    live.feed.refresh()
    room.hub.heartbeat(PROJECT, "s-otter", 42)
    live.until(lambda now: now.members[0].card.context_used_pct == 42)
    assert live.published == before + 1


def test_prompts_arrive_through_the_heartbeats_of_a_crowd_on_a_hub_that_sends_them_all(
    room, sandbox, monkeypatch
):
    monkeypatch.setattr(client, "FEWER_HEARTBEATS", "nothing")
    monkeypatch.setattr(room_presence, "REST_SECONDS", 0.1)
    room.join()
    crowd = [room.enter(f"peer-{number}") for number in range(room_presence.CROWD)]
    live = Live(sandbox)
    for target in ("sample", "claude"):
        for card in crowd * 3:
            room.hub.heartbeat(PROJECT, card.session_id)
        room.ask(target, f"For {target}")
    room.hub.heartbeat(PROJECT, crowd[0].session_id, 42)
    live.until(lambda now: texts(now.needs) == ["For sample", "For claude"])
    live.until(lambda now: 42 in [member.card.context_used_pct for member in now.members])


def test_a_renamed_person_keeps_his_name_on_a_hub_that_forgets_names(room):
    room.enter("sample")
    source = RoomSource()
    assert source.read().person == "sample-2"
    room.kill()
    room.start(store=":memory:")
    source.person.peer.beat()
    assert room.enter("sample").name == "sample"


def test_an_identity_that_is_rewritten_in_place_is_read_again(room):
    room.join()
    memory_file().write({})  # as if the kit had joined it
    source, path = RoomSource(), identity_file("claude")
    assert source.read().members[0].agent_pid is None
    path.write_text(json.dumps(json.loads(path.read_text()) | {"keepalive_watch_pid": room.agent.pid}))
    assert source.read().members[0].agent_pid == room.agent.pid


def test_two_consoles_ride_out_a_restart_with_nothing_lost_or_doubled(room, sandbox):
    first, second = Live(sandbox), Live(sandbox)
    room.ask("sample", "Before")
    first.until(lambda now: now.prompts)
    room.kill()
    assert texts(first.until(lambda now: now.outage).needs) == ["Before"]
    room.start()
    wait_for(lambda: "sample" in room.cards(), "the person to return")
    room.ask("sample", "After")
    for live in (first, second):
        live.until(lambda now: texts(now.needs) == ["Before", "After"] and not now.problems)
    assert list(room.cards()) == ["heron", "sample"]
    first.feed.source.person.answer(first.feed.reading.snapshot.prompts[0], "Done")
    second.until(lambda now: texts(now.needs) == ["After"])


def test_a_claimed_prompt_needs_nobody_until_its_holder_dies(room, sandbox, monkeypatch):
    monkeypatch.setattr("miadi_tui.backends.network.source.BUSY_SECONDS", 0.1)
    room.join()
    live = Live(sandbox)
    assert not live.until(lambda now: now.members).members[0].listener
    waiting = room.background("inbox", "--wait")
    member = live.until(lambda now: now.members[0].listener).members[0]
    assert (member.listener.kind, member.agent_pid) == ("inbox", room.agent.pid)
    room.ask("claude")
    finish(waiting)
    claimed = live.until(lambda now: now.prompts and now.prompts[0].holder and not now.members[0].listener)
    assert not claimed.needs
    room.agent.kill()
    live.until(lambda now: now.needs)


def test_while_the_person_holds_a_prompt_no_agent_takes_it(room):
    room.join()
    room.ask("claude")
    source = RoomSource()
    with source.person.claiming(source.read().prompts[0]):
        room.mpn("inbox", "--wait", "0.2", code=3)
    room.mpn("inbox", "--wait")


def test_watching_does_not_keep_a_dead_local_peer_in_the_room(sandbox):
    room = Room(sandbox, heartbeat_seconds=0.2, stale_seconds=1, forget_seconds=1.5, sweep_seconds=0.1)
    Live(sandbox)
    room.join()
    wait_for(lambda: "claude" not in room.cards(), "the hub to forget it")


def test_exchanges_gather_into_threads_that_outlast_the_hub(room):
    room.enter("otter")
    source = RoomSource()
    source.read()
    for text, conversation in (("One", "plan"), ("Aside", ""), ("Two", "plan")):
        room.hub.respond(source.person.ask("otter", text, conversation).msg_id, "s-otter", f"{text}!")
    source.read()
    room.kill()
    room.start(store=":memory:")
    threads = RoomSource().read().threads
    assert [(thread.conversation, thread.words) for thread in threads] == [
        ("plan", "One One! Two Two!"),
        ("", "Aside Aside!"),
    ]


def test_damaged_files_are_named_and_kept(room):
    room.join()
    identity_file("claude").write_text("[")
    assert "claude.json is damaged" in RoomSource().read().problems[0]
    log = Path(MessageLog().path)
    for part in log.parent.glob("journal.sqlite3*"):
        part.unlink()
    log.write_text("not a database, but perhaps worth keeping")
    assert "journal.sqlite3 cannot be opened" in feed.read(RoomSource()).failure
    assert log.read_text() == "not a database, but perhaps worth keeping"


def test_the_sample_room_asks_and_answers(sandbox):
    demo_room.build(sandbox, world.SMALL)
    live = Live(sandbox)
    room = live.until(lambda now: len(now.needs) == 2)
    assert [member.card.name for member in room.members] == ["archivist", "builder", "planner"]
    msg_id = demo_room.ask_person(sandbox, "One more?")
    you = live.feed.source.person
    you.answer(live.until(lambda now: len(now.needs) == 3).prompts[-1], "Yes")
    assert demo_room.outcome(sandbox, msg_id).response == "Yes"
    you.ask("archivist", "Are you there?")
    live.until(lambda now: "Are you there? Done." in now.threads[0].words)


def test_a_damaged_draft_is_named_and_costs_no_prompt(room, config):
    config('[network]\nperson = "Noor"')
    RoomSource().read()
    first, _ = room.ask("Noor", "First"), room.ask("Noor", "Second")
    (source := RoomSource()).read()
    source.person.restore_draft(first, "Half an answer")
    (draft,) = Path(places.state("drafts")).glob("*.json")
    whole = draft.read_text()
    draft.write_text(whole[:20])
    seen = source.read()
    assert texts(seen.needs) == ["First", "Second"]
    assert [problem.partition(" (")[0] for problem in seen.problems] == [f"{draft} is damaged"]
    draft.write_text(whole)
    assert source.read().prompts[0].has_draft


@pytest.mark.parametrize(
    ("draft", "schema", "response", "error", "left"),
    [
        ("Yes\n", None, "Yes", "", []),
        ('{"ok":true}', {"type": "object"}, {"ok": True}, "", []),
        (" Not today", None, None, "Not today", []),
        ("Yes, if", None, "Yes", "", ["Yes, if"]),
    ],
)
def test_a_draft_that_was_delivered_is_never_listed_as_not_delivered(
    room, config, draft, schema, response, error, left
):
    config('[network]\nperson = "Noor"')
    RoomSource().read()
    msg_id = room.ask("Noor", response_schema=schema)
    (asked,) = (source := RoomSource()).read().prompts
    source.person.restore_draft(msg_id, draft)
    source.person.answer(asked, response, error)
    seen = source.read()  # before the draft is dropped, or after a kill at that moment
    assert (texts(seen.prompts), texts(seen.stranded)) == ([], left)
