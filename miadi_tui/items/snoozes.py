"""Items put aside until a later time, shared by every console."""

import os
import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import Need, Source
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


def keys_of(need: Need) -> tuple[str, ...]:
    """Its own key first. A snooze that was stored without an occasion covers any."""
    return (need.key, need._replace(occasion="").key) if need.occasion else (need.key,)


def wakes(need: Need, until: Mapping[str, float]) -> float:
    """Zero if it is awake."""
    return max(until.get(key, 0) for key in keys_of(need))


class Snoozes(NamedTuple):
    until: Mapping[str, float]
    problems: tuple[str, ...] = ()
    needs: tuple[Need, ...] = ()


class SnoozesSource(Source[Snoozes]):
    def read(self) -> Snoozes:
        try:
            found = Snoozes(read())
        except Problem as problem:
            found = Snoozes({}, (str(problem),))
        self.period = min([Source.period, *(until - time.time() for until in found.until.values())])
        return found

    def watched(self) -> Iterable[str]:
        return [os.path.dirname(document().path)]

    def start(self) -> None:
        files.make_folder(os.path.dirname(document().path))
