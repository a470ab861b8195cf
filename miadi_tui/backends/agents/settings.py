"""Capture's settings. Loading them is slow for a hook, so each is read only when it is about to matter."""

import os

from miadi_tui.backends.platform import settings

CAPTURE = settings.Section("capture")
GIT_GUARD = CAPTURE.switch("git_guard", "MIADI_GIT_GUARD", True)
TMUX_GUARD = CAPTURE.switch("tmux_guard", "MIADI_TMUX_GUARD", True)
TEAMS_FILE = CAPTURE.path("teams_file", "MIADI_TEAMS_FILE")
KIT_ROOT = CAPTURE.path("kit_root", "MIADI_ORCHESTRATION_KIT_ROOT")
PLAN_INSIGHT = CAPTURE.text(
    "plan_insight_script",
    "MIADI_PLAN_INSIGHT_SCRIPT",
    "/opt/binscripts/plan-insight/miette_claude_plan_perspective_claude.sh",
)


def teams_file() -> str:
    return TEAMS_FILE() or (KIT_ROOT() and os.path.join(KIT_ROOT(), "teams", "teams.json"))
