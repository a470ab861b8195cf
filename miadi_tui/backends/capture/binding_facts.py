"""Gathers what a binding line says of a Claude Code session."""

import os
from typing import Any

from miadi_tui.backends.agents import teams
from miadi_tui.backends.agents.binding_line import BindingLine
from miadi_tui.backends.agents.claude.own_agent import PROGRAM, HookAgent
from miadi_tui.backends.agents.claude.provider_variables import PROVIDER
from miadi_tui.backends.capture import missions
from miadi_tui.backends.capture.hook_pane import HookPane
from miadi_tui.backends.chronicle import agent_episode
from miadi_tui.backends.chronicle.settings import CHRONICLE_ROOT
from miadi_tui.backends.platform import clock, hook_failures, procfs
from miadi_tui.backends.platform.fields import text

# Never the whole environment, which holds secrets.
CARRIED = (
    *("CLAUDE_CONFIG_DIR", "MIADI_TEAM", "MIADI_TEAMS_FILE", "MIADI_LAUNCH_ALIAS", "MIADI_RUN_MISSION"),
    *("MIADI_CHRONICLE_ROOT", "MIADI_CHRONICLE_PROD_EPISODE", "MIADI_ACCOUNT_PERSON"),
)


def compose(
    event: str,
    payload: dict[str, Any],
    agent: HookAgent,
    pane: HookPane,
    name: dict[str, Any] | None,
    earlier: dict[str, Any],
) -> BindingLine:
    """`earlier` is the session's previous line, if any."""
    env, cwd, known_teams = os.environ.get, text(payload, "cwd"), teams.load()
    for problem in known_teams.problems if event == "session.start" else ():
        hook_failures.record("teams", problem)
    if pane.error:
        hook_failures.record("binding to a pane", pane.error)
    names = (text(pane.place, "session"), text(name, "name"))
    project = env("CLAUDE_PROJECT_DIR", "")
    declared_episode = env("MIADI_CHRONICLE_PROD_EPISODE", "")
    # A hook's own variables also hold those of the agent's settings, which a resume reads for itself.
    provider = PROVIDER.read(procfs.environment(agent.pid or 0) or os.environ)
    return BindingLine(
        at=clock.iso(),
        event=event,
        source=text(payload, "source", "reason"),
        agent=PROGRAM,
        session_id=payload["session_id"],
        cwd=cwd,
        transcript_path=text(payload, "transcript_path"),
        host=os.uname().nodename.partition(".")[0],
        pid=agent.pid or 0,
        argv=tuple(agent.argv),
        launch_alias=env("MIADI_LAUNCH_ALIAS", ""),
        name=name or {},
        tmux=pane.place or {},
        team=known_teams.resolve(env("MIADI_TEAM") or pane.team, names, cwd) or {},
        episode=agent_episode.resolve(CHRONICLE_ROOT(), cwd, agent.argv, declared_episode, started_in=project)
        or {},
        mission=missions.declared()
        or earlier.get("mission")
        or missions.started_by(text(payload, "prompt"))
        or {},
        account_person=missions.account_person(),
        tmux_gone=pane.gone,
        pid_start=agent.started,
        boot_id=procfs.boot_id(),
        tmux_server=pane.server or {},
        project_dir=project,
        headless=agent.headless,
        env={variable: env(variable) for variable in CARRIED if env(variable)} | dict(provider.variables),
        withheld=provider.withheld,
    )
