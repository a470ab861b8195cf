import json
import os
import socket
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from io import BytesIO

import psutil
import pytest

from miadi_tui.backends.chronicle import transcriptions
from miadi_tui.backends.phone import transcription_worker, uploads
from miadi_tui.backends.phone.address import RefusedRequest
from miadi_tui.backends.platform import files
from miadi_tui.demo.sandbox import wait_for
from tests.support.phone import AUDIO, EPISODE, WORDS, hears, held


def audio_of(phone, take):
    return (phone.captures / take / f"{take}.m4a").read_bytes()


def test_a_take_becomes_a_bundle_with_true_receipts(phone):
    take = phone.record(headers={"Tailscale-User-Login": "sample@example.invalid"})
    assert phone.until(take, "unheard")["text"] == WORDS
    folder = phone.captures / take
    record = json.loads((folder / "capture.json").read_text())
    text = (folder / f"transcription_{take}_EN.txt").read_bytes()
    assert record["episode"] == {"path": EPISODE, "number": 349}
    assert record["storedAt"] and record["source"]["recorded_by"] == "sample@example.invalid"
    assert [(each["bytes"], each["sha256"]) for each in record["transcription"]["outputs"]] == [
        (len(text), sha256(text).hexdigest())
    ]
    assert audio_of(phone, take) == AUDIO == phone.transcriber.calls[0].form["file"]
    assert (folder / "capture.json").stat().st_mtime == max(each.stat().st_mtime for each in folder.iterdir())
    private = [*phone.state.rglob("*"), *phone.kit_state.rglob("*")]
    assert [path for path in private if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    ranged = phone.http.get(f"/api/captures/audio/{take}.m4a", headers={"Range": "bytes=2-5"})
    assert (ranged.status_code, ranged.content, ranged.headers["content-type"]) == (
        206,
        AUDIO[2:6],
        "audio/mp4",
    )
    assert phone.http.head(f"/api/captures/audio/{take}.m4a").headers["content-length"] == str(len(AUDIO))


def test_an_upload_is_answered_before_a_slow_transcription_and_survives_a_kill(sandbox, phone):
    phone.transcriber.answer, _ = held(sandbox, hears("never"))
    answer = phone.send(rec="recording-1").json()
    take = answer["take"]
    assert (answer["bytes"], answer["english"], answer["bundle"]) == (
        len(AUDIO),
        None,
        str(phone.captures / take),
    )
    wait_for(lambda: phone.transcriber.calls)
    phone.kill()
    assert os.listdir(phone.captures / take) == [f"{take}.m4a"]
    phone.transcriber.answer = hears(WORDS)
    phone.start().until(take, "unheard")
    again = phone.send(rec="recording-1").json()
    assert (again["take"], again["english"], phone.takes()) == (take, WORDS, [take])


def test_an_upload_is_answered_with_its_text_or_its_failure_if_either_comes_in_time(phone):
    answer = phone.send(wait=60).json()
    assert (answer["english"], answer["state"], "transcriptError" in answer) == (WORDS, "transcribed", False)
    phone.transcriber.answer = lambda call: (400, {"error": {"message": "not audio"}})
    answer = phone.send(wait=60).json()
    assert answer["english"] is None and "not audio" in answer["transcriptError"]


@pytest.mark.skipif(sys.platform != "linux", reason="caps the memory of another process")
def test_an_endless_upload_is_refused_without_being_held_in_memory(phone):
    phone.until(phone.record(), "unheard")
    service = psutil.Process(phone.process.pid)
    cap = service.memory_info().data + 100 * files.MIB
    service.rlimit(psutil.RLIMIT_DATA, (cap, cap))
    assert phone.send(bytes(files.MIB) for _ in range(201)).status_code == 413
    assert len(phone.takes()) == 1 and not list(phone.state.glob("parts/*"))


def test_parts_may_repeat_and_overlap_across_a_restart_but_leave_no_gap(phone):
    assert phone.part(AUDIO[:500], 0).json()["bytes"] == 500
    gap = phone.part(AUDIO[900:], 900)
    assert (gap.status_code, gap.json()["bytes"]) == (409, 500)
    phone.kill()
    phone.start()
    assert phone.part(AUDIO[:500], 0).json()["bytes"] == 500
    assert phone.part(AUDIO[300:1000], 300).json()["bytes"] == 1000
    with ThreadPoolExecutor(6) as pool:
        (take,) = set(
            pool.map(lambda _: phone.record(AUDIO[1000:], rec="recording-1", offset=1000), range(6))
        )
    assert phone.takes() == [take] and audio_of(phone, take) == AUDIO


def test_takes_in_the_same_second_keep_apart(phone):
    with ThreadPoolExecutor(5) as pool:
        takes = list(pool.map(lambda number: phone.record(bytes([number])), range(5)))
    assert [audio_of(phone, take) for take in takes] == [bytes([number]) for number in range(5)]


def test_bad_uploads_are_refused_and_store_nothing(phone):
    def raw(length, body):
        with socket.create_connection(("127.0.0.1", phone.http.base_url.port)) as connection:
            connection.sendall(
                f"POST /api/takes?episode={EPISODE} HTTP/1.1\r\nHost: {phone.url[7:]}\r\n"
                f"Cookie: miadi_phone={phone.http.cookies['miadi_phone']}\r\n"
                f"Content-Type: audio/mp4\r\nContent-Length: {length}\r\n\r\n{body}".encode()
            )
            return b"" if body else connection.recv(100)

    raw(5000, "cut short")
    assert raw(200 * files.MIB + 1, "").startswith(b"HTTP/1.1 413")
    for status, answer in (
        (400, phone.send(b"")),
        (415, phone.send(kind="audio/webm")),
        (400, phone.send(episode="../elsewhere")),
        (400, phone.send(episode="")),
        (404, phone.send(episode="2026-01-01-episode-1-absent")),
        (400, phone.send(rec="../../outside")),
        (400, phone.send(offset="-1")),
        (400, phone.send(wait="long")),
        (400, phone.send(route="takes/part")),
        (404, phone.http.get("/api/captures/audio/..%2Fservice.log")),
        (404, phone.http.get("/api/absent")),
    ):
        assert (answer.status_code, answer.json()["success"]) == (status, False) and answer.json()["error"]
    assert not phone.takes() and not list(phone.state.glob("parts/*"))


def test_parts_cannot_pass_the_limit_together(unstarted, monkeypatch):
    monkeypatch.setattr(uploads, "LARGEST_TAKE", 1000)
    recording = uploads.describe("recording-1", EPISODE, "audio/mp4; codecs=mp4a.40.2", "")
    uploads.add(recording, 0, BytesIO(AUDIO[:900]))
    with pytest.raises(RefusedRequest) as refusal:
        uploads.add(recording, 900, BytesIO(AUDIO[900:1100]))
    assert refusal.value.status == 413
    assert uploads.finish(recording, 900, BytesIO()).stored == 900


def test_a_full_disk_is_an_error_and_loses_nothing_acknowledged(unstarted):
    limited = (
        "import os, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500));"
        "os.execvp(sys.argv[1], sys.argv[1:])"
    )
    phone = unstarted.start(sys.executable, "-c", limited, PYTHONDONTWRITEBYTECODE="1")
    assert phone.part(AUDIO[:1000], 0).is_success
    assert phone.part(AUDIO[1000:], 1000).status_code == 500
    phone.kill()
    take = phone.start().record(AUDIO[1000:], rec="recording-1", offset=1000)
    assert audio_of(phone, take) == AUDIO


class Killed(BaseException):
    pass


@pytest.mark.parametrize("writes", range(13))
def test_dying_before_any_write_leaves_one_whole_take_after_the_resend(unstarted, monkeypatch, writes):
    def send():
        recording = uploads.describe("recording-1", EPISODE, "audio/mp4", "")
        take = uploads.finish(recording, 0, BytesIO(AUDIO)).take
        transcription_worker.work()
        return take

    def write(*arguments, **options):
        if next(counter) == writes:
            raise Killed
        real_write(*arguments, **options)

    real_write, counter = files.write, iter(range(100))
    monkeypatch.setattr(files, "write", write)
    with pytest.raises(Killed):
        send()
    take = send()
    assert unstarted.takes() == [take] and audio_of(unstarted, take) == AUDIO
    assert json.loads((unstarted.captures / take / "capture.json").read_text())["transcription"]["outputs"]
    assert not transcriptions.read_all()


def test_a_take_follows_its_episode_through_a_rename(phone):
    phone.part(AUDIO[:500], 0)
    renamed = phone.captures.parent.rename(phone.captures.parent.with_name(f"{EPISODE}-at-dawn"))
    take = phone.record(rec="recording-1")
    assert phone.until(take, "unheard", renamed.name)["text"] == WORDS
    assert not phone.captures.parent.exists()
