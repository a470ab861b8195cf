"""Claude Code, as a kind of agent."""

import glob
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from miadi_tui.backends.agents.claude import (
    agent_teams,
    capture_health,
    claude_jobs,
    claude_sessions,
    claude_settings,
    context_gauge,
    conversation,
    input_box,
    last_turn,
    later_choices,
    own_agent,
    permission_mode,
    session_files,
    transcripts,
    unfinished_work,
)
from miadi_tui.backends.agents.claude.flag_tables import FLAGS
from miadi_tui.backends.agents.claude.provider_variables import PROVIDER
from miadi_tui.backends.agents.flags import Option
from miadi_tui.backends.agents.hooked import titled_panes
from miadi_tui.backends.agents.kind import AgentKind, DeadSession, Gauge, Said, Sender, Session, Unfinished
from miadi_tui.backends.agents.turn import Turn
from miadi_tui.backends.platform import tmux_screen
from miadi_tui.backends.platform.problem import Problem


@lru_cache(maxsize=2)
def _transcripts(config: str, second: int) -> dict[str, str]:
    """Every one in a config folder, by file name. Listed once a second, however many are looked for."""
    paths = sorted(glob.iglob(f"{glob.escape(config)}/projects/*/*.jsonl"))
    return {os.path.basename(path): path for path in paths}


def _taken_back(pid: int) -> bool:
    """Esc before a lead's first reply changes none of its files."""
    with suppress(Problem):
        if titled := titled_panes.holding(pid):
            return input_box.at_rest(tmux_screen.screen(titled.pane))
    return False


class ClaudeCode(AgentKind):
    title = "Claude Code"
    config_variable, usual_config = "CLAUDE_CONFIG_DIR", "~/.claude"
    reports_sessions = finds_transcripts = makes_worktrees = True
    waits = {"permission prompt": "permission", "input needed": "question", "dialog open": "dialog"}  # noqa: RUF012
    input_box = input_box
    hands_over_requests = True
    daemon = claude_jobs
    tested = "2.1.358"
    provider = PROVIDER

    def __init__(self) -> None:
        super().__init__(own_agent.PROGRAM, ("--resume", "-r"), FLAGS)

    def is_program(self, word: str) -> bool:
        return os.path.basename(word).removesuffix(".exe") == self.name  # npm's, as a lead starts a teammate

    def is_headless(self, argv: Sequence[str]) -> bool:
        return not own_agent.HEADLESS_FLAGS.isdisjoint(argv)

    def config_of(self, transcript: str) -> str:
        projects = os.path.dirname(os.path.dirname(transcript))
        return os.path.dirname(projects) if os.path.basename(projects) == "projects" else ""

    def watched(self, config: str) -> Sequence[str]:
        return [os.path.join(config, "sessions"), *agent_teams.watched(config)]

    def registered(self, config: str) -> Sequence[int]:
        return claude_sessions.registered(config)

    def session(self, pid: int, config: str) -> Session | None:
        found = claude_sessions.session(pid, config)
        if found and found.evidence == agent_teams.UNANSWERED and _taken_back(pid):
            return found._replace(status="idle", evidence="its screen shows that its prompt was taken back")
        return found

    def dead_session(self, pid: int, config: str) -> DeadSession | None:
        return claude_sessions.dead_session(pid, config)

    def settings_files(self) -> Sequence[str]:
        return [claude_settings.path()]

    def problems(self) -> Sequence[Problem]:
        return capture_health.problems()

    def last_turn(self, transcript: str) -> Turn:
        return last_turn.read(transcript)

    def transcript(self, session_id: str, config: str, cwd: str = "", recorded: str = "") -> str:
        name, config = f"{session_id}.jsonl", config or self.config()
        for path in (recorded, os.path.join(session_files.project_folder(cwd, config), name)):
            if os.path.basename(path) == name and os.path.isfile(path):
                return path
        known = _transcripts(config, int(time.monotonic()))
        # One that was moved to the background has none of its own until its next prompt.
        return known.get(name) or known.get(f"{claude_jobs.moved_from(session_id, config)}.jsonl", "")

    def transcripts(self, config: str) -> Iterator[tuple[str, str]]:
        for path in glob.iglob(f"{glob.escape(config)}/projects/*/*.jsonl"):
            if not (name := os.path.basename(path)).startswith("agent-"):
                yield name.removesuffix(".jsonl"), path

    def conversation(self, transcript: str, last: int | None = None) -> Iterator[Said]:
        return conversation.read(transcript, last)

    def backwards(self, transcript: str, most: int | None = None) -> Iterator[Said]:
        return conversation.backwards(transcript, most)

    def sender(self, prompt: str) -> Sender:
        if prompt.startswith(transcripts.NOTIFICATION):
            return "task"
        return "peer" if transcripts.relayed(prompt) else "user"

    def gauge(self, transcript: str) -> Gauge:
        return context_gauge.read(transcript)

    def start_arguments(
        self, options: Sequence[str], prompt: str = "", worktree: bool = False, session_id: str = ""
    ) -> list[str]:
        chosen = ["--session-id", session_id] if session_id else []
        return super().start_arguments([*options, *chosen, *["--worktree"] * worktree], prompt)

    def fork_arguments(self, session_id: str, options: Sequence[str] = ()) -> list[str]:
        return [*options, "--resume", session_id, "--fork-session"]

    def present_options(self, options: Sequence[Option], shown: str, transcript: str) -> Sequence[Option]:
        options = later_choices.with_model(options, transcript) if transcript else options
        return permission_mode.pinned(options, permission_mode.current(shown, transcript))

    def last_options(
        self, options: Sequence[Option], transcript: str, began: float, seen_mode: str
    ) -> Sequence[Option]:
        return later_choices.last_options(options, transcript, began, seen_mode)

    def mode_shown(self, shown: str) -> str:
        return permission_mode.in_footer(shown)

    def launch_folder(self, argv: Sequence[str], cwd: str, transcript: str) -> str:
        return later_choices.launch_folder(argv, cwd, transcript)

    def unfinished(self, transcript: str, pid: int, config: str, began: float) -> Unfinished:
        return unfinished_work.read(transcript, pid, config, began)
