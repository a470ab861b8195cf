import os
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from miadi_tui.backends.chronicle import listener_presence, replies
from miadi_tui.backends.phone import poster, running_service, voice
from miadi_tui.backends.platform import procfs
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo import chronicle, world
from tests.support.phone import EPISODE, Phone, StandIn, kit_service, voice_service

TAKE = "260920101500"


def stored(text="Here I am.", take=TAKE):
    replies.store(reply := replies.new(EPISODE, take, text))
    return reply.stored()


def test_the_kits_reply_is_stored_listed_and_ends_the_answering(phone):
    listener_presence.note_wake(EPISODE, [TAKE])
    ids = [
        phone.reply(f"Number {number}", take=TAKE if number else None).json()["id"] for number in range(12)
    ]
    assert [reply.id for reply in replies.read(EPISODE)] == ids
    listed = phone.http.get("/api/replies", params={"episode": EPISODE, "take": TAKE}).json()["replies"]
    assert [reply["id"] for reply in listed] == ids[:1:-1]
    assert set(listed[0]) == {"id", "episode", "take", "text", "seat", "at", "audio"}
    assert phone.thread()["listener"] == {"state": "answered", "takes": [TAKE]}


def test_related_links_reach_the_phone_and_only_web_addresses_open(sandbox, phone):
    given = [
        "a = b=https://example.invalid/?q=1",
        "Run=javascript:alert(1)",
        "Bank=https://bank@other.invalid",
    ]
    flags = [word for each in given for word in ("--related", each)]
    sandbox.run("mia-listen", *flags, "reply", input="[go](ftp://x) **now**", cwd=phone.captures.parent)
    (reply,) = phone.thread()["items"]
    links = [(each["label"], each["href"]) for each in reply["related"]]
    assert links == [("a = b", "https://example.invalid/?q=1"), ("Run", ""), ("Bank", "")]
    assert "href" not in str(reply["rich"]) and "strong" in str(reply["rich"])
    wrong = sandbox.run(
        "mia-listen", "reply", "--related", "x", input="a", cwd=phone.captures.parent, check=False
    )
    assert wrong.returncode == 2 and "LABEL=URL" in wrong.stderr


def test_fields_that_we_do_not_know_are_kept(phone):
    unknown = {"steps": [{"say": "Look"}], "mark": "m1", "kind": "chart", "related": "no list"}
    assert phone.reply("", **unknown).is_success
    assert replies.read(EPISODE)[0].stored().items() >= unknown.items()
    assert phone.http.get("/api/replies", params={"episode": EPISODE}).json()["replies"][0]["mark"] == "m1"
    assert [(item["kind"], item["related"]) for item in phone.thread()["items"]] == [("reply", [])]


@pytest.mark.parametrize("has_proc", {procfs.HAS_PROC, False})
def test_a_connections_account_is_known_only_while_it_is_open(monkeypatch, has_proc):
    monkeypatch.setattr(procfs, "HAS_PROC", has_proc)
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname()) as client:
            ends = client.getsockname(), server.getsockname()
            assert poster.account(*ends) == os.geteuid()
        assert poster.account(*ends) is None


def test_another_account_may_reply_only_where_it_can_write(monkeypatch):
    with TemporaryDirectory(dir="/tmp") as top:
        (episode := Path(top, "episode")).mkdir()
        for above, mode, member, allowed in (
            (0o755, 0o755, True, False),
            (0o755, 0o775, False, False),
            (0o755, 0o775, True, True),
            (0o755, 0o777, False, True),
            (0o700, 0o777, True, False),
        ):
            os.chmod(top, above), episode.chmod(mode)
            monkeypatch.setattr(
                poster, "_groups", lambda uid, member=member: [episode.stat().st_gid] * member
            )
            assert poster.may_write(54321, str(episode)) == allowed, (above, mode, member)
            assert poster.may_write(os.geteuid(), str(episode))


def test_bad_replies_are_refused(phone):
    for status, answer in (
        (400, phone.reply("  ")),
        (400, phone.reply(["text"])),
        (413, phone.reply("x" * 20_001)),
        (413, phone.reply("x" * 300_000)),
        (400, phone.reply(take="12")),
        (400, phone.reply(id="../outside")),
        (400, phone.reply(episode="../outside")),
        (404, phone.reply(episode="2026-01-01-episode-1-absent")),
        (400, phone.stranger.post("/api/replies", content=b"[" * 100_000)),
    ):
        assert (answer.status_code, answer.json()["success"]) == (status, False)
    assert replies.read(EPISODE) == []
    assert phone.reply("🌸" * 20_000).is_success


def test_a_stored_reply_is_shown_once_when_the_service_is_back(unstarted):
    reply = stored()
    with pytest.raises(Problem, match="not running") as down:
        running_service.deliver(reply)
    assert "when the service is back" in down.value.fix
    assert [item["id"] for item in unstarted.start().thread()["items"]] == [reply["id"]]
    running_service.deliver(reply)
    running_service.deliver(stored(take="named by hand"))
    assert len(replies.read(EPISODE)) == 2


def test_the_kits_service_is_not_made_to_store_a_reply_twice(sandbox, unstarted):
    kit = kit_service(sandbox, unstarted.kit_state / "replies")
    running_service.deliver(stored())
    assert len(replies.read(EPISODE)) == 1 and [call.method for call in kit.calls] == ["GET"]


def test_a_kit_service_with_another_folder_is_sent_the_reply(sandbox):
    kit = kit_service(sandbox, sandbox.home / "elsewhere")
    running_service.deliver(stored("Over there."))
    assert kit.calls[-1].json["text"] == "Over there."


