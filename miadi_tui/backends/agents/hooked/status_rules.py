"""An agent's status, from three witnesses. Hooks miss endings, a title lags, and a file shows no dialog."""

import time
from typing import NamedTuple

from miadi_tui.backends.agents.hooked.reports import Report
from miadi_tui.backends.agents.hooked.transcript_form import Progress
from miadi_tui.backends.agents.kind import Status

_TITLE_LAGS = 3  # seconds
_HOOK, _TITLE, _FILE = "its hook", "its pane's title", "its transcript"


class Verdict(NamedTuple):
    status: Status
    witness: str = ""
    since: float = 0


def judge(report: Report | None, titled: Status, progress: Progress | None, launched: float) -> Verdict:
    """`progress` is None if its session is not known. A turn that was open at its launch was cut off."""
    report = report or Report()
    said, at = report.status, report.at
    stage, changed = (progress.stage, progress.at) if progress else ("", 0)
    working, since = stage == "working" and changed >= launched, max(at, changed, launched)
    if titled == "waiting":
        return Verdict(titled, _TITLE, at if said == "waiting" else since)
    if said == "idle" and not (working and changed > at):
        return Verdict(said, _HOOK, at)
    if titled == "busy":
        return Verdict(titled, _TITLE, since)
    over = (not working and changed > at) or (titled == "idle" and time.time() - at > _TITLE_LAGS)
    if said in ("busy", "waiting") and not over:
        return Verdict(said, _HOOK, at)
    if titled:
        return Verdict(titled, _TITLE, since)
    return Verdict("busy" if working else "idle", _FILE, since) if progress else Verdict("unknown")
