"""Every event of Pi, Codex and Gemini. It answers nothing, so each agent's own dialogs decide."""

import os
import time
from typing import Any

from miadi_tui.backends.agents import capture_paths, registry, turn_log
from miadi_tui.backends.agents.hooked import binding_lines, drawn_box, reports, titled_panes
from miadi_tui.backends.agents.hooked.hooked_kind import NAMED_BY, Event, HookedKind
from miadi_tui.backends.agents.hooked.reports import Report
from miadi_tui.backends.platform import attention, fields, procfs
from miadi_tui.backends.platform.one_read import one_read
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.processes import Process
from miadi_tui.backends.platform.redact import redact, redact_json


def _described(report: Report, payload: dict[str, Any]) -> Report:
    path = fields.text(payload, "transcript_path")
    return report._replace(
        cwd=report.cwd or fields.text(payload, "cwd"),
        transcript=path or report.transcript,
        name=redact(fields.text(payload, "name")),
        argv=report.argv or tuple(redact_json({"argv": list(fields.words(payload, "argv"))})["argv"]),
        window=fields.whole(payload, "context_window") or report.window,
    )


def _after(report: Report, event: Event) -> Report:
    now = report._replace(at=time.time(), status="busy" if event.busy else "idle", waiting_for="", asks="")
    match event.what:
        case "named":
            return report
        case "start" if report.status:  # it compacted or reloaded, perhaps in the middle of a turn
            return report
        case "prompt":
            return now._replace(status="busy", prompt=drawn_box.checksum(event.text), prompted_at=now.at)
        case "asking":
            asks = redact(event.text)[: turn_log.KEPT_CHARACTERS]
            return now._replace(status="waiting", waiting_for=event.waiting_for, asks=asks)
    return now


def _log_ending(kind: HookedKind, process: Process, report: Report, reply: str) -> None:
    progress = kind.progress(kind.transcript(report.session_id, "", report.cwd, report.transcript))
    if progress.stage == "error":
        turn_log.ended(report.session_id, "error", redact(progress.turn.last_message))
    elif progress.stage != "cancelled":
        titled = titled_panes.holding(process.pid)
        watched = titled is not None and titled.pane.pane_id in attention.panes(titled.pane.server.socket)
        turn_log.ended(
            report.session_id, "done", redact(reply or progress.turn.last_message), watched=watched
        )


@one_read()
def handle(payload: dict[str, Any]) -> None:
    if not isinstance(kind := registry.named(os.environ.get(NAMED_BY, "")), HookedKind):
        raise Problem(f"{NAMED_BY} names no agent that this hook serves")
    session_id = capture_paths.plain_id(payload.get("session_id"), "session_id")
    if not (event := kind.event(payload)) or not (process := kind.caller(session_id)):
        return
    if kind.is_headless(procfs.argv(process.pid)) or not procfs.reads_a_terminal(process.pid):
        return  # such as one that another agent runs as a tool
    with reports.lock(kind.name):
        known = reports.readable(kind.name, process)
        known = known if known and known.session_id == session_id else None
        if event.what == "end":
            if known:  # it may say so several times
                if event.text == "other" and known.status != "idle":  # its transcript will say cancelled
                    turn_log.ended(session_id, "interrupted", "It was at work when a signal ended it.")
                binding_lines.end(kind, process, known, event.text)
                reports.remove(kind.name, process.pid)
            return
        report = _after(_described(known or Report(session_id=session_id), payload), event)
        if event.what in ("prompt", "stop"):
            kind.mend_transcript(report)
        if event.what == "prompt":
            turn_log.began(session_id, by_user=not payload.get("unprompted"))
        elif event.what == "stop":
            _log_ending(kind, process, report, event.text)
        kind.update(process, report, event.text if event.what == "start" else "")
        if known is None:
            reports.sweep(kind.name)
