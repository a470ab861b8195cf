"""Codex, as a kind of agent. All panes share the daemon that runs its hooks: only a title names its pane."""

import glob
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from miadi_tui.backends.agents.codex import codex_records
from miadi_tui.backends.agents.flags import FlagRules, Option
from miadi_tui.backends.agents.hooked import reports, transcript_form
from miadi_tui.backends.agents.hooked.drawn_box import DrawnBox
from miadi_tui.backends.agents.hooked.hooked_kind import Additions, Event, HookedKind, RequiredWords
from miadi_tui.backends.agents.kind import Status
from miadi_tui.backends.agents.turn import Turn
from miadi_tui.backends.platform import fields, files, jsonl, processes, procfs
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.processes import Process

FLAGS = FlagRules.of(
    switches="""--all --approve-for-me --cloud --dangerously-bypass-approvals-and-sandbox
        --dangerously-bypass-hook-trust --full-auto --include-non-interactive --last --no-alt-screen
        --no-daemon --oss --search --strict-config --worktree --yolo""",
    values="""--add-dir --ask-for-approval --cd --config --disable --enable --env --local-provider --model
        --profile --remote --remote-auth-token-env --sandbox -C -a -c -m -p -s""",
    lists="--image -i",
    dropped="--all --cd --image --include-non-interactive --last --worktree -C -i",
    harmless="--model --no-alt-screen --no-daemon -m",
    overriding="--dangerously-bypass-approvals-and-sandbox --yolo",
)
_EVENTS = ("UserPromptSubmit", "PermissionRequest", "Stop", "Interrupt", "SessionEnd")
_NO_SCREEN = frozenset(
    ("exec", "e", "review", "app-server", "exec-server", "queue", "mcp", "login", "sandbox")
)
_ID_START = r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4,12}"  # a title cuts the id short
_ID_LENGTH = 36
_DAY = 86_400


@lru_cache(maxsize=8)
def _names(path: str, stamp: object) -> dict[str, str]:
    return {fields.text(each, "id"): fields.text(each, "thread_name") for each in jsonl.read(path)}


def _thread_names(config: str) -> dict[str, str]:
    return _names(path := os.path.join(config, "session_index.jsonl"), files.stamp(path))


def _days(session_id: str) -> list[str]:
    """The folders that may hold it. An id starts with the time when it was made."""
    if not re.match(r"[0-9a-f]{8}-[0-9a-f]{4}-7", session_id):
        return ["*/*/*"]
    made = int(session_id[:13].replace("-", ""), 16) / 1000
    return [time.strftime("%Y/%m/%d", time.gmtime(made + shift)) for shift in (-_DAY, 0, _DAY)]


def _subcommand(argv: Sequence[str]) -> str:
    start = next((at for at, word in enumerate(argv[:3]) if "codex" in os.path.basename(word)), 0)
    rest = iter(argv[start + 1 :])
    for word in rest:
        if word in FLAGS.values:
            next(rest, "")
        elif word == "--" or not word.startswith("-"):
            return word
    return ""


