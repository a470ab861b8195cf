"""What each subagent was asked, and what it answered."""

from __future__ import annotations

import json

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.platform import clock, files
from miadi_tui.backends.platform.fields import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from miadi_tui.backends.capture.session_folder import SessionFolder


def front_matter(**fields: str) -> str:
    """Values are bare where YAML allows, as the kit's readers expect, and quoted where it does not."""

    def scalar(value: str) -> str:
        starts_well = value[:1].isalnum() or value[:1] == "/"
        bare = starts_well and value.isprintable() and ": " not in value + " " and " #" not in value
        return value if bare else json.dumps(value)

    return "---\n" + "".join(f"{key}: {scalar(value)}\n" for key, value in fields.items()) + "---\n\n"


def launched(folder: SessionFolder, payload: dict[str, Any]) -> None:
    request, response = payload.get("tool_input"), payload.get("tool_response")
    if not text(response, "agentId"):
        return
    agent = capture_paths.plain_id(text(response, "agentId"), "agentId")
    launch = {
        "agent_id": agent,
        "description": text(request, "description") or text(response, "description"),
        "prompt": text(request, "prompt") or text(response, "prompt"),
        "subagent_type": text(request, "subagent_type", "agent_type") or "unknown",
        "run_in_background": isinstance(request, dict) and bool(request.get("run_in_background")),
        "status": text(response, "status"),
        "output_file": text(response, "outputFile"),
        "launched_at": clock.iso(),
        "cwd": text(payload, "cwd"),
    }
    folder.write(f"agents/{agent}.launch.json", json.dumps(launch, indent=2, ensure_ascii=False) + "\n")
    # A subagent that runs in the foreground has stopped by now, before its launch was known.
    _write_prompt(folder, agent, launch)


def _write_prompt(folder: SessionFolder, agent: str, launch: object) -> None:
    if prompt := text(launch, "prompt"):
        folder.write(f"agents/{agent}.prompt.txt", prompt + "\n")


def stopped(folder: SessionFolder, payload: dict[str, Any]) -> None:
    message = text(payload, "last_assistant_message")
    if not (message and text(payload, "agent_id")):
        return
    agent = capture_paths.plain_id(payload["agent_id"], "agent_id")
    try:
        launch = json.loads(files.read_bytes(folder.file("agents", f"{agent}.launch.json"), 128 * files.MIB))
    except (FileNotFoundError, ValueError):
        launch = None
    header = front_matter(
        agent_id=agent,
        agent_type=text(payload, "agent_type") or "unknown",
        description=text(launch, "description"),
        completed_at=clock.iso(),
        session_id=text(payload, "session_id"),
        transcript=text(payload, "agent_transcript_path"),
    )
    folder.write(f"agents/{agent}.output.md", f"{header}{message}\n")
    _write_prompt(folder, agent, launch)
