"""`mpn status`, `join`, `peers` and `leave`, the identity files and the keepalive."""

import json
import re
import stat

from miadi_tui.backends.network import identity
from miadi_tui.backends.platform import processes
from miadi_tui.demo.sandbox import wait_for
from tests.support.network import Room, identity_file


def test_status_before_and_after_joining(room):
    url = room.sandbox.env["MIADI_PI_NETWORK_URL"]
    assert room.mpn("status").stdout.splitlines() == [
        f"hub       {url} ok (protocol v1, 0 agents, 0 messages)",
        "token     set",
        'peer      not joined (name would be "claude", project "miadi")',
    ]
    assert room.mpn("peers").stdout == 'no peers online in project "miadi"\n'
    room.enter("otter")
    joined = room.mpn_json("join", "--name", "planner")
    assert room.mpn("status", "--name", "planner").stdout.splitlines()[2:] == [
        f"peer      planner @ miadi (session {joined['session_id']})",
        f"keepalive pid {joined['keepalive_pid']} alive",
        "presence  online",
        "peers     1: otter",
    ]


def test_exit_codes_for_no_token_a_wrong_one_no_identity_and_no_hub(room):
    missing, wrong = {"MIADI_PI_NETWORK_TOKEN": None}, {"MIADI_PI_NETWORK_TOKEN": "not-this-one"}
    assert "not joined" in room.mpn("send", "otter", "Hi", code=4).stderr
    room.join()
    assert "MISSING" in room.mpn("status", env=missing).stdout
    assert "REFUSED" in room.mpn("status", env=wrong).stdout
    assert "TOKEN is not set" in room.mpn("peers", env=missing, code=2).stderr
    for command, code in (["send", "otter", "Hi"], 2), (["inbox", "--wait"], 1):
        refused = room.mpn(*command, env=wrong, code=code).stderr
        assert refused.startswith("mpn: the hub at ")
        assert "refused the token" in refused
        assert "not-this-one" not in refused
    assert "secret" not in room.mpn("peers", env={"MIADI_PI_NETWORK_TOKEN": "secret\nword"}, code=2).stderr
    assert "not a hub's address" in room.mpn("peers", env={"MIADI_PI_NETWORK_URL": "hub:1"}, code=1).stderr
    room.kill()
    assert "UNREACHABLE (Connection refused)" in room.mpn("status", code=3).stdout


def test_the_identity_file_is_the_kits_and_private(room):
    joined = room.mpn_json("join", "--name", "Élan du Lac", "--purpose", "Reviews")
    path = identity_file("lan-du-lac")
    content = json.loads(path.read_text())
    assert re.fullmatch(r"\d{4}-.*\.\d{3}Z", content.pop("joined_at"))
    assert content == {
        "url": room.sandbox.env["MIADI_PI_NETWORK_URL"],
        "project": "miadi",
        "session_id": joined["session_id"],
        "name": "Élan du Lac",
        "purpose": "Reviews",
        "heartbeat_interval_ms": 10_000,
        "keepalive_pid": joined["keepalive_pid"],
        "keepalive_watch_pid": room.agent.pid,
    }
    card = room.cards()["Élan du Lac"]
    assert (card.provider, card.cwd) == ("anthropic", "")
    room.mpn("inbox", "--name", "Élan du Lac")
    token = room.sandbox.env["MIADI_PI_NETWORK_TOKEN"].encode()
    for file in filter(lambda path: path.is_file(), room.sandbox.home.glob(".[ml]*/**/*")):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600, file
        assert token not in file.read_bytes()


def test_leave_then_join_finds_the_prompts_that_were_pending(room):
    session = room.join()["session_id"]
    msg_id = room.ask("claude")
    room.mpn("inbox", "--wait")
    assert room.mpn("leave").stdout == "left the network (claude)\n"
    assert not identity_file("claude").exists()
    assert "claude" not in room.cards()
    assert room.join()["session_id"] == session
    assert msg_id in room.mpn("inbox", "--wait", "60").stdout


def test_a_renamed_peer_answers_to_the_name_it_asked_for_and_keeps_the_one_it_got(room):
    room.enter("planner")
    assert "note      " in room.mpn("join", "--name", "planner", "--no-keepalive").stdout
    assert room.join("planner")["name"] == "planner-2"
    assert room.mpn_json("status", "--name", "planner")["presence"] == "online"
    assert list(room.cards()) == ["planner", "planner-2"]
    room.kill()
    room.start(store=":memory:")  # like the kit's hub, it now holds no name for anyone
    room.mpn("peers", "--name", "planner")
    assert list(room.cards()) == ["planner-2"]


