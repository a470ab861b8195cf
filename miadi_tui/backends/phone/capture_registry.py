"""The Miadi capture registry. Its wire form is unconfirmed, and all that we assume of it is here."""

import os
from glob import escape, glob

from miadi_tui.backends.chronicle.transcriptions import Transcription
from miadi_tui.backends.phone import address, service_calls, settings
from miadi_tui.backends.platform import fields, files, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document

SECONDS = 10


def _path(take: str) -> str:
    return places.state("phone", "unregistered", f"{take}.json")


def queue(job: Transcription) -> None:
    Document(_path(job.take)).write({"filename": job.filename})


def is_queued(take: str) -> bool:
    return os.path.exists(_path(take))


def flush() -> None:
    """Register what is queued. What fails stays queued."""
    url, trouble = f"{settings.registry_url()}/api/captures", ""
    for path in sorted(glob(f"{escape(places.state('phone', 'unregistered'))}/*.json")):
        if not (filename := Document(path).read().get("filename")):
            continue
        uri = f"{address.public()}/api/captures/audio/{filename}"
        capture = {"filename": filename, "kind": "audio", "origin": "captured", "uri": uri}
        response = service_calls.call("POST", url, SECONDS, json=capture)
        # A web page is some other program on that port.
        refused = (
            response.text.lstrip().startswith("<") or fields.parse(response.text).get("success") is False
        )
        if (response.is_success and not refused) or response.status_code == 409:  # it has this one already
            files.remove(path)
        else:
            trouble = service_calls.complaint(response)
    if trouble:
        raise Problem(trouble)
