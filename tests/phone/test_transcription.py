import json
import os
import shutil
import time
from email.utils import formatdate
from io import BytesIO

import pytest

from miadi_tui.backends.chronicle import transcriptions
from miadi_tui.backends.phone import (
    audio_pieces,
    capture_registry,
    episode_thread,
    service_start,
    settings,
    transcribe,
    transcription_worker,
    uploads,
)
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo.sandbox import wait_for
from tests.support.phone import AUDIO, EPISODE, WORDS, StandIn, hears


def queued(audio=AUDIO):
    return uploads.finish(uploads.describe("recording-1", EPISODE, "audio/mp4", ""), 0, BytesIO(audio)).take


def attempted(audio=AUDIO):
    """The job after the attempts that are due at once; None if it succeeded."""
    take = queued(audio)
    transcription_worker.work()
    return transcriptions.read(EPISODE, take)


def in_turn(*answers):
    answers = list(answers)
    return lambda call: answers.pop(0)


def texts(phone):
    return {
        path.stem.rpartition("_")[2]: path.read_text()
        for path in phone.captures.glob("*/transcription_*.txt")
    }


@pytest.mark.parametrize(
    "words", ["you", "Thank you. Thank you.", "Sous-titrage Société Radio-Canada", "..."]
)
def test_what_whisper_writes_for_silence_is_no_take_unless_the_user_retries(unstarted, words):
    unstarted.transcriber.answer = hears(words)  # for audio that ffmpeg has not measured
    job = attempted()
    assert job.state == "failed" and "silence" in job.reason and not texts(unstarted)
    transcriptions.requeue(EPISODE, job.take)
    transcription_worker.work()
    assert texts(unstarted) == {"EN": f"{words}\n"}
    assert not transcribe.is_filler(f"{words} Begin at the bridge.")


def test_another_language_is_kept_and_translated_without_asking_twice(sandbox, unstarted):
    sandbox.env.update(
        MIADI_CAPTURE_LANGUAGE="fr-CA", MIADI_TRANSCRIBE_KEY="invented", GROQ_API_KEY="for-groq"
    )
    unstarted.transcriber.answer = in_turn(
        (200, {"text": " La rivière monte."}), (429, {}, {"Retry-After": 0}), (200, {"text": WORDS})
    )
    assert attempted() is None
    assert texts(unstarted) == {"FR": "La rivière monte.\n", "EN": f"{WORDS}\n"}
    spoken, _, translated = unstarted.transcriber.calls
    form = {"model": b"whisper-large-v3", "response_format": b"json", "file": AUDIO}
    assert (spoken.path, spoken.form) == (
        "/v1/audio/transcriptions",
        form | {"language": b"fr", "response_format": b"verbose_json"},
    )
    assert (translated.path, translated.form) == ("/v1/audio/translations", form)
    assert spoken.headers["authorization"] == "Bearer invented"


@pytest.mark.parametrize(
    ("answer", "wait"),
    [
        ((429, {"error": {"message": "Rate limit reached"}}, {"Retry-After": 120}), 120),
        ((503, b"<html>down</html>", {"Retry-After": formatdate(time.time() + 10**6, usegmt=True)}), 3600),
        ((498, {}, {"Retry-After": "soon"}), 2),
        ((500, b""), 2),
        ((200, b""), 2),
        ((200, {"text": None}), 2),
    ],
)
def test_a_passing_failure_is_tried_again_when_the_service_says(unstarted, monkeypatch, answer, wait):
    unstarted.transcriber.answer, now = lambda call: answer, time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    job = attempted()
    assert (job.state, job.due, len(unstarted.transcriber.calls)) == ("retrying", now + wait, 1)


@pytest.mark.parametrize(
    ("answer", "calls", "reason"),
    [
        ((401, {"error": {"message": "Bad key invented-key"}}), 1, "answered 401: Bad key [key]"),
        ((413, b"<html><h1>413</h1></html>"), 1, "answered 413"),
        ((429, {"error": {"message": "No credit", "code": "insufficient_quota"}}), 1, "No credit"),
        ((200, {"text": " "}), 1, "no speech was heard"),
        ((200, {"text": "you", "segments": [{"no_speech_prob": 0.9}]}), 1, "no speech was heard"),
        ((502, {"error": "upstream"}, {"Retry-After": 0}), transcriptions.ATTEMPTS, "answered 502: upstream"),
    ],
)
def test_a_lasting_failure_leaves_a_waiting_bundle_and_the_reason(sandbox, unstarted, answer, calls, reason):
    sandbox.env["MIADI_TRANSCRIBE_KEY"] = "invented-key"
    unstarted.transcriber.answer = lambda call: answer
    job = attempted()
    assert (job.state, len(unstarted.transcriber.calls)) == ("failed", calls) and reason in job.reason
    record = json.loads((unstarted.captures / job.take / "capture.json").read_text())
    assert record["transcription"]["outputs"] == []
    assert (unstarted.captures / job.take / job.filename).read_bytes() == AUDIO


