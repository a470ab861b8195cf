"""Hooks never speak to the agent about their own failures; they leave them here for the console."""

from __future__ import annotations

from miadi_tui.backends.platform import clock, files, jsonl, places
from miadi_tui.backends.platform.problem import explain

VERSION = 1
SHOWN_BYTES = 64 * 1024


def log_path() -> str:
    return places.state("hook-failures.jsonl")


def record(where: str, error: BaseException) -> None:
    """Never raises: the disk that failed the hook may fail this too."""
    try:
        from miadi_tui.backends.platform.redact import redact

        cause = redact(explain(error))[:1000]
        jsonl.append(log_path(), {"version": VERSION, "at": clock.iso(), "where": where, "cause": cause})
    except Exception:
        pass


def recent() -> list[tuple[float, str, str]]:
    """Time, hook and cause of the latest failures, oldest first."""
    return [
        (clock.parse(line.get("at")) or 0.0, str(line.get("where")), str(line.get("cause")))
        for line in jsonl.read(log_path(), last=SHOWN_BYTES)
    ]


def dismiss() -> None:
    files.remove(log_path())
