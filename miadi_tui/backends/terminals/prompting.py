"""Typing to agents: check what the pane holds, type, and confirm from the agent's own record."""

import re
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from miadi_tui.backends.agents.kind import InputBox, Session
from miadi_tui.backends.platform import clock, files, places, processes, tmux, tmux_screen
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.text import visible
from miadi_tui.backends.terminals import job_viewers, shell_prompt
from miadi_tui.backends.terminals.terminal_records import Terminal

LONGEST_TEXT = 100_000
ECHO_WAIT = 10.0
RECORD_WAIT = 35.0  # the agent's prompt hooks run first, and may take 30 s
_PASTE_SETTLES = 0.4  # an Enter that comes sooner is taken for part of the paste
_LOOKS_AT_REST, _LOOK_EVERY = 6, 0.03


class NotTyped(Problem):
    """Nothing reached the pane, so it is safe to send the text again."""


class AtWork(NotTyped):
    """The agent is busy, or has a dialog open. That passes."""


class Unconfirmed(Problem):
    """The text was typed, or may have been. Only the user can decide to send it again."""


class Step(NamedTuple):
    """A step of typing that is about to be taken. With it, another process can finish the job."""

    stage: str  # `pasting`, then `entering`
    mark: dict[str, int]  # where the agent's records ended before the paste


def unwritable(terminal: Terminal) -> str:
    """Why this agent can be sent no text, now or once it is idle; empty if it can."""
    if not terminal.live:
        return "no agent runs in this pane"
    if terminal.kind.input_box is None:
        return f"there is no known way to write to {terminal.agent}"
    if terminal.pane is None:
        return "it has no pane until you open it" if terminal.job else "it runs outside this tmux server"
    if terminal.state == "unknown":
        return f"this agent does not say whether it is idle: {terminal.evidence}"
    return "" if terminal.session_id else "this agent does not say which session it has"


def runs_in_shell(terminal: Terminal, text: str) -> bool:
    """Whether this agent would run the text as a shell command, with no permission asked."""
    return (box := terminal.kind.input_box) is not None and box.runs_in_shell(text)


def _box(terminal: Terminal) -> InputBox:
    if terminal.kind.input_box is None:
        raise Problem(f"there is no known way to write to {terminal.agent}", "Write to it in its pane.")
    return terminal.kind.input_box


def _session(terminal: Terminal) -> Session:
    """Read afresh. A problem if the pane no longer shows that conversation."""
    session = terminal.kind.session(terminal.pid or 0, terminal.config)
    if session is None or session.session_id != terminal.session_id:
        raise Problem(f"{terminal.address} now holds another session")
    _box(terminal).check(session, terminal.address)
    return session


def reach(terminal: Terminal) -> tmux.Pane:
    """Its pane, if what is typed there now goes straight to this agent."""
    if terminal.pane is None or terminal.process is None or terminal.state == "unknown":
        raise Problem(unwritable(terminal) or "this agent has no pane")
    typed_to = terminal.viewer or terminal.process
    pane, standing = tmux.fresh(terminal.pane), processes.standing(typed_to.pid)
    occupant = shell_prompt.occupant(pane) or "a shell"
    if not (standing and standing.process == typed_to and standing.has_keyboard):
        raise Problem(f"{pane.address} now holds {occupant}, not that agent")
    # It may have a terminal of its own, as in vim's `:terminal`.
    if standing.group != shell_prompt.foreground(pane):
        raise Problem(
            f"the agent runs inside {occupant}, which gets what is typed in {pane.address}",
            "Write to it in its pane.",
        )
    _session(terminal)
    shown = (
        job_viewers.titled(tmux.title(pane), terminal.kind.sessions(terminal.config)) if terminal.job else ()
    )
    if any(each.job != terminal.job for each in shown):
        raise Problem(f"{pane.address} may be showing another background session", "Write to it in its pane.")
    return pane


def _idle(terminal: Terminal) -> tmux.Pane:
    pane, name = reach(terminal), terminal.name or "the agent"
    if (status := _session(terminal).status) == "waiting":
        raise AtWork(f"{name} has a dialog open, which would take the text as its answer")
    if status != "idle":
        raise AtWork(f"{name} is busy")
    return pane


