import os
import random
import sqlite3
import stat
import threading
from contextlib import closing, suppress
from http.client import HTTPException

import pytest

from miadi_tui.backends.hub.store_opening import open_storage
from miadi_tui.demo import sample_hub
from miadi_tui.demo.sandbox import wait_for
from tests.support.hub import full_disk, restart, store_file, stored_bytes


def log(sandbox):
    return sample_hub.log_path(sandbox).read_text()


def test_sigkill_in_mid_write_loses_nothing_acknowledged_and_leaves_no_stray_file(sandbox, start, caller):
    prompts, answers, dice = {}, {}, random.Random(7)

    def write_until_killed(text):
        with suppress(OSError, HTTPException, ValueError):
            while True:
                prompts[msg_id := caller.sent(text)] = text
                if len(prompts) % 2 and caller.respond(msg_id, text)[0] == 200:
                    answers[msg_id] = text

    for _ in range(5):
        hub = start(max_inbox=100_000)
        enough = len(prompts) + 20
        texts = ["é" * dice.randrange(1, 9000) for _ in range(4)]
        writers = [threading.Thread(target=write_until_killed, args=[text]) for text in texts]
        for writer in writers:
            writer.start()
        wait_for(lambda enough=enough: len(prompts) > enough)
        hub.kill()
        hub.wait()
        for writer in writers:
            writer.join()
    start()
    pending = {frame["id"]: frame["data"]["prompt"] for frame in caller.backlog("otter")}
    answered = {frame["id"]: frame["data"]["response"] for frame in caller.backlog("heron")}
    assert answers.items() <= answered.items()
    assert prompts.items() <= (pending | answered).items()
    assert "damaged" not in log(sandbox)
    endings = {path.name.removeprefix(store_file().name) for path in store_file().parent.iterdir()}
    assert endings == {"", "-wal", "-shm", ".lock", ".owner"}


def test_a_write_returns_only_once_sqlite_has_flushed_it(sandbox):
    for _ in ("created", "reopened"):
        with open_storage(str(sandbox.home / "store"), pytest.fail) as storage:
            storage.keep_name("s", "room", "otter")
            assert storage._db.execute("PRAGMA synchronous").fetchone() == (2,)  # FULL
            assert not storage._db.in_transaction


def test_a_send_refused_by_a_full_disk_reaches_nobody_and_can_be_retried(sandbox, start, caller):
    hub = start()
    events = caller.listen("otter")
    with full_disk(hub):
        assert caller.send("refused", idempotency_key="k") == (500, {"error": "internal server error"})
    assert f"{store_file()} cannot be written" in log(sandbox)
    retried = caller.sent("retried", idempotency_key="k")
    assert events.until("prompt")["msg_id"] == retried
    restart(sandbox, hub)
    assert caller.health()["messages"] == 1


def test_an_answer_refused_by_a_full_disk_leaves_the_prompt_open(start, caller):
    hub = start()
    msg_id, events = caller.sent(), caller.listen("heron")
    with full_disk(hub):
        assert caller.respond(msg_id, "refused")[0] == 500
        assert caller.read(msg_id)["status"] == "queued"
    assert caller.respond(msg_id, "retried") == (200, {"ok": True, "status": "complete"})
    assert events.until("response")["response"] == "retried"


def test_a_disk_that_fills_in_mid_write_keeps_exactly_what_was_acknowledged(sandbox, start, caller):
    hub = start()
    with full_disk(hub, room=300_000):
        replies = [caller.send("x" * 20_000) for _ in range(30)]
        hub.kill()
        hub.wait()
    assert {status for status, _ in replies} == {202, 500}
    start()
    kept = [frame["id"] for frame in caller.backlog("otter")]
    assert kept == [receipt["msg_id"] for status, receipt in replies if status == 202]


def test_on_a_full_disk_peers_still_join_and_read_their_prompts(start, caller):
    hub = start()
    msg_id = caller.sent()
    with full_disk(hub, room=0):
        caller.join("wren")
        assert [frame["id"] for frame in caller.backlog("otter")] == [msg_id]


def test_expiry_resumes_once_the_disk_has_room(sandbox, start, caller, clock):
    hub = start(command=clock.command, sweep_seconds=0.02)
    msg_id, events = caller.sent(), caller.listen("heron")
    with full_disk(hub):
        clock.advance(1800)
        wait_for(lambda: "housekeeping failed" in log(sandbox))
    assert events.until("response")["msg_id"] == msg_id
    assert log(sandbox).count("housekeeping failed") == 1


def test_a_second_hub_on_one_store_is_refused_even_through_a_link(sandbox, start, caller):
    start()
    (sandbox.home / "link").symlink_to(store_file().parent)
    elsewhere = {
        "MIADI_PI_NETWORK_PORT": str(sandbox.port()),
        "MIADI_PI_NETWORK_STORE": "link/hub-state.json",
    }
    second = sandbox.run("miadi-console", "hub", env=elsewhere, check=False)
    assert second.returncode == 1
    assert f"another hub is running on {store_file()}" in second.stderr
    assert caller.send()[0] == 202


def test_a_truncated_store_is_kept_and_what_can_be_read_is_recovered(sandbox, start, caller):
    hub = start()
    sent = [caller.sent(f"{number} " + "x" * 1000) for number in range(100)]
    hub.terminate()
    hub.wait()
    os.truncate(store_file(), store_file().stat().st_size * 3 // 4)
    remains = store_file().read_bytes()
    start()
    recovered = [frame["id"] for frame in caller.backlog("otter")]
    assert len(recovered) > 50
    assert recovered == sent[: len(recovered)]
    (kept,) = store_file().parent.glob("*.damaged-*")
    assert kept.read_bytes() == remains
    assert f"kept as {kept}" in log(sandbox)
    assert f"recovered {len(recovered)} messages" in log(sandbox)


def test_a_store_that_is_no_database_is_kept_and_the_hub_starts(start, caller):
    store_file().parent.mkdir(parents=True)
    store_file().write_text("not a database, but somebody's text")
    start()
    assert caller.send()[0] == 202
    (kept,) = store_file().parent.glob("*.damaged-*")
    assert kept.read_text() == "not a database, but somebody's text"


def test_a_store_from_a_newer_release_is_left_alone(sandbox, start):
    hub = start()
    hub.terminate()
    hub.wait()
    with closing(sqlite3.connect(store_file())) as newer:
        newer.execute("PRAGMA user_version = 2")
    before = stored_bytes()
    refused = sandbox.run("miadi-console", "hub", check=False)
    assert "format version 2" in refused.stderr
    assert stored_bytes() == before


def test_the_store_is_private_and_the_kits_file_is_never_written(sandbox, start, caller):
    start()
    kits = sandbox.home / ".miadi/pi-network/hub-state.json"
    caller.sent()
    assert not kits.exists()
    assert store_file() == kits.with_name("hub-state.json.sqlite3")
    assert stat.S_IMODE(kits.parent.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in kits.parent.iterdir()} == {0o600}


@pytest.mark.parametrize("words", [1, 3000])
def test_an_answered_prompt_leaves_the_disk_and_its_answer_follows_at_the_purge(start, caller, clock, words):
    start(command=clock.command, sweep_seconds=0.02)
    caller.sent("still open")
    msg_id = caller.sent("private question " * words)
    assert b"private question" in stored_bytes()
    caller.respond(msg_id, "private answer " * words)
    wait_for(lambda: b"private question" not in stored_bytes())
    assert b"still open" in stored_bytes()
    clock.advance(3600)
    wait_for(lambda: b"private answer" not in stored_bytes())