class Codex(HookedKind):
    title, tested = "Codex", "0.177.4"
    config_variable, usual_config = "CODEX_HOME", "~/.codex"
    form = codex_records
    makes_worktrees = True
    tells_of_exit = False
    exit_keys = "\x03\x03"

    def __init__(self) -> None:
        super().__init__("codex", (), FLAGS)
        looks = {"sign": "›( |$)", "hint": r"›.*\x1b\[(0;)?2m", "folded": r"\[Pasted Content \d+ chars\]"}
        self.input_box = DrawnBox("codex", self.form, self.locate, **looks)

    def is_headless(self, argv: Sequence[str]) -> bool:
        return _subcommand(argv) in _NO_SCREEN

    def resumed_in(self, argv: Sequence[str]) -> str:
        named = (word for word in argv if re.fullmatch(_ID_START, word))
        return next(named, "") if _subcommand(argv) == "resume" else ""

    def connection(self, config: str, program: str) -> Additions:
        usual, needed = ("activity", "thread-name", "project-name"), ("activity", "thread-id")
        purpose = "so that a pane's title names its session"
        return Additions(
            os.path.join(config, "hooks.json"),
            _EVENTS,
            listed=RequiredWords(
                os.path.join(config, "config.toml"), "tui", "terminal_title", usual, needed, purpose
            ),
            note="At its next start, Codex asks you to review the new hooks. They run once you trust them.",
        )

    def hindrance(self, config: str) -> Problem | None:
        with suppress(FileNotFoundError):
            if "hooks.json:user_prompt_submit:" in files.read_text(os.path.join(config, "config.toml")):
                return None
        return Problem("Codex has yet to trust our hooks", "Start `codex`, and trust them when it asks.")

    def event(self, payload: Mapping[str, Any]) -> Event | None:
        tool = transcript_form.call(fields.text(payload, "tool_name"), payload.get("tool_input"), "", "")
        name = fields.text(payload, "hook_event_name")
        if payload.get("agent_id") and name != "PermissionRequest":  # a subagent's
            return None
        return {
            "UserPromptSubmit": Event("prompt", fields.text(payload, "prompt")),
            "PermissionRequest": Event("asking", tool.command or tool.text),
            "Stop": Event("stop", fields.text(payload, "last_assistant_message")),
            "Interrupt": Event("cancel"),
            "SessionEnd": Event("end", "prompt_input_exit"),
        }.get(name)

    def _showing(self, session_id: str) -> list[Process]:
        found = {
            process: None
            for titled, process in self.in_panes()
            if (start := re.search(_ID_START, titled.title)) and session_id.startswith(start[0])
        }
        return list(found)

    def caller(self, session_id: str) -> Process | None:
        """The daemon descends from the first pane's Codex, which may have nothing to do with this session."""
        for pid in processes.lineage(os.getppid()):
            if self.runs_in(argv := procfs.argv(pid)):
                if _subcommand(argv) == "app-server":
                    return next(iter(self._showing(session_id)), None)
                break
        return super().caller(session_id)

    def registered(self, config: str) -> Sequence[int]:
        """No hook runs before its first prompt."""
        shown = [process.pid for _, process in self.in_panes()] if os.path.isdir(config) else []
        return list(dict.fromkeys((*shown, *super().registered(config))))

    def witness(self, process: Process, config: str) -> None:
        session = self.session(process.pid, config)
        if session and session.transcript and process in self._showing(session.session_id):
            with reports.lock(self.name):
                known = reports.readable(self.name, process)
                if not known or known.session_id != session.session_id:
                    cwd = self.started_in(session.transcript) or session.cwd
                    known = reports.Report(
                        session_id=session.session_id, cwd=cwd, transcript=session.transcript
                    )
                    self.update(process, known, "resume")

    def title_status(self, title: str) -> Status:
        if re.search(r"\[ . \] Action Required", title):
            return "waiting"
        return "busy" if re.search("[\u2801-\u28ff]", title) else ""

    def titled_session(self, title: str, config: str) -> str:
        if start := re.search(_ID_START, title):
            locks = glob.glob(f"{glob.escape(config)}/thread-writer-locks/{start[0]}*.lock")
            named = {self.session_of(path) for path in locks or self._starting(start[0], config)}
        else:  # a name will do to show it, while no other session has the same
            parts = re.sub("[\u2801-\u28ff] ", "", title).split(" | ")[:-1]
            named = {key for key, name in _thread_names(config).items() if name in parts} if parts else set()
        return named.pop() if len(named) == 1 else ""

    def session_of(self, transcript: str) -> str:
        return os.path.splitext(os.path.basename(transcript))[0][-_ID_LENGTH:]

    def _starting(self, start: str, config: str) -> list[str]:
        name = f"rollout-*-{glob.escape(start)}*.jsonl"
        return [
            path for day in _days(start) for path in glob.glob(f"{glob.escape(config)}/sessions/{day}/{name}")
        ]

    def find(self, session_id: str, config: str) -> Sequence[str]:
        return [path for path in self._starting(session_id, config) if self.session_of(path) == session_id]

    def transcripts(self, config: str) -> Iterator[tuple[str, str]]:
        for path in glob.iglob(f"{glob.escape(config)}/sessions/*/*/*/rollout-*.jsonl"):
            yield self.session_of(path), path

    def started_in(self, transcript: str) -> str:
        try:
            return fields.text(transcript_form.first(transcript).get("payload"), "cwd")
        except OSError:
            return ""

    def last_turn(self, transcript: str) -> Turn:
        name = _thread_names(transcript.rpartition("/sessions/")[0]).get(self.session_of(transcript))
        turn = super().last_turn(transcript)
        return turn._replace(title=name or turn.title)

    def start_arguments(
        self, options: Sequence[str], prompt: str = "", worktree: bool = False, session_id: str = ""
    ) -> list[str]:
        return super().start_arguments([*options, *["--worktree"] * worktree], prompt)

    def fork_arguments(self, session_id: str, options: Sequence[str] = ()) -> list[str]:
        return ["fork", session_id, *options]

    def resume_arguments(self, session_id: str, options: Sequence[str] = ()) -> list[str]:
        return ["resume", session_id, *options]

    def present_options(self, options: Sequence[Option], shown: str, transcript: str) -> Sequence[Option]:
        """Less those that grant all, if its last turn had to ask."""
        if self.gauge(transcript).mode in ("", "never"):
            return options
        unasked = (
            "--ask-for-approval=never",
            "-a=never",
            "--sandbox=danger-full-access",
            "-s=danger-full-access",
        )
        granting = FLAGS.overriding | set(unasked[:2])
        if not any("=".join(option) in granting for option in options):
            return options
        return [option for option in options if "=".join(option) not in granting | set(unasked)]
