"""When a binding line is due: at start and end, and whenever the name or the pane has changed."""

from __future__ import annotations

import json
import os

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import session_files
from miadi_tui.backends.agents.claude.own_agent import HookAgent
from miadi_tui.backends.capture.hook_pane import TMUX_SECONDS, HookPane, of_turn
from miadi_tui.backends.platform import files, jsonl
from miadi_tui.backends.platform.fields import text
from miadi_tui.backends.platform.redact import redact_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from miadi_tui.backends.capture.session_folder import SessionFolder

_TMUX_SECONDS_AT_EXIT = 0.5
_TAIL = 256 * 1024
_LOCK = ".binding.lock"


def _remembered(folder: SessionFolder) -> dict[str, Any] | None:
    try:
        state = json.loads(files.read_bytes(folder.file(capture_paths.BINDING_STATE), files.MIB))
    except (OSError, ValueError):
        return None
    return state if isinstance(state, dict) else None


def _latest(folder: SessionFolder) -> dict[str, Any]:
    lines = jsonl.read(folder.file(capture_paths.BINDINGS), last=_TAIL)
    return lines[-1] if lines else {}


def _write(
    folder: SessionFolder, event: str, payload: dict[str, Any], agent: HookAgent, pane: HookPane
) -> None:
    from miadi_tui.backends.capture import binding_facts

    name = agent.name()
    if name is None and (known := _remembered(folder)) and known.get("name"):
        name = {"name": known["name"], "source": "last-known", "since": known.get("since"), "former": []}
    line = redact_json(binding_facts.compose(event, payload, agent, pane, name, _latest(folder)).stored())
    encoded, name = jsonl.encode(line), line["name"] or {}
    # Flushed, since a power cut is what the line is for; at exit, `flush` comes after all else.
    folder.append(capture_paths.bindings_path(), encoded, sync=event != "session.end")
    folder.append(capture_paths.BINDINGS, encoded)
    if event == "session.start" and capture_paths.root() != capture_paths.own_root():
        files.append(capture_paths.own_launches(payload["session_id"]), encoded, sync=True)
    state = {"pid": agent.pid, "name": name.get("name", ""), "since": name.get("since")}
    folder.write(capture_paths.BINDING_STATE, jsonl.encode(state))


def _write_always(folder: SessionFolder, event: str, payload: dict[str, Any], deadline: float) -> HookAgent:
    agent = HookAgent(payload["session_id"])
    pane = HookPane(agent, deadline)
    try:
        with folder.lock(_LOCK, folder.patience):
            _write(folder, event, payload, agent, pane)
    except files.Busy:
        _write(folder, event, payload, agent, pane)
    return agent


def start(folder: SessionFolder, payload: dict[str, Any]) -> dict[str, Any] | None:
    """A rename fires no event, so the answer asks Claude Code to watch the file that holds the name."""
    agent = _write_always(folder, "session.start", payload, TMUX_SECONDS)
    if agent.pid is None:
        return None
    watched = os.path.abspath(session_files.session_file(agent.pid))
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "watchPaths": [watched]}}


def end(folder: SessionFolder, payload: dict[str, Any]) -> None:
    _write_always(folder, "session.end", payload, _TMUX_SECONDS_AT_EXIT)


def flush(folder: SessionFolder, payload: dict[str, Any]) -> None:
    """Without its end line, an agent that the user exited would be relaunched after a power cut."""
    with open(capture_paths.bindings_path(), "rb") as file:
        os.fsync(file.fileno())


def note_root(folder: SessionFolder, payload: dict[str, Any]) -> None:
    capture_paths.note_root()


def _renamed(agent: HookAgent, known: dict[str, Any]) -> bool:
    name = redact_json(agent.name())
    return name is not None and (name["name"], name["since"]) != (known.get("name") or "", known.get("since"))


def _starts_mission(payload: dict[str, Any], latest: dict[str, Any]) -> bool:
    if "mission" in latest or "/prompt.md whole first" not in text(payload, "prompt"):
        return False
    from miadi_tui.backends.capture import missions

    return missions.started_by(payload["prompt"]) is not None


def check(folder: SessionFolder, payload: dict[str, Any]) -> None:
    agent = HookAgent(payload["session_id"])
    pane = of_turn(folder, payload["session_id"])
    with folder.lock(_LOCK, folder.patience):
        known, latest = _remembered(folder), _latest(folder)
        moved = pane.place is not None and redact_json(pane.place) != latest.get("tmux")
        declared = os.environ.get("MIADI_TEAM") or pane.team
        if known is not None and _renamed(agent, known):
            _write(folder, "session.rename", payload, agent, pane)
        elif _starts_mission(payload, latest):
            _write(folder, "session.mission", payload, agent, pane)
        elif known is None or moved or (declared and declared != text(latest.get("team"), "id")):
            _write(folder, "session.observed", payload, agent, pane)


def file_changed(folder: SessionFolder, payload: dict[str, Any]) -> None:
    """The session file changes with every status, and goes at exit: only a new name is news."""
    agent = HookAgent(payload["session_id"])
    if agent.record is None or agent.record.get("sessionId", payload["session_id"]) != payload["session_id"]:
        return
    with folder.lock(_LOCK, folder.patience):
        known = _remembered(folder)
        if known is not None and _renamed(agent, known) and _latest(folder).get("event") != "session.end":
            _write(folder, "session.rename", payload, agent, HookPane(agent, TMUX_SECONDS))
