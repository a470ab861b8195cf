"""How full a session's context is, with its model and permission mode."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.agents.claude.running_summary import RunningSummary
from miadi_tui.backends.agents.kind import Gauge
from miadi_tui.backends.platform import fields, files, jsonl
from miadi_tui.backends.platform.problem import Problem

_SPANS = (64 * 1024, files.MIB, 8 * files.MIB)
_MARKS = (b'"usage"', b'"permissionMode"', b'"compactMetadata"')
_MODES = {
    "default": "manual",
    "acceptEdits": "accept edits",
    "bypassPermissions": "bypass",
    "dontAsk": "don't ask",
}
_USUAL_WINDOW, _LONG_WINDOW = 200_000, 1_000_000
_Latest = tuple[int, str, str]  # tokens, model and permission mode
_NOTHING = 0, "", ""


def _window(transcript: str, model: str, tokens: int) -> int:
    """Only hooks are told its size. Without their capture, it is judged from the model's name."""
    with suppress(Problem, OSError):
        folder = capture_paths.session_folder(transcripts.session_of(transcript))
        for stem in ("Stop", "PreToolUse"):
            for event in jsonl.read(capture_paths.event_log(folder, stem), last=_SPANS[0] // 4)[-1:]:
                told = fields.whole(event.get("context_window"), "context_window_size")
                if told >= tokens and fields.text(event, "model").partition("[")[0] in ("", model):
                    return told
    long = tokens > _USUAL_WINDOW or re.search(r"\[1m]|(?<!haiku)(?<=[a-z])-[5-9]\b", model)
    return _LONG_WINDOW if long else _USUAL_WINDOW


def _after(latest: _Latest, records: Iterable[dict[str, Any]], transcript: str) -> _Latest:
    tokens, model, mode = latest
    for record in records:
        if record.get("isSidechain"):
            continue
        if used := transcripts.usage(record):
            _, model, (sent, _, cached, written) = used
            tokens = sent + cached + written
        tokens = fields.whole(record.get("compactMetadata"), "postTokens") or tokens
        mode = fields.text(record, "permissionMode") or mode
    return tokens, model, mode


def _afresh(transcript: str) -> _Latest:
    for span in _SPANS:
        _, model, mode = latest = _after(_NOTHING, transcripts.records(transcript, _MARKS, span), transcript)
        if (model and (mode or span > _SPANS[0])) or span >= transcripts.size(transcript):
            break
    return latest


_latest = RunningSummary(_MARKS, _afresh, _after)


def read(transcript: str) -> Gauge:
    tokens, model, mode = _NOTHING
    with suppress(Problem, OSError):
        tokens, model, mode = _latest(transcript)
    family = re.search(r"claude-(?:\d+-)*([a-z]+)", model)
    window = _window(transcript, model, tokens) if tokens else 0
    return Gauge(tokens, window, family[1] if family else model, _MODES.get(mode, mode))
