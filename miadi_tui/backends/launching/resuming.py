"""Resuming a session that has no pane, in a new window."""

from contextlib import suppress

from miadi_tui.backends.agents import binding_trust, bindings, capture_paths, registry, resume_command
from miadi_tui.backends.agents.bindings import Bindings, Run
from miadi_tui.backends.agents.resume_command import ResumeCommand
from miadi_tui.backends.launching import starting
from miadi_tui.backends.platform import tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.restore.agent_launch import Launched
from miadi_tui.backends.restore.pane_survey import Census


def _last_run(agent: str, session_id: str, transcript: str, folder: str) -> Run:
    """As it was last launched. One that ran without the plugin is resumed with no flags."""
    with suppress(Problem, OSError):
        for run in reversed(Bindings(complete=True, following=False).read(capture_paths.bindings_path())):
            if run.session_id == session_id and run.argv:
                return run._replace(transcript=transcript or run.transcript)
    return Run(session_id, 0, 0, agent=agent, cwd=folder, argv=(agent,), transcript=transcript)


def prepare(agent: str, session_id: str, transcript: str, folder: str) -> tuple[Run, ResumeCommand]:
    """A problem if it cannot be resumed, or still runs: two agents would write one transcript."""
    run = _last_run(registry.named(agent).name, session_id, transcript, folder)
    running = bindings.sessions_in(bindings.config_folders([run]))
    if run.process() or any(each.session_id == session_id for each in running):
        raise Problem("that session is still running")
    launch = resume_command.launch(run, shared=binding_trust.lines_are_shared())
    if launch.refusal:
        raise Problem(f"it cannot be resumed: {launch.refusal}")
    if launch.redacted:
        raise Problem("its command held a secret", f"Put that back, and run it yourself: {launch.command}")
    return run, launch


def in_new_window(run: Run, launch: ResumeCommand, name: str = "") -> tmux.Pane:
    """Returns once the agent has that session."""
    pane = starting.shell_window(run.cwd, name)
    if doubt := Launched(pane, run, launch.command, Census()).verify():
        raise Problem(f"{pane.address}: {doubt}")
    return pane
