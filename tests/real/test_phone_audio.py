"""What ffmpeg makes of a take before it goes to a transcription service."""

import pytest

from miadi_tui.backends.phone import transcribe
from tests.support.phone import silence
from tests.support.tools import program

pytestmark = pytest.mark.real


def test_a_long_take_is_cut_into_pieces_that_end_in_added_silence(sandbox, monkeypatch):
    monkeypatch.setattr(transcribe, "PIECE_SECONDS", 10)
    take = sandbox.home / "take.wav"
    take.write_bytes(silence(24))
    duration = (program("ffprobe"), "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0")
    with transcribe.RemoteTranscriber("", "", "").pieces(str(take)) as pieces:
        seconds = [round(float(sandbox.run(*duration, piece).stdout)) for piece in pieces]
    assert seconds == [10, 10, 4 + transcribe.SILENCE_SECONDS]
