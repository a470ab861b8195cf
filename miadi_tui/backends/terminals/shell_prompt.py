"""Whether a pane is a shell at an empty prompt, and typing a command there."""

import os
import re
import termios
import time
from typing import Literal

from miadi_tui.backends.platform import clock, processes, tmux, tmux_screen
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.tmux import Pane

Readiness = Literal["ready", "starting", "pending", "busy"]

STEP = 0.05
_SHELLS = frozenset(("sh", "ash", "bash", "dash", "fish", "ksh", "mksh", "zsh"))
# The first prompt sign on the line is also its end.
_EMPTY_PROMPT = re.compile(r"(?:(?![$#%>❯»λ➜→▶]\s).)*[$#%>❯»λ➜→▶]\s?")
_CONTINUATION = re.compile(r"(?:(?:d?quote|heredoc|cmdand|cmdor|pipe|for|if|while) ?)*> ")
_QUESTION = re.compile(r"(?:[?:]|[\[(]y/n[\])]) $", re.IGNORECASE)
_ANSWER_TIME = 0.5


def foreground(pane: Pane) -> int:
    """The process that has the pane's keyboard."""
    found = processes.standing(pane.pid)
    return found.foreground if found else 0


def occupant(pane: Pane) -> str:
    """What runs in the pane; empty for a shell, also one that is still starting."""
    argv = processes.launch(foreground(pane)).argv or (pane.command or "a program that has ended",)
    name = os.path.basename(argv[0]).lstrip("-")
    if name not in _SHELLS:
        return name
    operands = [word for word in argv[1:] if not word.startswith("-")]
    if not operands or {"-c", "--rcfile", "--init-file"} & set(argv):
        return ""
    return os.path.basename(operands[0])


def _edits_lines(tty: str) -> bool:
    descriptor = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        return not termios.tcgetattr(descriptor)[3] & termios.ICANON
    finally:
        os.close(descriptor)


def _at_line_start(pane: Pane, cursor: tmux_screen.Cursor) -> bool:
    """For a prompt we cannot recognise: Left moves the cursor only over text that was typed."""
    tmux.paste(pane, "\x1b[D", bracketed=False)
    if moved := clock.until(lambda: tmux_screen.cursor(pane).before != cursor.before, _ANSWER_TIME):
        tmux.paste(pane, "\x1b[C", bracketed=False)
    return not moved


def readiness(pane: Pane, cursor: tmux_screen.Cursor | None = None, *, probe: bool = True) -> Readiness:
    """Without `probe` nothing is sent, and a prompt that we cannot recognise counts as starting."""
    if occupant(pane):
        return "busy"
    cursor = cursor or tmux_screen.cursor(pane)
    if not cursor.before.strip() or _QUESTION.search(cursor.before):
        return "starting"
    # A prompt on the right stands well clear of the cursor.
    if cursor.after[:4].strip() or _CONTINUATION.fullmatch(cursor.before):
        return "pending"
    if _EMPTY_PROMPT.fullmatch(cursor.before):
        return "ready"
    if not cursor.before.endswith(" ") or not _edits_lines(cursor.tty):
        return "pending"
    if not probe:
        return "starting"
    return "ready" if _at_line_start(pane, cursor) else "pending"


def holds_line(pane: Pane, command: str, cursor: tmux_screen.Cursor | None = None) -> bool:
    """Whether the shell waits for Enter on `command` and nothing else."""
    cursor = cursor or tmux_screen.cursor(pane)
    whole = "".join(cursor.before.split()).endswith("".join(command.split()))
    return whole and not cursor.after[:4].strip() and not occupant(pane)


def await_prompt(pane: Pane, seconds: float) -> None:
    """Returns once the prompt has stood still for a moment."""
    deadline, looks = time.monotonic() + seconds, 0
    while True:
        state = readiness(pane)
        looks = looks + 1 if state == "ready" else 0
        if looks == 2:
            tmux.fresh(pane)
            return
        if not looks and time.monotonic() > deadline:
            reasons = {"busy": f"runs {occupant(pane)}", "pending": "has a line typed at its prompt"}
            raise Problem(f"{pane.address} {reasons.get(state, 'shows no shell prompt')}")
        time.sleep(STEP)
