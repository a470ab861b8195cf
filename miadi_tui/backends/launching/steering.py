"""Interrupting, stopping, forking and restarting an agent that runs."""

import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from miadi_tui.backends.agents import launchers
from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.agents.kind import InputBox, Session, TypedText
from miadi_tui.backends.agents.launchers import Launcher
from miadi_tui.backends.launching import starting
from miadi_tui.backends.platform import child, clock, files, processes, tmux, tmux_screen
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line
from miadi_tui.backends.restore.agent_launch import Launched, leave_note
from miadi_tui.backends.restore.pane_survey import Census
from miadi_tui.backends.terminals import prompting, shell_prompt
from miadi_tui.backends.terminals.terminal_records import Terminal

ANSWER_WAIT = 10.0
EXIT_WAIT = 20.0
_REDRAWN = 0.4  # its input is drawn a moment after its status changes


def _session(terminal: Terminal) -> Session | None:
    """A problem unless it is still the agent that was chosen."""
    if terminal.process is None or not terminal.process.alive:
        raise Problem(f"the agent in {terminal.address} has ended")
    session = terminal.kind.session(terminal.process.pid, terminal.config)
    if session and session.session_id != terminal.session_id:
        raise Problem(f"{terminal.address} now holds another session")
    return session


def _idle(terminal: Terminal) -> bool:
    return (session := _session(terminal)) is not None and session.status == "idle"


def _input(terminal: Terminal, pane: tmux.Pane) -> TypedText | None:
    return box.read(tmux_screen.screen(pane)) if (box := terminal.kind.input_box) else None


def interrupt(terminal: Terminal) -> str:
    """Returns once its turn is over, with the prompt that it took back, if it did."""
    idle = partial(_idle, terminal)
    if (box := terminal.kind.input_box) is None:
        raise Problem(f"there is no known way to interrupt {terminal.agent}")
    with prompting.typing_lock(terminal):
        pane = prompting.reach(terminal)
        before = _input(terminal, pane)
        if idle():
            raise Problem("its turn is already over")
        tmux.paste(pane, box.INTERRUPT, bracketed=False)
        if not clock.until(idle, ANSWER_WAIT):
            raise Problem("it is still at work", "Look at its pane.")
        time.sleep(_REDRAWN)
        # A prompt with no answer yet goes back into the input, where it would block the next one.
        if not (before and before.empty and (after := _input(terminal, pane)) and not after.empty and idle()):
            return ""
        tmux.paste(pane, box.CLEAR, bracketed=False)
        clock.until(lambda: (now := _input(terminal, pane)) and now.empty, ANSWER_WAIT)
        said = terminal.kind.conversation(path, last=files.MIB) if (path := _transcript(terminal)) else ()
        last = next(reversed([each.text for each in said if each.role == "person"]), "")
        return last if box.shows(after, last) else after.text


def _ask_to_leave(terminal: Terminal, process: processes.Process, box: InputBox) -> None:
    """Its turn is ended first, or a daemon would go on with it."""
    idle = partial(_idle, terminal)
    pane = prompting.reach(terminal)
    if not idle():
        tmux.paste(pane, box.INTERRUPT, bracketed=False)
        clock.until(idle, ANSWER_WAIT)
        time.sleep(_REDRAWN)
    typed = _input(terminal, pane)
    for key in (box.CLEAR if typed and not typed.empty else "") + terminal.kind.exit_keys:
        if process.alive:
            tmux.paste(pane, key, bracketed=False)
            time.sleep(_REDRAWN)
    clock.until(lambda: not process.alive, ANSWER_WAIT)


def stop(terminal: Terminal) -> None:
    """It ends as it would if its pane closed, with its hooks run and its conversation kept."""
    _session(terminal)
    if terminal.kind.exit_keys and terminal.process and (box := terminal.kind.input_box):
        with suppress(Problem):  # a signal ends what keys cannot reach
            _ask_to_leave(terminal, terminal.process, box)
    if terminal.job and (daemon := terminal.kind.daemon):
        kind, config = terminal.kind, terminal.config
        env = {**os.environ, **({} if config == kind.config() else {kind.config_variable: config})}
        ran = child.run([kind.name, *daemon.stop_arguments(terminal.job)], seconds=EXIT_WAIT, env=env)
        if ran.code:
            raise Problem(f"{kind.title} did not stop it: {one_line(ran.errors or ran.output, 300)}")
    if own := terminal.viewer if terminal.job else terminal.process:
        own.signal(signal.SIGTERM)
        own.signal(signal.SIGCONT)  # a suspended one must run to end
    if not clock.until(lambda: not any(each and each.alive for each in (own, terminal.process)), EXIT_WAIT):
        raise Problem(f"it has not ended after {EXIT_WAIT:.0f} seconds", "Look at its pane.")


def _transcript(terminal: Terminal) -> str:
    path = terminal.kind.transcript(terminal.session_id, terminal.config, terminal.cwd, terminal.transcript)
    return path if os.path.exists(path) else ""


def _again(terminal: Terminal, pane: tmux.Pane) -> tuple[Run, Launcher]:
    """A session resumes only in the folder where it began."""
    transcript, run = _transcript(terminal), starting.run_of(terminal)
    if not run.argv:
        raise Problem("its command line cannot be read")
    if terminal.job and transcript:  # before its first prompt, that is the one it was moved from
        run = run._replace(session_id=os.path.splitext(os.path.basename(transcript))[0])
    began = terminal.kind.started_in(transcript) if transcript else ""
    run = run._replace(transcript=transcript, cwd=began if os.path.isdir(began) else run.cwd)
    return run, launchers.as_it_is_now(run, tmux_screen.capture(pane, colours=False), transcript)


def _known(arguments: Sequence[str] | None, verb: str, terminal: Terminal) -> Sequence[str]:
    if arguments is None or not terminal.session_id:
        raise Problem(f"there is no known way to {verb} this {terminal.agent}")
    return arguments


def fork(terminal: Terminal) -> tmux.Pane:
    """A second agent, in a new window, that starts from a copy of this one's conversation."""
    run, launcher = _again(terminal, pane := prompting.reach(terminal))
    arguments = _known(run.kind.fork_arguments(run.session_id, launcher.flags), "fork", terminal)
    if not run.transcript:
        raise Problem("it has no conversation yet")
    return starting.open_window(run.cwd, launcher, arguments, f"{terminal.label}-fork", pane)


def restart(terminal: Terminal) -> None:
    """The same conversation in a new process, which reads its settings and plugins anew."""
    if terminal.role == "teammate":
        raise Problem("it would no longer be in its team", "Ask its lead for a new teammate.")
    with prompting.typing_lock(terminal):
        run, launcher = _again(terminal, pane := prompting.reach(terminal))
        if (typed := _input(terminal, pane)) and not typed.empty:
            raise Problem("something is typed to it, which would be lost", "Send or clear it there.")
        arguments = _known(run.kind.resume_arguments(run.session_id, launcher.flags), "resume", terminal)
        if not run.transcript:
            arguments = run.kind.start_arguments(launcher.flags, session_id=run.session_id)
        line = starting.in_folder(run.cwd, launcher.command(arguments))
        standing = processes.standing(terminal.viewer.pid if terminal.viewer else terminal.pid or 0)
        if standing and standing.group == pane.pid:  # no shell is left when it ends, so its pane closes
            pane = tmux.split(pane, run.cwd)
        leave_note(pane, run, line, "lost")
        stop(terminal)
        shell_prompt.await_prompt(pane, EXIT_WAIT)
        if doubt := Launched(pane, run, line, Census()).verify():
            raise Problem(doubt)
