"""The shell command that resumes a run. The bindings file may be shared, so nothing in it is trusted."""

import os
from typing import NamedTuple

from miadi_tui.backends.agents import binding_trust, launchers
from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.agents.command_words import BARE_WORD, expansion, is_redacted, owned, quote
from miadi_tui.backends.agents.flags import without
from miadi_tui.backends.platform.problem import Problem


class ResumeCommand(NamedTuple):
    command: str = ""
    refusal: str = ""  # why it must not be started
    doubt: str = ""  # the part that another account may have written

    @property
    def redacted(self) -> bool:
        return is_redacted(self.command)


def transcript(run: Run) -> str:
    """Where the session's transcript is; empty if it is gone."""
    if not BARE_WORD.fullmatch(run.session_id):
        return ""
    return run.kind.transcript(run.session_id, run.config_folder, run.cwd, run.transcript)


def last_active(run: Run) -> float:
    try:
        return max(run.at, os.stat(run.transcript).st_mtime)
    except (OSError, ValueError):
        return run.at


def refusal(run: Run) -> str:
    """Why it must not be started; empty if it may."""
    if run.kind.resume_arguments(run.session_id) is None:
        return f"there is no known way to resume {run.agent}"
    if not BARE_WORD.fullmatch(run.session_id):
        return "its session id is not a plain word"
    # Notes and tide's snapshots are this user's own, and name no transcript.
    if run.kind.finds_transcripts or (run.place and run.place.socket):
        if not os.path.exists(path := transcript(run)):
            return "its transcript is gone"
        if not owned(path) or not owned(run.config_folder or path):
            return "it belongs to another account"
    if not is_redacted(run.cwd) and not (os.path.isabs(run.cwd) and os.path.isdir(run.cwd)):
        return f"its folder {run.cwd} is gone"
    return ""


def _doubt(run: Run) -> str:
    """What none of this account's own files bears out."""
    if binding_trust.vouched_for(run):
        return ""
    kind, launcher = run.kind, launchers.of_run(run)
    program, options = launcher.program, [each for each in launcher.options if each not in launcher.supplied]
    usual = ("", kind.config(), os.path.expanduser(kind.usual_config))
    parts = [option[0] for option in without(options, *kind.flags.harmless)]
    runs = next((os.path.basename(word) for word in expansion(program) if "=" not in word), program)
    if runs != run.agent:
        parts.insert(0, program)
    if run.config_folder not in usual:
        parts.append("its config folder")
    if any(run.provider):
        parts.append("its provider")
    if kind.started_in(transcript(run)) != run.cwd:
        parts.append("its folder")
    return ", ".join(parts)


def launch(run: Run, *, shared: bool, seen_mode: str = "") -> ResumeCommand:
    """`shared` says that other accounts can write the binding lines. `seen_mode` is from its screen."""
    if refused := refusal(run):
        return ResumeCommand(refusal=refused)
    kind, config = run.kind, run.config_folder
    usual = config == os.path.expanduser(kind.usual_config) and not run.config
    resumed = run._replace(config="" if usual else config, transcript=transcript(run))
    launcher = launchers.as_it_last_was(resumed, seen_mode)
    try:
        folder = quote(run.cwd + "/" * run.cwd.endswith("\n"))  # `$(…)` drops a final newline
        if kind.daemon and (job := kind.daemon.running_job(run.session_id, config)):  # it outlived its pane
            call = launchers.plain(kind, config).command(kind.daemon.attach_arguments(job))
        else:
            call = launcher.command(kind.resume_arguments(run.session_id, launcher.flags) or ())
    except (UnicodeError, Problem):
        return ResumeCommand(refusal="its command line is not text")
    return ResumeCommand(f"cd {folder} && {call}", doubt=_doubt(run) if shared else "")
