"""A log for each session, of how its turns began and ended. Hooks import this: keep its imports light."""

import os
import time

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.platform import files, jsonl, places

VERSION = 1
KEPT_CHARACTERS = 2000


def folder() -> str:
    return places.state("turns")


def path(session_id: str) -> str:
    return os.path.join(folder(), capture_paths.plain_id(session_id, "session_id") + ".jsonl")


def _add(session_id: str, *events: str, **facts: object) -> None:
    """In one write. The facts are of the last event."""
    records = [{"version": VERSION, "event": event, "at": time.time()} for event in events]
    records[-1] |= facts
    files.append(path(session_id), b"".join(map(jsonl.encode, records)))


def _beginning(by_user: bool | None) -> list[str]:
    return [] if by_user is None else ["prompted" if by_user else "woken"]


def began(session_id: str, *, by_user: bool) -> None:
    """If not by the user, then by a take or a peer. It changes nothing for a turn that has begun."""
    _add(session_id, *_beginning(by_user))


def reported(session_id: str) -> None:
    """A task of its own has reported back, so it carries on an earlier turn."""
    _add(session_id, "reported")


def prolonged(session_id: str) -> None:
    """The turn went on after its last ending, because a hook refused to let it stop."""
    _add(session_id, "prolonged")


def paused(session_id: str, *, by_user: bool | None = None) -> None:
    """It has stopped until its subagents report."""
    _add(session_id, *_beginning(by_user), "paused")


def ended(
    session_id: str,
    outcome: str,
    words: str,
    *,
    watched: bool = False,
    at: float = 0,
    by_user: bool | None = None,
) -> None:
    """`words` must be redacted. `watched` says that its pane was before the user.

    `by_user` logs its beginning too. Another witness's ending must not come between the two.
    """
    kept = words[:KEPT_CHARACTERS] if outcome == "error" else words[-KEPT_CHARACTERS:]
    at = at or time.time()
    # Named by its time, so that two consoles that witness one ending log the same one.
    _add(
        session_id,
        *_beginning(by_user),
        "ended",
        at=at,
        end=f"{at:.6f}",
        outcome=outcome,
        words=kept,
        watched=watched,
    )


def seen(session_id: str, end: str, value: bool = True) -> None:
    _add(session_id, "seen" if value else "unseen", end=end)
