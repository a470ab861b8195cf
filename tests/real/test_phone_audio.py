"""What ffmpeg makes of a take before it goes to a transcription service."""

import pytest

from miadi_tui.backends.chronicle import transcriptions
from miadi_tui.backends.phone import audio_pieces
from tests.support.phone import EPISODE, silence
from tests.support.tools import program

pytestmark = pytest.mark.real


@pytest.mark.parametrize(("spoken", "lengths"), [(24, [8, 8, 11]), (9, [12]), (19.8, [10, 13])])
def test_no_piece_is_only_the_added_silence(sandbox, monkeypatch, spoken, lengths):
    monkeypatch.setattr(audio_pieces, "PIECE_SECONDS", 10)
    take = sandbox.home / "take.wav"
    sandbox.run(program("ffmpeg"), "-f", "lavfi", "-i", f"sine=d={spoken}", "-af", "volume=-25dB", take)
    duration = (program("ffprobe"), "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0")
    with audio_pieces.cut(str(take)) as pieces:
        assert [round(float(sandbox.run(*duration, piece).stdout)) for piece in pieces] == lengths


def test_silence_is_never_sent_to_the_service(phone):
    program("ffmpeg")
    take = phone.record(silence(4), kind="audio/wav")
    assert phone.until(take, "failed")["reason"] == "no speech was heard"
    assert not phone.transcriber.calls and transcriptions.read(EPISODE, take)