def _ready(terminal: Terminal) -> tmux.Pane:
    """Its pane, if that also shows the agent's empty input."""
    screen = tmux_screen.screen(pane := _idle(terminal))
    if not screen.takes_input:
        raise Problem(f"tmux has input to {pane.address} turned off", "`select-pane -e` turns it on.")
    if (found := _box(terminal).read(screen)) is None:
        raise Problem(f"{pane.address} does not show the agent's input", "Close the view that is open there.")
    if not found.empty:
        raise Problem(f"something is already typed to the agent in {pane.address}", "Send or clear it there.")
    return pane


def _shown(terminal: Terminal, text: str) -> bool:
    found = _box(terminal).read(tmux_screen.screen(_idle(terminal)))
    return found is not None and _box(terminal).shows(found, text)


def _await_rest(terminal: Terminal, text: str) -> None:
    """On a busy machine, a paste is drawn well before the agent has finished with it."""

    def at_rest() -> bool:
        for _ in range(_LOOKS_AT_REST):
            if processes.at_work(terminal.pid or 0):
                return False
            time.sleep(_LOOK_EVERY)
        return True

    if clock.until(lambda: _shown(terminal, text), ECHO_WAIT):
        clock.until(at_rest, ECHO_WAIT)


def plain(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise Problem(f"the text has {len(text):,} characters, over the limit of {LONGEST_TEXT:,}")
    # An escape could end the paste early, and turn the rest into keys.
    return visible(re.sub("\r\n?", "\n", text)).strip()


def cleaned(terminal: Terminal, text: str, shell_allowed: bool) -> str:
    if not (text := plain(text)):
        raise Problem("there is no text to send")
    if runs_in_shell(terminal, text) and not shell_allowed:
        raise Problem("the agent would run this text as a shell command")
    return text


def typing_lock(terminal: Terminal) -> files.Lock:
    """Two senders would both find the input empty."""
    pane_id = terminal.pane.pane_id if terminal.pane else ""
    return files.Lock(places.state("locks", "typing", f"{pane_id}.lock"))


def _left_to_do(terminal: Terminal, text: str, begun: Step | None) -> str:
    """The stage to start from; empty if only the agent's record is awaited."""
    if begun:
        time.sleep(_PASTE_SETTLES)  # the last keys of a killed process may still be on their way
        try:
            if _shown(terminal, text):
                return "entering"
        except AtWork:
            if begun.stage == "pasting":
                raise
        if begun.stage == "entering":
            return ""
    _ready(terminal)
    return "pasting"


def send(
    terminal: Terminal,
    text: str,
    *,
    shell_allowed: bool = False,
    note: Callable[[Step], None] = lambda step: None,
    begun: Step | None = None,
) -> None:
    """One paste and one Enter. Returns once the agent has the text, else `NotTyped` or `Unconfirmed`.

    `note` hears of each step before it is taken. `begun` is the last that a killed sender noted.
    """
    with ExitStack() as held:
        try:
            text = cleaned(terminal, text, shell_allowed)
            held.enter_context(typing_lock(terminal))
            pane, box, session = reach(terminal), _box(terminal), _session(terminal)
            mark = begun.mark if begun else box.mark(session)
            arrived = box.receipt(session, text, mark)
            if begun and arrived():
                return
            if (stage := _left_to_do(terminal, text, begun)) == "pasting":
                note(Step(stage, mark))
        except AtWork:
            raise
        except Problem as problem:
            raise NotTyped(problem.cause, problem.fix) from None
        except OSError as error:
            raise NotTyped(explain(error)) from None
        done = f"the text was pasted in {pane.address} but not entered"
        try:
            if stage == "pasting":
                tmux.paste(pane, box.as_pasted(text))
                time.sleep(_PASTE_SETTLES)
            if stage:
                note(Step("entering", mark))
                if terminal.kind.digests_pastes:
                    _await_rest(terminal, text)
                if not clock.until(lambda: _shown(terminal, text), ECHO_WAIT):
                    raise Problem("the agent's input does not show that text alone")
                tmux.enter(pane)
            done = f"the text was entered in {pane.address} but not confirmed"
            if not clock.until(arrived, RECORD_WAIT):
                raise Problem("the agent has no record of it")
        except (Problem, OSError) as error:
            cause = error.cause if isinstance(error, Problem) else explain(error)
            raise Unconfirmed(f"{done}: {cause}", "Look there before you send it again.") from None
