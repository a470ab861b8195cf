"""Plans as presented and as accepted. As a program, runs the host's plan-insight script on one."""

import os
import sys
import time
from contextlib import suppress
from itertools import count, pairwise
from typing import Any

from miadi_tui.backends.agents import settings
from miadi_tui.backends.agents.claude import claude_plugins, claude_settings, own_agent
from miadi_tui.backends.capture.session_folder import SessionFolder
from miadi_tui.backends.capture.subagents import front_matter
from miadi_tui.backends.platform import child, clock, hook_failures, procfs
from miadi_tui.backends.platform.fields import text
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.redact import redact

INSIGHT_SECONDS = 1800
KIT_PLUGIN = "miette-plan-insight"


def _save(folder: SessionFolder, ending: str, content: str) -> str:
    stem = f"session_{os.path.basename(folder.path)}_{time.strftime('%y%m%d%H%M')}"
    for number in count(1):
        path = folder.file("plans", f"{stem}{f'-{number}' if number > 1 else ''}{ending}")
        try:
            folder.write(path, content, replace=False)
        except FileExistsError:
            continue
        break
    return path


def _kit_gives_insight(payload: dict[str, Any]) -> bool:
    """Whether this session has the kit's own plugin for it, by its settings or by `--plugin-dir`."""
    agent = own_agent.pid(text(payload, "session_id"))
    argv = procfs.argv(agent) if agent else []
    given = (
        word for flag, word in pairwise(argv) if flag == "--plugin-dir" or word.startswith("--plugin-dir=")
    )
    if any(os.path.basename(word.rstrip("/")) == KIT_PLUGIN for word in given):
        return True
    project = os.environ.get("CLAUDE_PROJECT_DIR") or text(payload, "cwd")
    enabled: dict[str, bool] = {}
    for source in ("", *claude_settings.of_project(project)):
        with suppress(OSError, Problem):  # Claude Code reports its own settings
            enabled |= claude_plugins.enabled(source)
    return any(on and name.startswith(f"{KIT_PLUGIN}@") for name, on in enabled.items())


def presented(folder: SessionFolder, payload: dict[str, Any]) -> None:
    if not (plan := text(payload.get("tool_input"), "plan")):
        return
    path = _save(folder, ".md", plan.rstrip("\n") + "\n")
    script = os.path.abspath(os.path.expanduser(settings.PLAN_INSIGHT()))
    if _kit_gives_insight(payload):
        folder.trace(f"plan insight is left to the plugin {KIT_PLUGIN}")
    elif os.path.isfile(script):
        child.Background([sys.executable, "-P", "-m", __name__, folder.path, script, path], cwd="/")
    else:
        folder.trace(f"plan insight did not run: {script} is missing")


def accepted(folder: SessionFolder, payload: dict[str, Any]) -> None:
    response = payload.get("tool_response")
    if plan := text(response, "plan") or text(payload.get("tool_input"), "plan"):
        header = front_matter(
            session_id=text(payload, "session_id"),
            timestamp=clock.iso(),
            permission_mode=text(payload, "permission_mode") or "unknown",
            is_agent="true" if isinstance(response, dict) and response.get("isAgent") else "unknown",
        )
        _save(folder, "_accepted.md", header + plan.rstrip("\n") + "\n")


def _run_insight(folder: SessionFolder, script: str, plan: str) -> None:
    argv = [script, plan] if os.access(script, os.X_OK) else ["bash", script, plan]
    try:
        ran = child.run(argv, seconds=INSIGHT_SECONDS, cwd=os.path.dirname(script))
        folder.append("miette_carriage.log", redact(ran.output + ran.errors).encode())
        if ran.code:
            raise Problem(f"{script} returned exit status {ran.code}")
    except (OSError, Problem) as error:
        hook_failures.record("plan insight", error)
        folder.trace(redact(f"plan insight failed: {error}"))
    else:
        folder.trace(f"plan insight finished for {plan}")


if __name__ == "__main__":
    _run_insight(SessionFolder(sys.argv[1]), *sys.argv[2:])
