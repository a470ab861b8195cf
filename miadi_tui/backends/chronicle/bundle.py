"""One take's folder, checked against its receipts. The same check serves the work tree and git."""

import json
import posixpath
import re
from collections.abc import Callable
from hashlib import sha256
from typing import Any, NamedTuple

from miadi_tui.backends.platform import clock, fields, files
from miadi_tui.backends.platform.text import decode

SCHEMA = "miadi.episode-capture.v1"
RECORD = "capture.json"
PURPOSE = "purpose.json"
LARGEST_TEXT = files.MIB
AUDIO = (".m4a", ".mp4", ".mov", ".wav", ".aac", ".flac", ".webm", ".mp3", ".ogg", ".opus")
_NO_FILE_NAME = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # the surrogates between stand for raw bytes
_DIGEST = re.compile("[0-9a-fA-F]{64}")


class InvalidTake(Exception):
    """What keeps a take waiting."""


class Output(NamedTuple):
    language: str
    path: str  # from the episode's folder
    sha256: str
    text: str


class Bundle(NamedTuple):
    reason: str = ""  # empty when the receipts hold
    signature: str = ""  # of capture.json, which holds the receipts of the rest
    episode: str | None = None  # the folder it says it belongs to
    when: float | None = None
    audio: str = ""
    outputs: tuple[Output, ...] = ()
    arrived: float | None = None  # if `when` is the time of speaking, which may be long before
    purpose: str | None = None  # None with no such file

    @property
    def labelling(self) -> bool:
        """A note on an example, which is no part of the conversation."""
        return self.purpose == "labelling"

    @property
    def translation(self) -> Output | None:
        for output in self.outputs:
            if output.language == "en":
                return output
        return None

    @property
    def english(self) -> str:
        return output.text if (output := self.translation) else ""


def _not_json(word: str) -> None:
    raise ValueError(f"{word} is no JSON value")


_STRICT = json.JSONDecoder(parse_constant=_not_json)


def _record(data: bytes) -> dict[str, Any]:
    if data.startswith(b"\xef\xbb\xbf"):
        raise InvalidTake(f"{RECORD} starts with a byte-order mark; save it without one")
    try:
        record = _STRICT.decode(decode(data))
    except (ValueError, RecursionError) as error:
        raise InvalidTake(f"{RECORD} is not valid JSON: {error}") from None
    schema = record.get("schema") if isinstance(record, dict) else None
    if schema != SCHEMA:
        raise InvalidTake(f"{RECORD} has schema {schema!r:.80}, not {SCHEMA}")
    return record  # type: ignore[no-any-return]


def _size(written: object) -> int | None:
    try:
        size = float(written) if type(written) in (int, float, str) else -1.0  # type: ignore[arg-type]
    except (ValueError, OverflowError):
        return None
    return int(size) if size >= 0 and size.is_integer() else None


def _matches(data: bytes, size: int, digest: str) -> bool:
    """git may have converted the line endings either way since the receipt was written."""
    if len(data) != size:
        data = data.replace(b"\r\n", b"\n")
    if len(data) != size:
        data = data.replace(b"\n", b"\r\n")
    return len(data) == size and sha256(data).hexdigest() == digest


def _output(receipt: object, folder: str, read: Callable[[str], bytes]) -> Output:
    if not isinstance(receipt, dict):
        raise InvalidTake("a transcription output is not an object")
    path, digest = receipt.get("relativePath"), receipt.get("sha256")
    if not isinstance(path, str) or not path.startswith(folder) or _NO_FILE_NAME.search(path):
        raise InvalidTake(f"relativePath {path!r:.200} is not inside {folder}")
    if posixpath.normpath(path) != path:
        raise InvalidTake(f"relativePath {path!r:.200} is not a normalised path")
    name = path[len(folder) :]
    if name.rpartition("/")[2] != receipt.get("filename"):
        raise InvalidTake(f"relativePath {path!r:.200} does not end in its filename")
    if (size := _size(receipt.get("bytes"))) is None:
        raise InvalidTake(f"the receipt of {name} has no valid bytes count")
    if not isinstance(digest, str) or not _DIGEST.fullmatch(digest):
        raise InvalidTake(f"the receipt of {name} has no valid sha256")
    if name.lower().endswith(AUDIO):
        raise InvalidTake(f"{name} is listed as a transcription, and audio is never opened")
    data, digest = read(name), digest.lower()
    if not _matches(data, size, digest):
        if len(data) != size:
            raise InvalidTake(f"{name} is {len(data):,} bytes, and its receipt says {size:,}")
        raise InvalidTake(f"{name} does not match the sha256 in its receipt")
    text = decode(data).replace("\r\n", "\n").strip()
    return Output(str(receipt.get("language")), path, digest, text)


def _purpose(read: Callable[[str], bytes]) -> str | None:
    try:
        return fields.text(json.loads(decode(read(PURPOSE))), "purpose").strip().lower()
    except InvalidTake:
        return None
    except (ValueError, RecursionError):
        return ""


def check(take: str, read: Callable[[str], bytes]) -> Bundle:
    """`read` gives a file of the take's folder, or raises `InvalidTake`. Stops at the first failure."""
    signature = ""
    try:
        data = read(RECORD)
        signature = sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:32]
        record = _record(data)
    except InvalidTake as invalid:
        return Bundle(str(invalid), signature)
    transcription = fields.part(record, "transcription")
    receipts, outputs, reason = fields.items(transcription, "outputs"), [], ""
    try:
        if not receipts:
            raise InvalidTake("no transcription outputs")
        for receipt in receipts:
            outputs.append(_output(receipt, f"captures/{take}/", read))
        if "en" not in [output.language for output in outputs]:
            raise InvalidTake("no English translation")
    except InvalidTake as invalid:
        reason = str(invalid)
    return Bundle(
        reason,
        signature,
        str(fields.part(record, "episode").get("path") or ""),
        clock.parse(transcription.get("timestamp")) or clock.parse(record.get("storedAt")),
        str(fields.part(record, "source").get("filename") or transcription.get("sourceFilename") or ""),
        tuple(outputs),
        clock.parse(record.get("storedAt")) if "recordedAt" in fields.part(record, "source") else None,
        _purpose(read),
    )
