"""Gemini CLI, as a kind of agent. Its variable names a home, which holds its `.gemini`."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from miadi_tui.backends.agents.flags import FlagRules, Option, without
from miadi_tui.backends.agents.gemini import gemini_records
from miadi_tui.backends.agents.hooked import transcript_form
from miadi_tui.backends.agents.hooked.drawn_box import DrawnBox
from miadi_tui.backends.agents.hooked.hooked_kind import Additions, Event, HookedKind
from miadi_tui.backends.agents.hooked.reports import Report
from miadi_tui.backends.agents.kind import Status
from miadi_tui.backends.agents.provider import ProviderRules
from miadi_tui.backends.platform import fields, files, jsonl
from miadi_tui.backends.platform.problem import Problem

FLAGS = FlagRules.of(
    switches="""--accept-raw-output-risk --debug --raw-output --sandbox --screen-reader --skip-trust --yolo -d
        -s -y""",
    values="""--admin-policy --allowed-mcp-server-names --allowed-tools --approval-mode --extensions
        --include-directories --model --output-format --policy --prompt --prompt-interactive --session-file
        --session-id -e -i -m -o -p""",
    optional="--resume --worktree -r -w",
    dropped="--prompt --prompt-interactive --resume --session-file --session-id --worktree -i -p -r -w",
    harmless="--model --screen-reader -m",
    overriding="--yolo -y",
    paths="--admin-policy --include-directories --policy",
)
_EVENTS = ("SessionStart", "BeforeAgent", "Notification", "AfterAgent", "SessionEnd")
_SIGNS: dict[str, Status] = {"◇": "idle", "✦": "busy", "⏲": "busy", "✋": "waiting"}
_NO_SCREEN = frozenset(("-p", "--prompt", "--acp", "--experimental-acp"))
_MODES = {"YOLO": "yolo", "auto-accept edits": "auto_edit", "plan": "plan", "Shift+Tab to accept": "default"}


@lru_cache(maxsize=65_536)
def _session_in(path: str, inode: int) -> str:
    """A problem is not remembered: its first line may be on its way."""
    first = transcript_form.first(path)
    if not first:
        raise Problem(f"{path} has no first record")
    return "" if first.get("kind") == "subagent" else fields.text(first, "sessionId")


def _small_file(path: str) -> str:
    with suppress(OSError, Problem):
        return files.read_text(path)
    return ""


def _with_mode(options: Sequence[Option], mode: str) -> Sequence[Option]:
    others = without(options, "--yolo", "-y", "--approval-mode")
    if not mode or (mode == "default" and len(others) == len(options)):
        return options
    return [*others, ("--approval-mode", mode)]


class Gemini(HookedKind):
    title, tested = "Gemini", "0.72.0"
    config_variable, usual_config = "GEMINI_CLI_HOME", "~"
    form = gemini_records
    makes_worktrees = digests_pastes = True
    exit_keys = "\x03\x03"
    provider = ProviderRules(
        routes=("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GOOGLE_GENAI_USE_VERTEXAI"),
        details=("GEMINI_MODEL", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
        secrets=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    )

    def __init__(self) -> None:
        super().__init__("gemini", ("--resume", "-r"), FLAGS)
        looks = {
            "sign": "[│ ] ?[>*]( |$)",
            "hint": "Type your message or @",
            "folded": r"\[Pasted Text: [^\]]*\]",
        }
        self.input_box = DrawnBox("gemini", self.form, self.locate, **looks)

    def is_program(self, word: str) -> bool:
        return os.path.basename(word) in ("gemini", "gemini.js")

    def is_headless(self, argv: Sequence[str]) -> bool:
        return any(word.partition("=")[0] in _NO_SCREEN for word in argv)

    def resumed_in(self, argv: Sequence[str]) -> str:
        """Not `latest`, nor a place in its list."""
        return "" if re.fullmatch(r"latest|\d+|-.*", name := super().resumed_in(argv)) else name

    def connection(self, config: str, program: str) -> Additions:
        return Additions(os.path.join(config, ".gemini", "settings.json"), _EVENTS)

    def hindrance(self, config: str) -> Problem | None:
        path = self.connection(config, "").hooks_file
        if fields.part(fields.parse(_small_file(path)), "hooksConfig").get("enabled") is False:
            return Problem("Gemini's hooks are turned off", f"Set hooksConfig.enabled to true in {path}.")
        return None

    def event(self, payload: Mapping[str, Any]) -> Event | None:
        details, reason = fields.part(payload, "details"), fields.text(payload, "reason")
        subject = fields.text(
            details, "command", "filePath", "toolDisplayName", "toolName", "prompt", "title"
        )
        wanted = "question" if details.get("type") == "ask_user" else "permission"
        asking = payload.get("notification_type") == "ToolPermission"
        return {
            "SessionStart": Event("start", fields.text(payload, "source")),
            "BeforeAgent": Event("prompt", fields.text(payload, "prompt")),
            "Notification": Event("asking", subject, wanted) if asking else None,
            "AfterAgent": Event("stop"),
            "SessionEnd": Event("end", "clear" if reason == "clear" else "prompt_input_exit"),
        }.get(fields.text(payload, "hook_event_name"))

    def mend_transcript(self, report: Report) -> None:
        """Each Gemini that starts deletes its folder's transcripts that hold no talk yet, even of one that
        runs. That one goes on in a file with no first record, which it cannot resume."""
        path = report.transcript
        if not path.endswith(f"-{report.session_id[:8]}.jsonl") or not os.path.isdir(os.path.dirname(path)):
            return
        first = transcript_form.first(path) if files.size(path) else None
        if first is None or gemini_records.is_later_record(first):
            rest = files.read_bytes(path, files.size(path)) if first else b""
            files.write(path, jsonl.encode(gemini_records.opening(report.session_id, report.cwd)) + rest)

    def title_status(self, title: str) -> Status:
        return _SIGNS.get(title[:1], "")

    def in_folder(self, cwd: str, config: str) -> str:
        projects = fields.parse(_small_file(f"{config}/.gemini/projects.json")).get("projects")
        return f"{config}/.gemini/tmp/{name}/chats" if (name := fields.text(projects, cwd)) else ""

    def session_of(self, transcript: str) -> str:
        """Its name has only the start of the id."""
        with suppress(OSError, Problem):
            return _session_in(transcript, os.stat(transcript).st_ino)
        return ""

    def _files(self, config: str, ending: str = "") -> list[str]:
        return glob.glob(f"{glob.escape(config)}/.gemini/tmp/*/chats/session-*{glob.escape(ending)}.jsonl")

    def find(self, session_id: str, config: str) -> Sequence[str]:
        """A resume may leave a second file with no talk in it, and its hooks name that one."""
        found = [path for path in self._files(config, session_id[:8]) if self.session_of(path) == session_id]
        return sorted(found, key=files.size)[-1:]

    def transcript(self, session_id: str, config: str, cwd: str = "", recorded: str = "") -> str:
        found = super().transcript(session_id, config)
        return found or super().transcript(session_id, config, cwd, recorded)

    def transcripts(self, config: str) -> Iterator[tuple[str, str]]:
        found = {self.session_of(path): path for path in sorted(self._files(config), key=files.size)}
        return (pair for pair in found.items() if pair[0])

    def started_in(self, transcript: str) -> str:
        return _small_file(
            os.path.join(os.path.dirname(os.path.dirname(transcript)), ".project_root")
        ).strip()

    def start_arguments(
        self, options: Sequence[str], prompt: str = "", worktree: bool = False, session_id: str = ""
    ) -> list[str]:
        chosen = ["--session-id", session_id] if session_id else []
        return [
            *options,
            *chosen,
            *["--worktree"] * worktree,
            *[f"--prompt-interactive={prompt}"] * bool(prompt),
        ]

    def mode_shown(self, shown: str) -> str:
        above_the_box = shown.rpartition("───")[2].strip("─ \n")
        return next((mode for words, mode in _MODES.items() if above_the_box.startswith(words)), "")

    def present_options(self, options: Sequence[Option], shown: str, transcript: str) -> Sequence[Option]:
        return _with_mode(options, self.mode_shown(shown) or "default")

    def last_options(
        self, options: Sequence[Option], transcript: str, began: float, seen_mode: str
    ) -> Sequence[Option]:
        return _with_mode(options, seen_mode)
