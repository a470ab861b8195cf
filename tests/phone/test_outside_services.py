"""Each service that the phone depends on refuses, hangs, and answers nonsense."""

import socket
import threading
from contextlib import suppress
from io import BytesIO

import httpx
import pytest

from miadi_tui.backends.chronicle import replies, transcriptions
from miadi_tui.backends.phone import (
    address,
    capture_registry,
    service_calls,
    tailnet,
    transcribe,
    transcription_worker,
    uploads,
    voice,
)
from miadi_tui.backends.platform.problem import Problem
from tests.support.phone import AUDIO, EPISODE, WORDS, StandIn, tailscale

FAULTS = {
    "refuses": lambda call: (403, {"error": "not for you"}),
    "talks nonsense": lambda call: (200, b"<html>Welcome</html>"),
}
every_fault = pytest.mark.parametrize("fault", [*FAULTS, "hangs"])


def serve(sandbox, talk):
    """A port on which `talk(connection, over)` has each connection in turn."""
    server, over = sandbox.cleanup.enter_context(socket.create_server(("127.0.0.1", 0))), threading.Event()
    sandbox.cleanup.callback(over.set)

    def run():
        with suppress(OSError), server.accept()[0] as connection:
            talk(connection, over)

    threading.Thread(target=run, daemon=True).start()
    return server.getsockname()[1]


def drip(connection, over):
    """Never silent for long enough to trip a read timeout."""
    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n")
    while not over.wait(0.02):
        connection.sendall(b" ")


@pytest.fixture
def faulty(sandbox, monkeypatch, fault):
    if fault != "hangs":
        return StandIn(sandbox, FAULTS[fault]).url
    for module, name in ((voice, "SECONDS"), (capture_registry, "SECONDS"), (transcribe, "REMOTE_SECONDS")):
        monkeypatch.setattr(module, name, 0.3)
    return f"http://127.0.0.1:{serve(sandbox, drip)}"


def told(fault, nonsense):
    return {"refuses": "not for you", "hangs": "did not answer in", "talks nonsense": nonsense}[fault]


def attempted():
    take = uploads.finish(uploads.describe("recording-1", EPISODE, "audio/mp4", ""), 0, BytesIO(AUDIO)).take
    transcription_worker.work()
    return transcriptions.read(EPISODE, take)


@every_fault
def test_voice(sandbox, unstarted, faulty, fault):
    sandbox.env.update(MIADI_API_URL=faulty, MIADI_API_TOKEN_WRITER="invented")
    with pytest.raises(Problem, match=told(fault, "named no audio")):
        voice.render(replies.new(EPISODE, None, "Hello."))
    assert not (unstarted.kit_state / "replies/audio").exists()


@every_fault
def test_the_audio_that_the_voice_names(sandbox, unstarted, faulty, fault):
    speaker = StandIn(sandbox, lambda call: (200, {"audio_url": f"{faulty}/a.mp3"}))
    sandbox.env.update(MIADI_API_URL=speaker.url, MIADI_API_TOKEN_WRITER="invented")
    with pytest.raises(Problem, match=told(fault, "sent no audio")):
        voice.render(replies.new(EPISODE, None, "Hello."))
    assert not (unstarted.kit_state / "replies/audio").exists()


@every_fault
def test_the_registry(sandbox, faulty, fault):
    sandbox.env["MIADI_CHRONICLE_MW_URL"] = faulty
    capture_registry.queue(transcriptions.Transcription(EPISODE, "260920101500", "260920101500.m4a"))
    with pytest.raises(Problem, match=told(fault, "answered 200")):
        capture_registry.flush()
    assert capture_registry.is_queued("260920101500")


@every_fault
@pytest.mark.parametrize("model", ["whisper-large-v3", "gpt-transcribe"])
def test_a_remote_transcriber(sandbox, unstarted, faulty, fault, model):
    sandbox.env.update(MIADI_TRANSCRIBE_URL=faulty, MIADI_TRANSCRIBE_MODEL=model)
    job = attempted()
    assert told(fault, "without a transcript") in job.error
    assert job.state == ("failed" if fault == "refuses" else "retrying")


@every_fault
def test_the_text_model(faulty, fault):
    with pytest.raises(Problem, match=told(fault, "without a whole translation")):
        transcribe.RemoteTranscriber(faulty, "", "", "text").translate("", transcribe.Speech("Oui.", "fr"))


WHISPER = """
import os, time, types
decode_audio = str
class WhisperModel:
    def __init__(self, source, **options):
        {loading}
    def transcribe(self, audio, language, task, vad_filter):
        words = {words!r} if task == "translate" else "La rivière monte."
        return [types.SimpleNamespace(text=words)], types.SimpleNamespace(language="fr")
"""


@pytest.mark.parametrize(
    ("loading", "error"),
    [
        ("print('chatter', end='')", None),
        ("raise OSError('no such model')", "cannot be loaded: no such model"),
        ("time.sleep(600)", "did not finish in time"),
        ("print('{nonsense', flush=True); os._exit(0)", "without a transcript"),
    ],
)
def test_the_local_transcriber(sandbox, unstarted, monkeypatch, loading, error):
    (sandbox.home / "faster_whisper.py").write_text(WHISPER.format(loading=loading, words=WORDS))
    sandbox.env.update(MIADI_TRANSCRIBER="local", PYTHONPATH=str(sandbox.home))
    monkeypatch.setattr(transcribe, "find_spec", lambda name: True)
    if "sleep" in loading:
        monkeypatch.setattr(transcribe, "LOCAL_SECONDS", -1.5)
    job = attempted()
    if error:
        assert job.state == "failed" and error in job.error
    else:
        texts = sorted(path.read_text().strip() for path in unstarted.captures.glob("*/*.txt"))
        assert (job, texts) == (None, ["La rivière monte.", WORDS])


@pytest.mark.parametrize(
    ("adding", "trouble"),
    [
        ("echo 'Access denied' >&2; exit 1", "Access denied"),
        ("echo 'Serve is not enabled on your tailnet.'", "added no mapping. Serve is not enabled"),
        ("exec sleep 600", "gave no answer"),
    ],
)
def test_tailscale_adds_no_mapping(sandbox, adding, trouble):
    tailscale(sandbox, adding=adding)
    assert trouble in tailnet.check(1 if "sleep" in adding else 60, add=True).trouble
    assert not address.reaches_phone()


@pytest.mark.parametrize("printed", ["Usage:", "[1]", '{"Web": [1], "Foreground": {"a": 1}, "Self": 2}'])
def test_tailscale_talks_nonsense(sandbox, printed):
    sandbox.program("tailscale", f"echo '{printed}'")
    assert tailnet.check(60, add=True).trouble and not address.reaches_phone()


def test_a_socks_proxy_carries_a_call_whatever_no_proxy_holds(sandbox):
    asked = []

    def proxy(connection, over):
        for answer in (b"\5\0", b"\5\0\0\1\0\0\0\0\0\0", b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"):
            asked.append(connection.recv(4096))
            connection.sendall(answer)

    port = serve(sandbox, proxy)
    sandbox.env.update(
        ALL_PROXY=f"socks5://127.0.0.1:{port}", NO_PROXY="fd00::/8, 127.0.0.4/30,.near.invalid"
    )
    far = f"http://127.0.0.2:{sandbox.port()}/"
    assert service_calls.call("GET", far, 60).text == "ok" and bytes([127, 0, 0, 2]) in asked[1]
    for direct in ("http://[fd00::1]/", "http://127.0.0.5/", "https://a.near.invalid/", "http://localhost/"):
        assert service_calls._proxy(httpx.URL(direct)) is None