def test_names_with_one_slug_get_a_file_each(room):
    first, second = room.join("otter"), room.join("Otter")
    assert first["state"] != second["state"]
    room.mpn("leave", "--name", "Otter")
    assert list(room.cards()) == ["otter"]


def test_two_claude_sessions_with_one_name_get_an_identity_each(room):
    other = {"CLAUDE_PID": str(room.new_agent().pid)}
    room.join()
    assert room.mpn_json("status", env=other)["session_id"] is None
    assert room.join(env=other)["name"] == "claude-2"
    room.ask("claude-2", "For the second")
    assert room.mpn_json("inbox") == []
    assert "For the second" in room.mpn("inbox", env=other).stdout
    room.mpn("leave", env=other)
    assert list(room.cards()) == ["claude", "heron"]


def test_joining_another_room_leaves_the_first(room):
    session = room.join()["session_id"]
    assert room.join(env={"MIADI_PI_NETWORK_PROJECT": "annex"})["session_id"] == session
    assert not room.cards()


def test_the_keepalive_returns_after_a_restart_and_ends_with_its_agent(quick_room):
    room = quick_room
    replaced = processes.find(room.mpn_json("join")["keepalive_pid"])
    keeper = processes.find(room.mpn_json("join")["keepalive_pid"])
    assert not replaced.alive
    room.restart()
    assert wait_for(room.cards, "the keepalive to register again")["claude"].capabilities
    room.agent.kill()
    wait_for(lambda: not keeper.alive, "the keepalive to end")
    assert not room.cards()


def test_the_keepalive_finds_claude_among_its_ancestors(room):
    room.sandbox.program("claude", "sh -c 'mpn join --json'; exec sleep 600")
    agent = room.sandbox.start("claude", env={"CLAUDE_PID": None})
    assert json.loads(agent.stdout.readline())["keepalive_watch_pid"] == agent.pid


def test_the_keepalive_ends_with_leave_or_at_its_lifetime(room):
    keeper = processes.find(room.mpn_json("join")["keepalive_pid"])
    assert room.mpn("leave").stdout == f"left the network (claude), keepalive pid {keeper.pid} stopped\n"
    assert not keeper.alive
    room.mpn("join", env={"MIADI_PI_NETWORK_KEEPALIVE_MAX_MIN": "0.001"})
    wait_for(lambda: not room.cards(), "the keepalive to unregister")


def test_a_stored_pid_that_is_no_longer_our_keeper_is_never_signalled(room):
    bystander = room.new_agent()
    for verb in ("join", "leave"):
        session = room.join()["session_id"]
        content = json.loads(identity_file("claude").read_text()) | {"keepalive_pid": bystander.pid}
        identity_file("claude").write_text(json.dumps(content))
        earlier = processes.Process(bystander.pid, "1")
        identity.remember(session, identity.memories()[session]._replace(keeper=earlier))
        assert f"pid {bystander.pid} dead" in room.mpn("status").stdout
        assert "stopped" not in room.mpn(verb).stdout
    assert bystander.poll() is None


def test_an_identity_that_the_kit_wrote_is_used_and_survives_leave(room):
    (path := identity_file("miette")).parent.mkdir(parents=True)
    kit = {
        "url": "",
        "project": "miadi",
        "session_id": "s-kit",
        "name": "miette",
        "keepalive_watch_pid": None,
    }
    path.write_text("\ufeff" + json.dumps(kit, indent=2).replace("\n", "\r\n"), encoding="utf-8")
    assert "the name is empty" in room.mpn("join", "--name", " ", code=1).stderr
    room.mpn("peers", "--name", "miette")
    assert room.cards()["miette"].session_id == "s-kit"
    room.mpn("leave", "--name", "miette")
    assert room.join("miette")["session_id"] == "s-kit"


def test_a_damaged_identity_is_reported_and_kept(room):
    room.join()
    identity_file("claude").write_text('{"project": "mia')
    assert f"{identity_file('claude')} is damaged" in room.mpn("join", code=1).stderr
    assert identity_file("claude").read_text() == '{"project": "mia'
    assert room.join("other")["name"] == "other"


def test_leave_works_with_the_hub_down(sandbox):
    room = Room(sandbox)
    room.join()
    room.kill()
    assert "unreachable" in room.mpn("leave").stderr
    assert not identity_file("claude").exists()
