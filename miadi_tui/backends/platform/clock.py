"""Times are seconds since the epoch everywhere, and text only in files and on screen."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")


def until(condition: Callable[[], T], seconds: float, step: float = 0.05) -> T:
    """The first true value of `condition`, or its last once `seconds` have passed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and (left := deadline - time.monotonic()) > 0:
        time.sleep(min(step, left))
    return value


def iso(seconds: float | None = None) -> str:
    """UTC with milliseconds, as the kit writes it: `2026-09-06T10:00:00.000Z`."""
    whole, milliseconds = divmod(round((time.time() if seconds is None else seconds) * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(whole))}.{milliseconds:03d}Z"


def parse(text: object) -> float | None:
    """An ISO time (local if it names no zone), or None for anything else."""
    from datetime import datetime

    try:
        return datetime.fromisoformat(text).timestamp() if isinstance(text, str) else None
    except (ValueError, OverflowError):
        return None


def local(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def span(seconds: float) -> str:
    """A duration in its largest unit: `4s`, `9m`, `3h`, `12d`, `2y`."""
    for unit, size in (("y", 31_536_000), ("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def age(then: float) -> str:
    return span(time.time() - then)
