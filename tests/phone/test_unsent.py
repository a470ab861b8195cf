"""A take is what the user sent, at the time that it was spoken, and is never out of sight."""

import json
import os
import shutil
import time
from io import BytesIO

import pytest

from miadi_tui.backends.chronicle import transcriptions
from miadi_tui.backends.phone import episode_thread, transcription_worker, unsent, uploads
from miadi_tui.backends.phone.unsent import UnfinishedRecording
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo.sandbox import wait_for
from tests.support.phone import AUDIO, EPISODE, WORDS
from tests.support.user import NO, YES, at_live_sources


def arrive(name, audio=AUDIO, began=0, keep=uploads.add):
    return keep(uploads.describe(name, EPISODE, "audio/mp4", "", began), 0, BytesIO(audio))


def fall_silent(name):
    os.utime(uploads.parts(name), (time.time() - 86_400,) * 2)


def test_an_unfinished_recording_waits_through_a_restart_and_its_take_never_grows(unstarted):
    arrive("recording-1", AUDIO[:700]), arrive("still-going"), fall_silent("recording-1")
    phone = unstarted.start()
    (listed,) = phone.http.get("/api/waiting").json()["unfinished"]
    assert (listed["rec"], listed["bytes"], phone.takes()) == ("recording-1", 700, [])
    assert phone.http.get("/api/takes/part?rec=recording-1").content == AUDIO[:700]
    take = phone.record(b"", rec="recording-1", offset=700)
    phone.until(take, "unheard")
    rest = phone.send(AUDIO[700:], rec="recording-1", offset=700)
    assert rest.status_code == 410 and take in rest.json()["error"]
    assert (phone.captures / take / f"{take}.m4a").read_bytes() == AUDIO[:700]
    assert phone.http.delete("/api/takes/part?rec=recording-1").status_code == 409
    assert phone.http.delete("/api/takes/part?rec=still-going").is_success
    assert phone.part(AUDIO, 0, rec="still-going").status_code == 410
    assert not any((phone.state / "parts").iterdir())


def test_now_sends_and_discards_unfinished_recordings(unstarted):
    for name in ("to-be-sent", "to-be-dropped"):
        arrive(name), fall_silent(name)
    with at_live_sources() as user:
        kept = user.sees(UnfinishedRecording, lambda each: each.recording == "to-be-sent")
        dropped = user.sees(UnfinishedRecording, lambda each: each.recording == "to-be-dropped")
        assert EPISODE in [block.text for block in user.preview(kept).blocks]
        user.tries("dismiss", dropped, answers=[NO])
        assert os.path.exists(dropped.path)
        user.clears("dismiss", dropped, answers=[YES])
        user.clears("send", kept, answers=[YES])
    wait_for(lambda: not transcriptions.read_all(), "the transcription")
    assert [item["text"] for item in episode_thread.read(EPISODE)["items"]] == [WORDS]
    assert not os.listdir(uploads.parts())


@pytest.mark.parametrize("settle", [uploads.send, uploads.discard])
def test_a_recording_that_has_gone_on_is_not_settled_from_an_old_row(unstarted, settle):
    arrive("recording-1")
    with pytest.raises(Problem, match="more of that recording"):
        settle("recording-1", 700)
    assert os.path.getsize(uploads.parts("recording-1")) == len(AUDIO)


def test_name_place_and_time_are_when_it_was_spoken_even_by_a_wrong_clock(sandbox, phone):
    spoken = int(time.time()) - 7200
    later = phone.record(began=(spoken + 600 + 86_400) * 1000, clock=int(time.time() + 86_400) * 1000)
    first = phone.record(began=spoken * 1000, clock=int(time.time() * 1000))
    phone.until(later, "unheard"), phone.until(first, "unheard")  # not the baseline: they have only just come
    assert first == time.strftime("%y%m%d%H%M%S", time.localtime(spoken))
    one, two = phone.thread()["items"]
    assert (one["take"], one["at"], two["take"]) == (first, clock.iso(spoken), later)
    assert spoken + 600 <= clock.parse(two["at"]) < spoken + 700
    record = json.loads((phone.captures / first / "capture.json").read_text())
    assert record["transcription"]["timestamp"] == clock.iso(spoken) < record["storedAt"]


def test_a_take_that_waits_for_its_next_try_goes_before_a_later_one(unstarted):
    unstarted.transcriber.answer = lambda call: (503, {}, {"Retry-After": 600})
    arrive("recording-1", b"first", time.time() - 60, uploads.finish)
    transcription_worker.work()
    (item,) = episode_thread.read(EPISODE)["items"]
    assert item["state"] == "retrying" and clock.parse(item["due"]) > time.time() + 300
    unstarted.transcriber.answer = lambda call: (200, {"text": call.form["file"].decode(), "language": "en"})
    arrive("recording-2", b"second", keep=uploads.finish)
    transcription_worker.work()
    assert [call.form["file"] for call in unstarted.transcriber.calls] == [b"first", b"first", b"second"]
    first, second = episode_thread.read(EPISODE)["items"]
    assert (first["text"], first["at"], second["text"]) == ("first", item["at"], "second")


def test_a_take_that_cannot_be_written_into_its_episode_says_why(unstarted):
    unstarted.captures.write_text("in the way")
    take = arrive("recording-1", keep=uploads.finish).take
    transcription_worker.work()
    (item,) = episode_thread.read(EPISODE)["items"]
    assert (item["take"], item["state"]) == (take, "retrying") and "captures" in item["reason"]
    assert take in unsent.UnsentSource().read().problems[0]


def test_a_take_whose_episode_is_gone_can_be_moved(phone):
    (gone := phone.captures.parent.with_name("gone")).mkdir()
    (gone / "episode.yaml").touch()
    phone.send(route="takes/part", rec="recording-1", episode="gone")
    shutil.rmtree(gone)
    take = phone.record(rec="recording-1")
    wait_for(lambda: transcriptions.read("gone", take).state == "failed")
    assert [each["episode"] for each in phone.http.get("/api/waiting").json()["takes"]] == ["gone"]
    phone.http.post(f"/api/takes/{take}/retry", params={"episode": EPISODE, "move": 1}).raise_for_status()
    assert phone.until(take, "unheard")["text"] == WORDS and not transcriptions.read_all()
