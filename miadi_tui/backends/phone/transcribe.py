"""Speech to text: an OpenAI-compatible service, Groq's by default, or faster-whisper on this host."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

import httpx

from miadi_tui.backends.phone import service_calls, settings
from miadi_tui.backends.platform import child, files, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line

if TYPE_CHECKING:
    from faster_whisper import WhisperModel

GROQ = "https://api.groq.com/openai/v1"
LARGEST_UPLOAD = 25_000_000  # at Groq and at OpenAI
PIECE_SECONDS = 1800  # about 11 MB
SILENCE_SECONDS = 3  # Whisper drops the last words of speech that runs to the very end
_TRY_AGAIN = (408, 409, 422, 429, 498)  # and every 5xx; 498 is Groq's "at capacity"
_LONGEST_WAIT = 3600.0


class PassingFailure(Problem):
    """A failure that a later try may not meet, with the seconds that the service asked us to wait."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


def _retry_after(header: str) -> float | None:
    try:
        seconds = (
            float(header) if header[:1].isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
        )
    except ValueError:
        return None
    return min(max(seconds, 0), _LONGEST_WAIT)


def _cut(path: str, folder: str) -> list[str]:
    """16 kHz mono copies with silence after the end. Empty if ffmpeg is missing or cannot read the file."""
    if not shutil.which("ffmpeg"):
        return []
    # Naming the format keeps ffmpeg from taking the upload for a playlist of other files.
    source = ("-f", "wav" if path.endswith(".wav") else "mov", "-i", path, "-vn")
    sound = f"-af apad=pad_dur={SILENCE_SECONDS} -ac 1 -ar 16000 -c:a aac -b:a 48k -aac_coder fast"
    pieces = f"-f segment -segment_time {PIECE_SECONDS} -reset_timestamps 1 %03d.m4a"
    command = ["ffmpeg", "-nostdin", "-v", "error", *source, *sound.split(), *pieces.split()]
    if child.run(command, seconds=900, cwd=folder).code:
        return []
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]


class RemoteTranscriber(NamedTuple):
    url: str
    model: str
    key: str

    @property
    def name(self) -> str:
        return f"{self.model} at {urlsplit(self.url).hostname}"

    @contextmanager
    def pieces(self, path: str) -> Iterator[list[str]]:
        files.make_folder(places.state("phone"))
        with TemporaryDirectory(prefix="pieces-", dir=places.state("phone")) as folder:
            pieces = _cut(path, folder)
            if not pieces and (size := os.path.getsize(path)) > LARGEST_UPLOAD:
                raise Problem(
                    f"the audio has {size / 1e6:.0f} MB, over the service's 25 MB, and was not cut",
                    "Install ffmpeg, then retry.",
                )
            yield pieces or [path]

    def hear(self, path: str, language: str, translate: bool) -> str:
        url = f"{self.url}/audio/{'translations' if translate else 'transcriptions'}"
        form = {"model": self.model, "response_format": "json"} | (
            {} if translate else {"language": language}
        )
        try:
            with service_calls.client(url, 300) as client, open(path, "rb") as audio:
                response = client.post(
                    url, data=form, files={"file": audio}, headers=service_calls.bearer(self.key)
                )
        except httpx.HTTPError as error:
            raise PassingFailure(service_calls.silence(url, error)) from None
        if response.is_success:
            with suppress(ValueError, KeyError, TypeError, AttributeError):
                return str(response.json()["text"].strip())
            raise PassingFailure(f"{response.url.host} answered without a transcript")
        cause = service_calls.complaint(response, self.key)
        # OpenAI also answers 429 for an empty account, which waiting does not mend.
        if (
            response.status_code in _TRY_AGAIN or response.is_server_error
        ) and "insufficient_quota" not in response.text:
            raise PassingFailure(cause, _retry_after(response.headers.get("Retry-After", "")))
        raise Problem(cause, "Check the key, then retry." if response.status_code in (401, 403) else "")


class LocalTranscriber:
    """The model is loaded for one take and then let go, so an idle service stays small."""

    def __init__(self, model: str) -> None:
        self._source = os.path.expanduser(model)
        self._model: WhisperModel | None = None
        self.name = f"faster-whisper {os.path.basename(model.rstrip('/'))}"

    @contextmanager
    def pieces(self, path: str) -> Iterator[list[str]]:
        yield [path]

    def hear(self, path: str, language: str, translate: bool) -> str:
        from faster_whisper import WhisperModel, decode_audio

        try:
            self._model = self._model or WhisperModel(self._source, device="cpu", compute_type="int8")
        except Exception as error:
            cause = f"the model {self._source} cannot be loaded: {one_line(str(error))}"
            raise Problem(cause, f"Check {settings.whisper_model.how}, then retry.") from None
        try:
            audio = decode_audio(path)
        except (ValueError, IndexError, EOFError):
            raise Problem("the file holds no audio that can be decoded") from None
        task = "translate" if translate else "transcribe"
        # Without the voice filter, Whisper invents words for silence.
        segments, _ = self._model.transcribe(audio, language=language, task=task, vad_filter=True)
        return "".join(segment.text for segment in segments).strip()


def choose() -> RemoteTranscriber | LocalTranscriber:
    """Groq's key goes to Groq alone."""
    wanted = settings.transcriber()
    groq_key = settings.secret("GROQ_API_KEY") if wanted != "local" else ""
    if wanted != "local" and (url := settings.transcribe_url() or (groq_key and GROQ)):
        model = settings.transcribe_model() or (
            "whisper-1" if "//api.openai.com" in url else "whisper-large-v3"
        )
        return RemoteTranscriber(
            url, model, (groq_key if url == GROQ else "") or settings.secret("MIADI_TRANSCRIBE_KEY")
        )
    if wanted != "api" and find_spec("faster_whisper"):
        return LocalTranscriber(settings.whisper_model())
    remote, local = "set GROQ_API_KEY or MIADI_TRANSCRIBE_URL", "install miadi-console's [whisper] extra"
    ways = {"api": remote, "local": local}.get(wanted, f"{remote}, or {local}")
    raise Problem("no transcriber is set up", f"To get one, {ways}.")


def described() -> str:
    try:
        return choose().name
    except Problem as problem:
        return str(problem)