def test_the_language_is_detected_and_the_spoken_text_outlives_a_failed_translation(unstarted):
    unstarted.transcriber.answer = in_turn(
        (200, {"text": "La rivière monte.", "language": "French"}), (400, {}), (200, {"text": WORDS})
    )
    job = attempted()
    assert job.state == "failed" and texts(unstarted) == {"FR": "La rivière monte.\n"}
    assert "language" not in unstarted.transcriber.calls[0].form
    (item,) = episode_thread.read(EPISODE)["items"]
    assert (item["text"], item["spoken"]) == ("", "La rivière monte.")
    transcriptions.requeue(EPISODE, job.take)
    transcription_worker.work()
    assert texts(unstarted) == {"FR": "La rivière monte.\n", "EN": f"{WORDS}\n"}


@pytest.mark.parametrize(
    ("said", "languages", "kept", "calls"),
    [("La rivière.", ["en", "fr"], {"FR", "EN"}, 2), (WORDS, [], {"EN"}, 2), (WORDS, ["en"], {"EN"}, 1)],
)
def test_openais_new_model_is_followed_by_a_text_model(sandbox, unstarted, said, languages, kept, calls):
    sandbox.env["MIADI_TRANSCRIBE_MODEL"] = "gpt-transcribe"
    unstarted.transcriber.answer = in_turn(
        (200, {"text": said, "languages": [{"code": code} for code in languages]}),
        (200, {"choices": [{"message": {"content": WORDS}, "finish_reason": "stop"}]}),
    )
    assert attempted() is None and set(texts(unstarted)) == kept and texts(unstarted)["EN"] == f"{WORDS}\n"
    first, *rest = unstarted.transcriber.calls
    assert first.form["response_format"] == b"json"
    asked = [(call.path, call.json["messages"][-1]["content"]) for call in rest]
    assert asked == [("/v1/chat/completions", said)] * (calls - 1)


@pytest.mark.parametrize(
    ("said", "translation", "kept"),
    [
        (WORDS, (200, {"text": WORDS}), {"EN"}),
        (WORDS, (404, {}), {"EN"}),
        ("La rivière monte.", (200, {"text": WORDS}), {"EN", "UND"}),
    ],
)
def test_a_service_that_names_no_language_is_asked_for_english(unstarted, said, translation, kept):
    plain_json = (400, {"error": "no verbose_json"}), (200, {"text": said})
    unstarted.transcriber.answer = in_turn(*plain_json, translation)
    assert attempted() is None and set(texts(unstarted)) == kept and texts(unstarted)["EN"] == f"{WORDS}\n"


def test_a_transcriber_that_is_down_is_tried_again(sandbox, unstarted):
    sandbox.env["MIADI_TRANSCRIBE_URL"] = f"http://127.0.0.1:{sandbox.port()}"
    assert "will be tried again: 127.0.0.1 did not answer" in attempted().reason


def test_a_failed_take_is_retried_by_the_running_service(phone):
    phone.transcriber.answer = in_turn((400, {}), (200, {"text": WORDS, "language": "en"}))
    take = phone.record(rec="recording-1")
    phone.until(take, "failed")
    assert "answered 400" in phone.send(rec="recording-1").json()["transcriptError"]
    service_start.transcribe_again(EPISODE, take)
    assert phone.until(take, "unheard")["text"] == WORDS


def test_a_failed_take_is_retried_without_the_service(sandbox, unstarted):
    unstarted.transcriber.answer = in_turn((400, {}), (200, {"text": WORDS, "language": "en"}))
    job = attempted()
    status = json.loads(sandbox.run("miadi-console", "phone", "status", "--json").stdout)
    assert (status["service"], status["jobs"][0]["state"]) == ("down", "failed")
    assert job.take in sandbox.run("miadi-console", "phone", "retry").stdout
    wait_for(lambda: not transcriptions.read_all())
    assert texts(unstarted) == {"EN": f"{WORDS}\n"}


