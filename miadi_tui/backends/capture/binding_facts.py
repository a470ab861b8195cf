"""The binding line itself: the kit's keys in the kit's order, then what a restore also needs."""

import os
from typing import Any

from miadi_tui.backends.agents import teams
from miadi_tui.backends.agents.claude.own_agent import HookAgent, HookPane
from miadi_tui.backends.capture import missions, settings
from miadi_tui.backends.capture.events import text
from miadi_tui.backends.chronicle import agent_episode
from miadi_tui.backends.chronicle.settings import CHRONICLE_ROOT
from miadi_tui.backends.platform import clock, hook_failures, procfs

VERSION = 1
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
) -> dict[str, Any]:
    """`earlier` is the session's previous line, if any."""
    settings.forgive_mistakes()
    env, cwd, known_teams = os.environ.get, text(payload, "cwd"), teams.load()
    for problem in known_teams.problems if event == "session.start" else ():
        hook_failures.record("teams", problem)
    if pane.error:
        hook_failures.record("binding to a pane", pane.error)
    names = (text(pane.place, "session"), text(name, "name"))
    project = env("CLAUDE_PROJECT_DIR", "")
    declared_episode = env("MIADI_CHRONICLE_PROD_EPISODE", "")
    line = {
        "at": clock.iso(),
        "event": event,
        "source": text(payload, "source", "reason"),
        "agent": "claude",
        "session_id": payload["session_id"],
        "cwd": cwd,
        "transcript_path": text(payload, "transcript_path"),
        "host": os.uname().nodename.partition(".")[0],
        "pid": agent.pid,
        "argv": agent.argv,
        "launch_alias": env("MIADI_LAUNCH_ALIAS", ""),
        "name": name,
        "tmux": pane.place,
        "team": known_teams.resolve(env("MIADI_TEAM") or pane.team, names, cwd),
        "episode": agent_episode.resolve(
            CHRONICLE_ROOT(), cwd, agent.argv, declared_episode, started_in=project
        ),
    }
    when_known = {
        "mission": missions.declared()
        or earlier.get("mission")
        or missions.started_by(text(payload, "prompt")),
        "account_person": missions.account_person(),
        "tmux_gone": pane.gone,
    }
    for_restore = {
        "version": VERSION,
        "pid_start": agent.started,
        "boot_id": procfs.boot_id(),
        "tmux_server": pane.server,
        "project_dir": project,
        "headless": agent.headless,
        "env": {variable: env(variable) for variable in CARRIED if env(variable)},
    }
    return line | {key: value for key, value in when_known.items() if value} | for_restore
