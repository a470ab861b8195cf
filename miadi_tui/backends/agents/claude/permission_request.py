"""Claude Code's PermissionRequest hook: its payload, its decisions, and its dialog in the pane."""

import json
import time
from typing import Any

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.asking import Answer, Asked, Edit, Question
from miadi_tui.backends.agents.claude import claude_sessions, session_files
from miadi_tui.backends.platform import fields, files, jsonl, processes

NO_DIALOG_SECONDS = 5
# A background subagent's dialog only opens once its hooks have returned.
NO_SUBAGENT_DIALOG_SECONDS = 1
_PLAN, _QUESTIONS = "ExitPlanMode", "AskUserQuestion"
_SUBJECTS = ("command", "file_path", "notebook_path", "url", "pattern", "query", "description")
_MODES = {"acceptEdits": "accept edits: file edits and common file commands need no permission"}
# The payload does not say whether auto mode is on offer, and a policy may forbid it.
_AUTO_CHOICE = r"(?m)^ *❯? *\d\. Yes,.* auto mode"
_PLACES = {
    "session": "For this session",
    "localSettings": "In this project's .claude/settings.local.json",
    "projectSettings": "In this project's .claude/settings.json",
    "userSettings": "In your settings, for every project",
}


def _mode(mode: str) -> list[dict[str, Any]]:
    return [{"type": "setMode", "mode": mode, "destination": "session"}]


def _updates(payload: dict[str, Any]) -> list[dict[str, Any]]:
    """What a lasting allow changes. A plan's dialog offers a mode, though its payload suggests none."""
    suggested = fields.parts(payload, "permission_suggestions")
    if not suggested and payload["tool_name"] == _PLAN:
        return _mode("acceptEdits")
    return suggested


def _rule(rule: dict[str, Any]) -> str:
    content = fields.text(rule, "ruleContent")
    return fields.text(rule, "toolName") + (f"({content})" if content else "")


def _in_words(update: dict[str, Any]) -> str:
    match update:
        case {"type": "addRules", "behavior": "allow"}:
            change = "always allow " + ", ".join(map(_rule, fields.parts(update, "rules")))
        case {"type": "addDirectories"}:
            change = "allow access to " + ", ".join(fields.words(update, "directories"))
        case {"type": "setMode", "mode": str(mode)}:
            change = f"switch the mode to {_MODES.get(mode, mode)}"
        case _:
            return json.dumps(update, ensure_ascii=False)
    place = fields.text(update, "destination")
    return f"{_PLACES.get(place, f'In {place}')}, {change}"


def _question(question: dict[str, Any]) -> Question:
    options = fields.parts(question, "options")
    return Question(
        fields.text(question, "question"),
        tuple((fields.text(each, "label"), fields.text(each, "description")) for each in options),
        bool(question.get("multiSelect")),
    )


def asked(payload: dict[str, Any]) -> Asked:
    tool, given = str(payload["tool_name"]), fields.part(payload, "tool_input")
    found = Asked(
        tool,
        fields.text(given, *_SUBJECTS),
        given,
        fields.text(given, "command"),
        lasting=tuple(map(_in_words, _updates(payload))),
        subagent=fields.text(payload, "agent_type"),
        auto_choice=_AUTO_CHOICE * (tool != _QUESTIONS and payload.get("permission_mode") != "auto"),
    )
    match tool, given:
        case "Edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new), **rest}:
            everywhere = bool(rest.pop("replace_all", False))
            return found._replace(edit=Edit(path, old, new, everywhere), details=rest)
        case "Write", {"file_path": str(path), "content": str(new), **rest}:
            return found._replace(edit=Edit(path, None, new), details=rest)
        case _, {"plan": str(plan), **rest} if tool == _PLAN and plan.strip():
            return found._replace(plan=plan, subject=plan.lstrip("# \r\n").partition("\n")[0], details=rest)
    if tool == _QUESTIONS and (questions := tuple(map(_question, fields.parts(given, "questions")))):
        return found._replace(questions=questions, subject=questions[0].text, details={}, lasting=())
    return found


def output(payload: dict[str, Any], answer: Answer) -> dict[str, Any]:
    """What the hook prints. The input and the rules are the payload's own: an answer cannot alter them."""
    decision: dict[str, Any] = {"behavior": "allow"}
    if answer.verdict in ("deny", "stop"):
        decision = {"behavior": "deny", "message": answer.message or "The user declined this."}
    elif payload["tool_name"] == _QUESTIONS:
        decision["updatedInput"] = {**payload["tool_input"], "answers": answer.choices}
    elif payload["tool_name"] == _PLAN:  # itself a dialog, it ignores an allow that carries no input
        decision["updatedInput"] = payload["tool_input"]
    if answer.verdict == "always":
        decision["updatedPermissions"] = _updates(payload)
    elif answer.verdict == "auto":
        decision["updatedPermissions"] = _mode("auto")
    elif answer.verdict == "stop":
        decision["interrupt"] = True
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}


class ClaudeDialog:
    """A Yes in the pane tells the hook nothing, so we watch for it."""

    def __init__(self, payload: dict[str, Any], agent: processes.Process) -> None:
        self._payload, self._agent = payload, agent
        self._opened: float | None = None
        self._overdue = False
        self._give_up = time.monotonic() + (
            NO_SUBAGENT_DIALOG_SECONDS if payload.get("agent_id") else NO_DIALOG_SECONDS
        )
        captures = capture_paths.session_folder(payload["session_id"])
        logs = (capture_paths.event_log(captures, stem) for stem in ("PostToolUse", "PostToolUseFailure"))
        self._read_to = {path: files.size(path) for path in logs}

    def watched(self) -> list[str]:
        return [session_files.session_file(self._agent.pid), *self._read_to]

    def patience(self) -> float | None:
        return (
            max(self._give_up - time.monotonic(), 0) if self._opened is None and not self._overdue else None
        )

    def closed(self, attended: bool) -> bool:
        if self._tool_ran():
            return True
        session, self._overdue = claude_sessions.session(self._agent.pid), time.monotonic() >= self._give_up
        if session is None or not session.status:
            # With no sign that a dialog ever opened, the agent may be waiting for this hook alone.
            return self._opened is None and self._overdue and not attended
        if session.status != "waiting":
            return self._opened is not None or self._overdue
        if self._opened is None:
            self._opened = session.status_since
        return session.status_since != self._opened

    def _tool_ran(self) -> bool:
        """With dialogs queued, the session never stops waiting; the capture shows which was allowed."""
        for path, offset in self._read_to.items():
            records, self._read_to[path] = jsonl.follow(path, offset)
            for record in records:
                if record.get("tool_name") == self._payload["tool_name"]:
                    from miadi_tui.backends.platform.redact import redact_json

                    ran, wanted = fields.part(record, "tool_input"), redact_json(self._payload["tool_input"])
                    if all(ran.get(key) == value for key, value in wanted.items()):
                        return True
        return False
