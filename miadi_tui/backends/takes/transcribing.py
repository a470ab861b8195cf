"""A take that the phone service is still transcribing waits for that, whatever its folder says."""

from collections.abc import Mapping

from miadi_tui.backends.chronicle.take import Take
from miadi_tui.backends.chronicle.transcriptions import Transcription


def explained(takes: list[Take], jobs: Mapping[tuple[str, str], Transcription]) -> list[Take]:
    if not jobs:
        return takes
    return [
        take._replace(reason=job.reason, job=job.state)
        if take.state == "waiting" and (job := jobs.get((take.episode.name, take.name)))
        else take
        for take in takes
    ]