def test_delivery_gives_up_on_a_silent_service(sandbox, monkeypatch):
    monkeypatch.setattr(running_service, "REPLY_SECONDS", 0.1)
    port = int(sandbox.env["MIADI_PHONE_CAPTURE_PORT"])
    with socket.create_server(("127.0.0.1", port)), pytest.raises(Problem, match="no answer"):
        running_service.deliver(stored())


def test_the_thread_holds_the_latest_takes_from_either_clone_and_marks_nothing(sandbox):
    chronicle.build(sandbox, world.Size(2, 0, 0, 0, 0))
    for number in range(45):
        chronicle.local_take(sandbox, f"Old {number}", when=1_700_000_000 + number)
    chronicle.push_take(sandbox, "From the other clone.")
    sandbox.git(chronicle.root(sandbox), "fetch")
    phone = Phone(sandbox).start()
    phone.reply("Last word.")
    said = [item["text"] for item in phone.thread()["items"]]
    assert said == [*(f"Old {number}" for number in range(7, 45)), "From the other clone.", "Last word."]
    assert not list(sandbox.home.glob(f".local/state/miadi-mia-companion/{EPISODE}.json"))
    (chronicle.root(sandbox) / "2026-01-01-episode-999-no-manifest").mkdir()
    listed = phone.http.get("/api/episodes").json()["episodes"]
    assert [(each["path"], each["number"]) for each in listed] == [
        (world.episode_name(1), 350),
        (EPISODE, 349),
    ]


def test_a_reply_is_voiced_once_in_parts_and_served_in_ranges(sandbox, unstarted):
    speaker = voice_service(sandbox)
    text = "🧠: **Yes**, see [the map](https://example.invalid).\n" + " ".join(
        f"Point {n}." for n in range(150)
    )
    reply = unstarted.start().reply(text).json()["id"]
    with ThreadPoolExecutor(3) as pool:
        (audio,) = set(
            pool.map(lambda _: unstarted.http.post(f"/api/replies/{reply}/voice").json()["audio"], range(3))
        )
    parts = voice.spoken_parts(text)
    published = [call for call in speaker.calls if call.method == "POST"]
    assert len(published) == len(parts) == 2 and parts[0].startswith("Yes, see the map. Point 0.")
    assert published[0].path == "/api/voice/publish" and published[0].json["origin"]["session"] == "lab"
    assert {call.headers["authorization"] for call in speaker.calls} == {"Bearer invented-voice-token"}
    assert unstarted.http.get(audio).text == "".join(parts)
    assert unstarted.http.get(audio, headers={"Range": "bytes=0-2"}).text == "Yes"
    assert unstarted.thread()["items"][0]["audio"] == audio


def test_the_voice_token_goes_to_the_voice_service_only(sandbox, unstarted):
    storage = StandIn(sandbox, lambda call: (200, b"sound"))
    voice_service(sandbox).answer = lambda call: (200, {"audio_url": f"{storage.url}/a.mp3"})
    voice.render(replies.new(EPISODE, None, "Hello."))
    assert "authorization" not in storage.calls[0].headers


def test_without_a_voice_the_service_says_so(phone):
    answer = phone.http.post(f"/api/replies/{phone.reply().json()['id']}/voice")
    assert answer.status_code == 503 and "not configured" in answer.json()["error"]
    assert "not configured" in phone.thread()["unvoiced"]
    assert phone.http.post("/api/replies/no-such-reply/voice").status_code == 404


@pytest.mark.parametrize("answer", [(400, {"error": "origin refused"}), (200, {}), (200, b"<html>")])
def test_a_refused_voice_is_a_bad_gateway_and_caches_nothing(sandbox, unstarted, answer):
    voice_service(sandbox).answer = lambda call: answer
    with pytest.raises(Problem) as refusal:
        voice.render(replies.new(EPISODE, None, "Hello."))
    assert refusal.value.status == 502 and not (unstarted.kit_state / "replies/audio").exists()


@pytest.mark.parametrize("name", ["it's a draft", os.fsdecode(b"caf\xe9")], ids=ascii)
def test_a_reply_is_accepted_in_an_episode_of_any_name_and_says_if_the_page_cannot_list_it(
    sandbox, phone, name
):
    episode = phone.captures.parent.rename(phone.captures.parent.with_name(name))
    said = sandbox.run("mia-listen", "reply", input="Kept.", cwd=episode).stdout
    listed = [each["path"] for each in phone.http.get("/api/episodes").json()["episodes"]]
    assert ("is on the phone page" in said) == (name in listed) == name.isascii()
    assert (phone.kit_state / f"replies/{name}.jsonl").read_text().count("Kept.") == 1
    for bad in ("..", "../chronicle/it's a draft", "a\0"):
        assert phone.reply(episode=bad).status_code == 400


@pytest.mark.parametrize("name", ["2026-09-21-episode-12-Été_au_jardin", "episode-349-again", "Garden"])
def test_pairing_opens_the_very_episode_and_it_takes_a_recording(sandbox, phone, name):
    episode = phone.captures.parent.with_name(name)
    episode.mkdir()
    (episode / "episode.yaml").touch()
    link = sandbox.run("miadi-console", "phone", "pair", "--episode", name).stdout
    wanted = link.partition("?episode=")[2].partition("#")[0]
    listed = phone.http.get("/api/episodes").json()["episodes"]
    assert [each["path"] for each in listed if wanted in (each["path"], str(each["number"]))] == [name]
    assert phone.until(phone.record(episode=name), "unheard", name)["text"]
