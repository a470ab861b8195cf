"""Which background session each pane shows. The process in the pane is only a viewer of it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.agents.hooked import binding_lines
from miadi_tui.backends.agents.hooked.reports import Report
from miadi_tui.backends.agents.kind import Session
from miadi_tui.backends.platform import tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.tmux import Pane
from miadi_tui.backends.terminals.terminal_records import Terminal


def _opened(viewer: Session, jobs: Sequence[Session]) -> Session | None:
    """The job that it was opened on, by its id or a part of its name."""
    near = [job for job in jobs if viewer.job and job.config == viewer.config]
    named = [job for job in near if job.job == viewer.job]
    named = named or [job for job in near if viewer.job.casefold() in job.name.casefold()]
    return named[0] if len(named) == 1 else None


def titled(title: str, sessions: Sequence[Session]) -> list[Session]:
    """The jobs on show that a pane's title may mean. A viewer that changes job tells it nowhere else."""
    fitting = [each for each in sessions if each.watched and each.name and title.endswith(each.name)]
    return [each for each in fitting if len(each.name) == max(len(other.name) for other in fitting)]


def shown(viewers: Mapping[Pane, Session], jobs: Sequence[Session]) -> dict[Pane, Session]:
    """Each job in one pane at most. A viewer keeps its own while it shows the list of them."""
    opened = {pane: job for pane, viewer in viewers.items() if (job := _opened(viewer, jobs))}
    found = {pane: job for job, pane in {job: pane for pane, job in opened.items()}.items()}
    for pane in viewers:
        strays = [job for job in jobs if job.watched and job not in found.values()]
        if strays and not (pane in found and found[pane].watched):
            with suppress(Problem):  # the pane may have closed
                if len(named := titled(tmux.title(pane), strays)) == 1:
                    found[pane] = named[0]
    return found


def bind(terminal: Terminal, runs: Sequence[Run]) -> None:
    """A viewer runs no hook, so whoever sees it writes its line, unless the latest already says as much."""
    kind, name, viewer = terminal.kind, terminal.session_id, terminal.viewer
    if not (viewer and terminal.process and kind.daemon):
        return
    last = next((run for run in reversed(runs) if run.session_id == name or run.pid == viewer.pid), None)
    if last and (last.session_id, last.pid) == (name, viewer.pid):
        return
    transcript = kind.transcript(name, terminal.config, terminal.cwd)
    if name in os.path.basename(transcript):  # until then, there is nothing to resume under this id
        report = Report(
            session_id=name,
            cwd=kind.started_in(transcript) or terminal.cwd,
            transcript=transcript,
            name="" if terminal.unnamed else terminal.name,
            argv=tuple(kind.daemon.command_line(terminal.job, terminal.config)),
        )
        binding_lines.attached(kind, terminal.process, report, viewer)
