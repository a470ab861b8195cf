"""Pi, as a kind of agent. It hides its command line, so its extension tells us that too."""

import glob
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from miadi_tui.backends.agents.flags import FlagRules, Option, without
from miadi_tui.backends.agents.hooked import reports
from miadi_tui.backends.agents.hooked.drawn_box import DrawnBox
from miadi_tui.backends.agents.hooked.hooked_kind import Additions, Event, HookedKind
from miadi_tui.backends.agents.kind import Gauge
from miadi_tui.backends.agents.pi import pi_records
from miadi_tui.backends.platform import fields, files, jsonl

FLAGS = FlagRules.of(
    switches="""--approve --continue --no-approve --no-builtin-tools --no-context-files --no-extensions
        --no-mcp --no-prompt-templates --no-session --no-skills --no-themes --no-tools --offline --print
        --resume --verbose -a -c -na -nbt -nc -ne -np -ns -nt -p -r""",
    values="""--agent-dir --api-key --append-system-prompt --exclude-tools --extension --fork --mode --model
        --models --name --prompt-template --provider --session --session-dir --session-id --skill
        --system-prompt --theme --thinking --tools --tui-mode --use-theme -e -n -t -xt""",
    dropped="--continue --fork --name --resume --session --session-id -c -n -r",
    harmless="--model --models --provider --thinking --verbose --offline --tui-mode --use-theme",
)
_ENDINGS = {"quit": "prompt_input_exit", "signal": "other", "resume": "resume"}


class Pi(HookedKind):
    title, tested = "Pi", "1.11.0"
    config_variable, usual_config = "PI_CODING_AGENT_DIR", "~/.pi/agent"
    form = pi_records
    hook_hears_all = True

    def __init__(self) -> None:
        super().__init__("pi", ("--session",), FLAGS)
        self.input_box = DrawnBox(
            "pi", self.form, self.locate, sign="", hint="", folded=r"\[paste #\d+[^\]]*\]"
        )

    def is_headless(self, argv: Sequence[str]) -> bool:
        return not {"-p", "--print", "--mode"}.isdisjoint(argv)

    def connection(self, config: str, program: str) -> Additions:
        source = files.read_text(os.path.join(os.path.dirname(__file__), "extension.ts"))
        path = os.path.join(config, "extensions", "miadi-console.ts")
        return Additions(own_file=(path, source.replace("__PROGRAM__", json.dumps(program))))

    def event(self, payload: Mapping[str, Any]) -> Event | None:
        reason, busy = fields.text(payload, "reason"), bool(payload.get("busy"))
        return {
            "session_start": Event("start", reason),
            "agent_start": Event("prompt", fields.text(payload, "prompt")),
            "agent_settled": Event("cancel" if payload.get("aborted") else "stop"),
            "ui_prompt_start": Event("asking", fields.text(payload, "title"), "dialog"),
            "ui_prompt_end": Event("answered", busy=busy),
            "session_info_changed": Event("named"),
            "model_select": Event("named"),
            "session_shutdown": None if reason == "reload" else Event("end", _ENDINGS.get(reason, "clear")),
        }.get(fields.text(payload, "hook_event_name"))

    def in_folder(self, cwd: str, config: str) -> str:
        return os.path.join(config, "sessions", "--" + re.sub(r"[/\\:]", "-", cwd.removeprefix("/")) + "--")

    def session_of(self, transcript: str) -> str:
        return os.path.basename(transcript).removesuffix(".jsonl").partition("_")[2]

    def find(self, session_id: str, config: str) -> Sequence[str]:
        found = glob.glob(f"{glob.escape(config)}/sessions/*/*_{glob.escape(session_id)}.jsonl")
        return [path for path in found if self.session_of(path) == session_id]

    def transcripts(self, config: str) -> Iterator[tuple[str, str]]:
        for path in glob.iglob(f"{glob.escape(config)}/sessions/*/*_*.jsonl"):
            yield self.session_of(path), path

    def gauge(self, transcript: str) -> Gauge:
        """Only a running Pi tells its model's window."""
        windows = (each.window for each in reports.live(self.name) if each.transcript == transcript)
        return super().gauge(transcript)._replace(window=next(windows, 0))

    def start_arguments(
        self, options: Sequence[str], prompt: str = "", worktree: bool = False, session_id: str = ""
    ) -> list[str]:
        prompt = f" {prompt}" if prompt.startswith("@") else prompt  # it would be taken for a file
        return super().start_arguments(
            [*options, *(["--session-id", session_id] if session_id else [])], prompt
        )

    def fork_arguments(self, session_id: str, options: Sequence[str] = ()) -> list[str]:
        return [*options, "--fork", session_id]

    def present_options(self, options: Sequence[Option], shown: str, transcript: str) -> Sequence[Option]:
        """A flag would override a model that the user has chosen since."""
        others = without(options, "--provider", "--model")
        if not transcript or len(others) == len(options):
            return options
        records = jsonl.read(transcript, last=16 * files.MIB)
        # The first choice is the launch's own, and has no parent.
        later = any(each.get("type") == "model_change" and each.get("parentId") for each in records)
        return others if later else options