def test_a_take_that_keeps_stopping_the_service_is_given_up(unstarted):
    job = transcriptions.read(EPISODE, queued())
    transcriptions.write(job._replace(state="transcribing", attempts=transcriptions.ATTEMPTS))
    transcription_worker.work()
    assert transcriptions.read(EPISODE, job.take).state == "failed" and not unstarted.transcriber.calls


def test_a_damaged_job_is_kept_and_reported_while_others_go_on(unstarted):
    damaged = unstarted.state / "jobs" / f"200101000000@{EPISODE}.json"
    damaged.parent.mkdir(parents=True)
    damaged.write_text("{")
    assert attempted() is None
    (job,) = transcriptions.read_all().values()
    assert "is damaged" in job.reason and damaged.read_text() == "{"


def test_a_take_whose_episode_is_gone_waits_in_the_inbox(unstarted):
    take = queued()
    shutil.rmtree(unstarted.captures.parent)
    transcription_worker.work()
    assert "there is no episode" in transcriptions.read(EPISODE, take).reason
    assert (unstarted.kit_state / f"takes/{take}.m4a").read_bytes() == AUDIO


def test_audio_over_the_services_limit_is_never_sent_whole(sandbox, unstarted):
    sandbox.program("ffmpeg", "exit 1")
    job = attempted(bytes(audio_pieces.LARGEST_UPLOAD + 1))
    assert "25 MB" in job.reason and "ffmpeg" in job.reason and not unstarted.transcriber.calls


def test_the_pieces_that_ffmpeg_cuts_are_heard_in_order(sandbox, unstarted):
    sandbox.program("ffmpeg", "printf second > 001.m4a; printf first > 000.m4a")
    unstarted.transcriber.answer = lambda call: (200, {"text": call.form["file"].decode(), "language": "en"})
    assert attempted() is None
    assert texts(unstarted) == {"EN": "first second\n"}


def test_groq_is_chosen_by_its_key_which_may_be_in_the_env_file(sandbox, config, monkeypatch):
    monkeypatch.setattr(transcribe, "find_spec", lambda name: None)
    with pytest.raises(Problem, match=r"GROQ_API_KEY.*\[whisper\]"):
        transcribe.choose()
    monkeypatch.setattr(transcribe, "find_spec", lambda name: True)
    assert transcribe.choose().name == "faster-whisper small"
    (sandbox.home / "keys").write_bytes(b'\xef\xbb\xbfexport GROQ_API_KEY="invented$key" # mine\r\n')
    config('[phone]\nenv_file = "~/keys"\n')
    assert transcribe.choose() == (transcribe.GROQ, "whisper-large-v3", "invented$key", "")
    sandbox.env["MIADI_TRANSCRIBE_URL"] = "https://api.openai.com/v1/"
    assert transcribe.choose() == (
        "https://api.openai.com/v1",
        "gpt-transcribe",
        "",
        transcribe.OPENAI_TEXT_MODEL,
    )
    sandbox.env["MIADI_TRANSCRIBER"] = "local"
    assert isinstance(transcribe.choose(), transcribe.LocalTranscriber)


def test_a_mistaken_setting_names_its_line(config):
    config('[phone]\n\nlanguage = "French"\n')
    with pytest.raises(Problem, match=r"line 3.*language code"):
        settings.SECTION.require()


def test_registrations_wait_for_the_registry(sandbox, unstarted):
    unstarted.transcriber.answer = hears(WORDS)
    attempted()
    (take,) = unstarted.takes()
    with pytest.raises(Problem, match="did not answer"):
        capture_registry.flush()
    service = StandIn(sandbox, lambda call: (201, {}))
    os.environ["MIADI_CHRONICLE_MW_URL"] = service.url
    unstarted.start()
    wait_for(lambda: unstarted.send(rec="recording-1").json()["registered"])
    (call,) = service.calls
    uri = f"{unstarted.url}/api/captures/audio/{take}.m4a"
    assert call.path == "/api/captures"
    assert call.json == {"filename": f"{take}.m4a", "kind": "audio", "origin": "captured", "uri": uri}
