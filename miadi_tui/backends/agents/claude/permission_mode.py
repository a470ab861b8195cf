"""The permission mode that a running Claude Code is in. The user may have changed it since its launch."""

import re
from collections.abc import Sequence

from miadi_tui.backends.agents.flags import Option, without
from miadi_tui.backends.platform import fields, files, jsonl

FLAG, BYPASS = "--permission-mode", "--dangerously-skip-permissions"
_MAY_BYPASS = "--allow-dangerously-skip-permissions"
_FOOTER = re.compile(r"^ *(?:⏵⏵|⏸) (manual|plan|accept edits|auto|bypass|don.t ask)\b", re.MULTILINE)
_SHOWN = {
    "manual": "manual",
    "plan": "plan",
    "accept edits": "acceptEdits",
    "auto": "auto",
    "bypass": "bypassPermissions",
}
_WIDENING = ("plan", "dontAsk", "manual", "acceptEdits", "auto", "bypassPermissions")


def narrowest(*modes: str) -> str:
    """Of those that are not empty. One that we do not know, such as `default`, counts as manual."""
    known = [mode if mode in _WIDENING else "manual" for mode in modes if mode]
    return min(known, key=_WIDENING.index, default="")


def in_footer(shown: str) -> str:
    found = _FOOTER.findall(shown.rpartition("───")[2])
    return _SHOWN.get(found[-1], "dontAsk") if found else ""


def current(shown: str, transcript: str) -> str:
    """From the footer. While that is hidden, the transcript may be behind, so it counts only to narrow."""
    if mode := in_footer(shown):
        return mode
    records = jsonl.read(transcript, last=files.MIB) if transcript else []
    last = next(filter(None, (fields.text(record, "permissionMode") for record in reversed(records))), "")
    return last if last in ("plan", "dontAsk") else "manual"


def pinned(options: Sequence[Option], mode: str) -> list[Option]:
    """The options, changed to start in that mode."""
    kept = without(options, FLAG)
    if mode == "bypassPermissions":
        return kept if (BYPASS,) in kept else [*kept, (FLAG, mode)]
    return [*((_MAY_BYPASS,) if option == (BYPASS,) else option for option in kept), (FLAG, mode)]
