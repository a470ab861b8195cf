"""Items put aside until a later time, shared by every console."""

import time
from collections.abc import Mapping

from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.store import Document


def document() -> Document:
    return Document(places.state("snoozes", "snoozes.json"))


def read() -> dict[str, float]:
    """For each key still asleep, when it wakes."""
    now = time.time()
    return {key: until for key, until in document().read().get("until", {}).items() if until > now}


def change(until: Mapping[str, float]) -> None:
    """A time in the past wakes the key."""
    with document().edit() as content:
        now = time.time()
        content["until"] = {key: at for key, at in {**content.get("until", {}), **until}.items() if at > now}
