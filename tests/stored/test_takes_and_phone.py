"""Version 1 of wakes, listeners, bundles and the phone service's records opens whole."""

import io
import json
import time
from hashlib import sha256
from pathlib import Path

from miadi_tui.backends.chronicle import listener_records, transcriptions
from miadi_tui.backends.chronicle.heard_state import HeardState
from miadi_tui.backends.phone import (
    address,
    capture_registry,
    pairing,
    running_service,
    settings,
    take_storage,
    uploads,
)
from miadi_tui.backends.takes.source import TakesSource
from tests.support.phone import StandIn
from tests.support.stored import EPISODE, WRITTEN, fields

RIVER, FERRY, WEIR = "260921141500", "260921141640", "260921141820"


def key(take, english):
    return f"{take}:{sha256(english).hexdigest()}"


def test_wakes(home):
    river, ferry = key(RIVER, b"The river is rising.\n"), key(FERRY, b"The ferry is late.\n")
    heard = HeardState(EPISODE, [])
    assert {name: wake.written for name, wake in heard.wakes.items()} == {river: True, ferry: False}
    for wake in heard.wakes.values():
        assert fields(wake, "pid started at replies") == (5_000_001, "1001", WRITTEN + 400, 3)
        assert fields(wake, "agent_pid agent_started") == (5_000_002, "2002")
    assert list(heard.handed_over) == [river]
    assert fields(heard, "blind_at unheard_again") == (WRITTEN + 390, [ferry])


def test_listeners(home):
    [listener] = listener_records.every()
    assert fields(listener, "pid started session since") == (5_000_001, "1001", "s-mia", WRITTEN + 380)
    assert listener.episode == f"{home}/chronicle/{EPISODE}"


def test_takes_keep_their_words_and_states(home):
    shown = TakesSource().read()
    assert {take.name: fields(take, "text state answered job") for take in shown.takes} == {
        RIVER: ("The river is rising.", "delivered", False, ""),
        FERRY: ("The ferry is late.", "unheard", None, ""),
        WEIR: ("", "waiting", None, "retrying"),
    }
    assert not shown.problems


def test_the_first_run_still_tells_a_missed_take_from_an_old_one(home):
    assert TakesSource()._since_first_run() == WRITTEN + 50


def test_a_transcription_is_written_as_it_was(home):
    """Only other programs read it, so nothing that it held may go or change."""
    path = home / f"chronicle/{EPISODE}/captures/{RIVER}/transcription.json"
    released = json.loads(path.read_bytes())
    path.unlink()
    job = transcriptions.Transcription(episode=EPISODE, take=RIVER, filename=f"{RIVER}.m4a", size=12)
    take_storage.store_texts(
        job, {"fr": "La rivière monte.", "en": "The river is rising."}, "whisper-large-v3"
    )
    expected = released | {"timestamp": time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(time.time()))}
    written = json.loads(path.read_bytes())
    assert {name: written[name] for name in expected} == expected


def test_a_paired_phone_and_an_unused_code(home):
    [phone] = pairing.phones()
    assert fields(phone, "id name paired") == ("a40f06bc", "Sample’s phone", WRITTEN + 10)
    assert pairing.admits("sample-cookie") and not pairing.admits("another")
    assert pairing.redeem("ABCD-2345-WXYZ", "A second phone")
    assert pairing.admits("sample-cookie", "its page's key") and not pairing.admits("sample-cookie")
    assert pairing.phones()[0] == phone


def test_a_transcription_job(home):
    [job] = transcriptions.read_all().values()
    assert fields(job, "episode take filename size") == (EPISODE, WEIR, f"{WEIR}.m4a", 12)
    assert fields(job, "recorded_by state error") == ("sample", "retrying", "the service answered 503")
    assert fields(job, "attempts due heard") == (2, WRITTEN + 420, {"fr": "Le barrage est ouvert."})


def test_a_recording_in_progress_goes_on_and_a_finished_one_is_not_stored_twice(home):
    def finish(name, offset, rest):
        return uploads.finish(uploads.describe(name, "", "audio/wav", ""), offset, io.BytesIO(rest))

    resumed = finish("recording-4", 10, b", and the rest")
    assert fields(resumed, "episode extension recorded_by") == (EPISODE, "m4a", "sample")
    assert Path(settings.inbox(resumed.filename)).read_bytes() == b"first part, and the rest"
    assert fields(finish("recording-1", 0, b"sample audio"), "take stored") == (RIVER, 12)
    assert {job.take for job in transcriptions.read_all().values()} == {WEIR, resumed.take}


def test_a_take_still_to_register(sandbox, home):
    service = StandIn(sandbox, lambda call: (201, {}))
    sandbox.env["MIADI_CHRONICLE_MW_URL"] = service.url
    capture_registry.flush()
    assert [call.json["filename"] for call in service.calls] == [f"{RIVER}.m4a"]


def test_the_service_and_its_address(sandbox, home, still_running):
    state = home / ".local/state/miadi-console/phone"
    for name in ("service", "tailnet"):  # each is named after the port
        (state / f"{name}-8771.json").rename(state / f"{name}-{settings.port()}.json")
    assert running_service.process() == still_running
    assert running_service.record().read()["serving"] is True
    assert address.public() == "https://sample.example.invalid:8443"
    assert "Tailscale is logged out" in address.why_local()
