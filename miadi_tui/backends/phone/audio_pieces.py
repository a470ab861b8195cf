"""What ffmpeg makes of a take for a transcription service: pieces that fit, and none for silence."""

import math
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from miadi_tui.backends.platform import child, files, places
from miadi_tui.backends.platform.problem import Problem

LARGEST_UPLOAD = 25_000_000  # at Groq and at OpenAI
PIECE_SECONDS = 1800  # about 11 MB
SILENCE_SECONDS = 3  # Whisper drops the last words of speech that runs to the very end
FAINTEST_DECIBELS = -50  # Whisper invents words for a take that never gets this loud
_RATE = 16_000


def _ffmpeg(path: str, folder: str, options: str) -> child.Ran:
    # Naming the format keeps ffmpeg from taking the upload for a playlist of other files.
    source = ("-f", "wav" if path.endswith(".wav") else "mov", "-i", path, "-vn")
    return child.run(["ffmpeg", "-nostdin", "-nostats", *source, *options.split()], seconds=900, cwd=folder)


def _last(name: str, report: str) -> float:
    return float(found[-1]) if (found := re.findall(rf"\] {name}: (-?[\d.]+)", report)) else 0


def _cut(path: str, folder: str) -> list[str] | None:
    """16 kHz mono copies of equal length. None if ffmpeg is missing or cannot read the file."""
    if not shutil.which("ffmpeg"):
        return None
    mono = f"aformat=sample_rates={_RATE}:channel_layouts=mono"
    measured = _ffmpeg(path, folder, f"-af {mono},volumedetect -f null -")
    if measured.code:
        return None
    if _last("max_volume", measured.errors) < FAINTEST_DECIBELS:
        return []
    seconds = _last("n_samples", measured.errors) / _RATE
    count = max(1, math.ceil(seconds / PIECE_SECONDS))
    # The last cut lies past the end, so the added silence is never a piece of its own.
    cuts = [*(seconds * number / count for number in range(1, count)), seconds + PIECE_SECONDS]
    sound = f"-af {mono},apad=pad_dur={SILENCE_SECONDS} -c:a aac -b:a 48k -aac_coder fast"
    pieces = f"-f segment -segment_times {','.join(f'{cut:.2f}' for cut in cuts)} -reset_timestamps 1"
    if _ffmpeg(path, folder, f"{sound} {pieces} %03d.m4a").code:
        return None
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder))] or None


@contextmanager
def cut(path: str) -> Iterator[list[str]]:
    files.make_folder(places.state("phone"))
    with TemporaryDirectory(prefix="pieces-", dir=places.state("phone")) as folder:
        pieces = _cut(path, folder)
        if pieces is None and (size := os.path.getsize(path)) > LARGEST_UPLOAD:
            raise Problem(
                f"the audio has {size / 1e6:.0f} MB, over the service's 25 MB, and was not cut",
                "Install ffmpeg, then retry.",
            )
        yield [path] if pieces is None else pieces
