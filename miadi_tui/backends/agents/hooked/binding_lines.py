"""The binding lines of an agent that our hook follows. Each fact is from its process, not the hook's."""

import os

from miadi_tui.backends.agents import capture_paths, teams
from miadi_tui.backends.agents.binding_line import ATTACHED, BindingLine
from miadi_tui.backends.agents.hooked import titled_panes
from miadi_tui.backends.agents.hooked.reports import Report
from miadi_tui.backends.agents.hooked.titled_panes import Titled
from miadi_tui.backends.agents.kind import AgentKind
from miadi_tui.backends.platform import clock, files, jsonl, processes, procfs
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.processes import Process

_CARRIED = ("MIADI_TEAM", "MIADI_LAUNCH_ALIAS", "MIADI_CHRONICLE_PROD_EPISODE")


def _line(kind: AgentKind, process: Process, report: Report, titled: Titled | None) -> BindingLine:
    from miadi_tui.backends.chronicle import agent_episode
    from miadi_tui.backends.chronicle.settings import CHRONICLE_ROOT

    _, argv, env = processes.launch(process.pid, (kind.config_variable, *_CARRIED))
    provider = kind.provider.read(processes.launch(process.pid, kind.provider.names).variables)
    argv, cwd, episode = report.argv or argv, report.cwd, env.get("MIADI_CHRONICLE_PROD_EPISODE", "")
    team = env.get("MIADI_TEAM") or (titled.pane.team if titled else "")
    line = BindingLine(
        at=clock.iso(),
        agent=kind.name,
        session_id=report.session_id,
        cwd=cwd,
        transcript_path=report.transcript,
        host=os.uname().nodename.partition(".")[0],
        pid=process.pid,
        argv=argv,
        launch_alias=env.get("MIADI_LAUNCH_ALIAS", ""),
        name={"name": report.name, "source": "user"} if report.name else {},
        team=teams.load().resolve(team, (titled.pane.session if titled else "", report.name), cwd) or {},
        episode=agent_episode.resolve(CHRONICLE_ROOT(), cwd, argv, episode) or {},
        pid_start=process.started,
        boot_id=procfs.boot_id(),
        env={**env, **dict(provider.variables)},
        withheld=provider.withheld,
    )
    if titled is None:
        return line
    pane, server = titled.pane, titled.pane.server
    place = {"session": pane.session, "window": pane.window, "pane": pane.position, "pane_id": pane.pane_id}
    group = {"group": titled.group} if titled.group else {}
    return line._replace(
        tmux={**place, "socket": server.socket},
        tmux_server={"pid": server.pid, "started": server.started, **group},
    )


def _append(line: BindingLine) -> None:
    from miadi_tui.backends.platform.redact import redact_json

    encoded = jsonl.encode(redact_json(line.stored()))
    files.append(
        capture_paths.bindings_path(), encoded, mode=files.mode_within(capture_paths.root()), sync=True
    )
    if line.event == "session.start" and capture_paths.root() != capture_paths.own_root():
        files.append(capture_paths.own_launches(line.session_id), encoded, sync=True)


def refresh(kind: AgentKind, process: Process, report: Report, source: str) -> str:
    """Writes a line if the session is new, renamed or moved. Returns what the lines now stand for."""
    titled = titled_panes.holding(process.pid)
    if titled is None and report.bound:
        return report.bound
    bound = f"{titled.pane.address if titled else ''} {report.name}"
    if bound != report.bound:
        event = "session.observed" if report.bound else "session.start"
        _append(_line(kind, process, report, titled)._replace(event=event, source=source))
    return bound


def attached(kind: AgentKind, job: Process, report: Report, viewer: Process) -> None:
    """How it was launched is the job's. The pane, and the process whose end counts, are the viewer's."""
    if titled := titled_panes.holding(viewer.pid, titled_panes.ask()):
        line = _line(kind, job, report, titled)._replace(pid=viewer.pid, pid_start=viewer.started)
        _append(line._replace(event="session.start", source=ATTACHED))


def end(kind: AgentKind, process: Process, report: Report, reason: str) -> None:
    """An agent gives the same reason for a hang-up as for the user's own exit, so tmux is asked."""
    titled, gone = None, ""
    if report.bound.partition(" ")[0]:
        try:
            titled = titled_panes.holding(process.pid, titled_panes.ask())
            gone = "" if titled else "pane"
        except Problem:
            gone = "server"
    line = _line(kind, process, report, titled)
    _append(line._replace(event="session.end", source="other" if gone else reason, tmux_gone=gone))
