"""Capture's settings. Loading them is slow for a hook, so each is read only when it is about to matter."""

import os

from miadi_tui.backends.platform import settings

CAPTURE = settings.Section("capture")
GIT_GUARD = CAPTURE.switch("git_guard", "MIADI_GIT_GUARD", True).means(
    "Refuse an agent's git commands that stage everything"
)
TMUX_GUARD = CAPTURE.switch("tmux_guard", "MIADI_TMUX_GUARD", True).means(
    "Refuse commands that would end the agent's own tmux server"
)
TEAMS_FILE = CAPTURE.path("teams_file", "MIADI_TEAMS_FILE").means(
    "The list of teams", "`teams/teams.json` under `kit_root`"
)
KIT_ROOT = CAPTURE.path("kit_root", "MIADI_ORCHESTRATION_KIT_ROOT").means("A checkout of the kit")
PLAN_INSIGHT = CAPTURE.text(
    "plan_insight_script",
    "MIADI_PLAN_INSIGHT_SCRIPT",
    "/opt/binscripts/plan-insight/miette_claude_plan_perspective_claude.sh",
).means("Run on each plan, if it exists and the kit's `miette-plan-insight` plugin is off")


def teams_file() -> str:
    return TEAMS_FILE() or (KIT_ROOT() and os.path.join(KIT_ROOT(), "teams", "teams.json"))
