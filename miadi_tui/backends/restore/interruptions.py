"""Puts the agents that a crash cut off in the queue, with what each was doing."""

from contextlib import suppress

from miadi_tui.backends.agents import resume_command, turn_log
from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.redact import redact
from miadi_tui.backends.platform.text import one_line

_WAIT = "Its background wait has ended: "


def describe(run: Run) -> str:
    """Empty if it had finished, and was waiting for nothing, or if it has run on in the background."""
    if (daemon := run.kind.daemon) and daemon.running_job(run.session_id, run.config_folder):
        return ""
    with suppress(Problem, OSError):
        if run.ending in ("", "hangup", "crash", "lost") and (transcript := resume_command.transcript(run)):
            work = run.kind.unfinished(transcript, run.pid, run.config_folder, run.began)
            sentences = []
            if work.cut_off:
                doing = work.tool or run.kind.last_exchange(transcript).prompt
                state = "It was waiting for you" if work.asking else "It was at work"
                sentences.append(f"{state}: {one_line(redact(doing))[:300]}" if doing else f"{state}.")
            if work.waits:
                sentences.append(_WAIT + ", ".join(f"`{wait}`" for wait in work.waits))
            return "\n\n".join(sentences)
    return ""


def queue(run: Run, description: str) -> None:
    if description:
        turn_log.ended(run.session_id, "interrupted", description)


def continuation(description: str) -> str:
    """The prompt that makes the agent go on."""
    *work, last = description.split("\n\n")
    if not last.startswith(_WAIT):
        return "continue"
    return f"A crash ended {last.removeprefix(_WAIT)}. Start it again{', then continue' * bool(work)}."
