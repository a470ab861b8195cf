"""What the rest of the product may ask of a kind of agent. `registry` lists the kinds."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby, islice, pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from miadi_tui.backends.agents.daemon import Daemon
from miadi_tui.backends.agents.flags import FlagRules, Option
from miadi_tui.backends.agents.provider import ProviderRules
from miadi_tui.backends.agents.turn import Turn
from miadi_tui.backends.platform import fields, files, jsonl
from miadi_tui.backends.platform.one_read import one_read
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.processes import Process

if TYPE_CHECKING:  # hooks use these records, and have no time to load tmux's module
    from miadi_tui.backends.platform.tmux_screen import Screen

EXCHANGE_BYTES = 16 * files.MIB  # how far back the last prompt is looked for
Status = Literal["busy", "idle", "waiting", "unknown", ""]  # empty until the agent gives one
TeamRole = Literal["lead", "teammate", ""]  # in a team that the agent runs itself
Sender = Literal["user", "task", "peer"]  # of a prompt; a task is one that the agent put in the background
Role = Literal[
    "person",
    "mid_work",  # the user, while the agent was at work
    "answer",  # the user, to a question
    "agent",
    "question",  # the agent, offering choices
    "tool",  # a call, by what it is for or acts on
    "tool_input",  # a call, by its own command or prompt
    "plan",  # the agent's, once the user has approved it
    "error",  # why the agent could not answer
    "notification",  # neither the user nor the agent
    "title",  # given by the user
    "auto_title",
]


class Session(NamedTuple):
    """A running agent, as it describes itself."""

    process: Process
    session_id: str
    config: str = ""
    cwd: str = ""
    name: str = ""
    status: Status = ""
    evidence: str = ""  # where the status comes from, in words
    waiting_for: str = ""
    status_since: float = 0
    interactive: bool = True
    unnamed: bool = False  # it made `name` up, and will make up another when resumed
    asks: str = ""  # the command or question that it waits on
    transcript: str = ""  # if it names one
    job: str = ""  # its name in the daemon that runs it; for a viewer, the one that it was opened on
    viewer: bool = False  # it only shows what the daemon runs
    watched: bool = False  # a viewer shows this job's chat
    role: TeamRole = ""

    @property
    def in_background(self) -> bool:
        return bool(self.job) and not self.viewer


class DeadSession(NamedTuple):
    """What a killed agent left behind."""

    session_id: str
    config: str
    cwd: str
    name: str
    at: float
    tmux_session: str
    pane_id: str


class Said(NamedTuple):
    """One piece of a conversation. Its text is not redacted."""

    role: Role
    text: str
    at: str = ""  # as the transcript has it
    record_id: str = ""
    cwd: str = ""
    command: str = ""  # what the user typed or a tool ran, if that was a command


class Exchange(NamedTuple):
    """A prompt, and all that has been said since."""

    said: Sequence[Said] = ()  # oldest first

    @property
    def prompt(self) -> str:
        """Empty if it lies too far back."""
        return self.said[0].text if self.said and self.said[0].role == "person" else ""

    @property
    def reply(self) -> str:
        """The agent's last words: all that it wrote with nothing else between."""
        spoken = [list(run) for role, run in groupby(self.said, lambda said: said.role) if role == "agent"]
        return "\n\n".join(said.text for said in spoken[-1]) if spoken else ""


class Gauge(NamedTuple):
    """How a session is set, and how full its context is. Whatever is not known is empty."""

    tokens: int = 0
    window: int = 0
    model: str = ""  # its short name
    mode: str = ""

    @property
    def percent(self) -> int | None:
        return min(100, round(100 * self.tokens / self.window)) if self.tokens and self.window else None


class Unfinished(NamedTuple):
    """What an agent was in the middle of when it died."""

    cut_off: bool = False  # its turn had not ended
    asking: bool = False  # it was waiting for the user
    tool: str = ""  # the call under way
    waits: Sequence[str] = ()  # our commands that it had running in the background


class TypedText(NamedTuple):
    text: str  # without greyed hints
    empty: bool


class InputBox(Protocol):
    """Where an agent takes a prompt. A module with these names will do."""

    INTERRUPT: str  # the keys that end a turn
    CLEAR: str  # the keys that empty a box that has text in it

    def read(self, screen: "Screen") -> TypedText | None:
        """None unless the cursor is in the box."""

    def check(self, session: Session, address: str) -> None:
        """A problem if text typed there would not reach this session."""

    def runs_in_shell(self, text: str) -> bool:
        """Whether the agent would run this as a shell command, with no permission asked."""

    def as_pasted(self, text: str) -> str:
        """What to paste so that Enter submits `text`."""

    def shows(self, found: TypedText, text: str) -> bool:
        """Whether the box holds `text` and nothing else."""

    def mark(self, session: Session) -> dict[str, int]:
        """Where the agent's own records end now. Asked before typing, and kept on disk."""

    def receipt(self, session: Session, text: str, mark: Mapping[str, int]) -> Callable[[], bool]:
        """What it returns tells whether those records have the text yet, after the mark."""


class AgentKind:
    """As it stands, an agent known only by its program's name and its binding lines.

    A kind overrides what it can tell. `config` is always one folder of the agent's own files, since each
    process may name another.
    """

    title = ""  # its maker's name for it
    config_variable = ""  # the variable that names that folder
    usual_config = ""  # the folder when the variable is not set
    reports_sessions = False  # whether `session` knows each one that runs
    finds_transcripts = False  # whether `transcript` needs no recorded path
    waits: Mapping[str, str] = {}  # our word for each thing that it says it waits for
    input_box: InputBox | None = None
    daemon: Daemon | None = None
    tested = ""  # its newest version that `make test-real` runs
    provider = ProviderRules()
    makes_worktrees = False  # whether `start_arguments` can ask for one
    hands_over_requests = False  # whether the console can answer one while its own dialog stays usable
    exit_keys = ""  # for one that a signal would end with its terminal left unusable
    digests_pastes = False  # whether Enter only breaks the line until it has come to rest after a paste
    tells_of_exit = True  # whether a binding line records it when the user leaves

    def __init__(self, name: str, resume_flags: Sequence[str] = (), flags: FlagRules | None = None) -> None:
        """`name` is also its program. Of the flags that resume a session, we type the first."""
        self.name, self.resume_flags, self.flags = name, resume_flags, flags or FlagRules()

    # Its processes

    def is_program(self, word: str) -> bool:
        """Whether this word of a command line names it."""
        return os.path.basename(word) == self.name

    def is_headless(self, argv: Sequence[str]) -> bool:
        return False

    def command_line(self, pid: int, argv: tuple[str, ...]) -> tuple[str, ...]:
        """As it was typed. `argv` is what its process shows now."""
        return argv

    def resumed_in(self, argv: Sequence[str]) -> str:
        return next((name for flag, name in pairwise(argv) if flag in self.resume_flags), "")

    # Its sessions and their state

    def config(self) -> str:
        """The folder that an agent started from here would use."""
        return os.environ.get(self.config_variable) or os.path.expanduser(self.usual_config)

    def config_of(self, transcript: str) -> str:
        return ""

    def watched(self, config: str) -> Sequence[str]:
        """The paths that change when a session's state does."""
        return ()

    def registered(self, config: str) -> Sequence[int]:
        """The pids that have described themselves, whether or not they still run."""
        return ()

    def session(self, pid: int, config: str) -> Session | None:
        """None unless that very process still runs."""
        return None

    @one_read()
    def sessions(self, config: str) -> list[Session]:
        return [found for pid in self.registered(config) if (found := self.session(pid, config))]

    def witness(self, process: Process, config: str) -> None:
        """It runs, and has no binding line. Write one, if no hook is going to."""

    def dead_session(self, pid: int, config: str) -> DeadSession | None:
        """For a process that is gone. None if it left cleanly."""
        return None

    def settings_files(self) -> Sequence[str]:
        """The files on which `problems` depends."""
        return ()

    def problems(self) -> Sequence[Problem]:
        return ()

    # Its conversation

    def transcript(self, session_id: str, config: str, cwd: str = "", recorded: str = "") -> str:
        """The session's transcript, or nothing. Anyone may have written the `recorded` path."""
        return recorded if session_id in os.path.basename(recorded) else ""

    def transcripts(self, config: str) -> Iterator[tuple[str, str]]:
        """The session id and the path of each one that it keeps, for search. Subagents' are left out."""
        return iter(())

    def started_in(self, transcript: str) -> str:
        """The first folder that a transcript names."""
        try:
            records, _ = jsonl.follow(transcript, 0, files.MIB)
        except OSError:
            return ""
        return next(filter(None, (fields.text(record, "cwd") for record in records)), "")

    def conversation(self, transcript: str, last: int | None = None) -> Iterator[Said]:
        """Oldest first, and streamed. With `last`, only that many bytes at the end are read."""
        return iter(())

    def backwards(self, transcript: str, most: int | None = None) -> Iterator[Said]:
        """Newest first, as far as the last `most` bytes go. Override it to read only what is taken."""
        return reversed(list(self.conversation(transcript, most or EXCHANGE_BYTES)))

    def last_exchange(self, transcript: str, pieces: int | None = None) -> Exchange:
        """Or only its last `pieces`. A command that got no answer, such as `/exit`, starts no exchange."""
        found: list[Said] = []
        answered = False
        with suppress(Problem, OSError):  # a session has no transcript before its first prompt
            spoken = (said for said in self.backwards(transcript, EXCHANGE_BYTES) if "title" not in said.role)
            for said in islice(spoken, pieces):
                found.append(said)
                if said.role == "person" and (answered or not said.command):
                    break
                answered = answered or said.role != "person"
        return Exchange(tuple(reversed(found)))

    def sender(self, prompt: str) -> Sender:
        return "user"

    def gauge(self, transcript: str) -> Gauge:
        """From the end of the transcript alone."""
        return Gauge()

    def last_turn(self, transcript: str) -> Turn:
        """Asked whenever the transcript changes, so it reads only the end."""
        return Turn()

    def unfinished(self, transcript: str, pid: int, config: str, began: float) -> Unfinished:
        """For a process that is gone, and had started at `began`."""
        turn = self.last_turn(transcript)
        return Unfinished(not turn.outcome and bool(turn.prompted_at or turn.tool), tool=turn.tool)

    # Its command line

    def start_arguments(
        self, options: Sequence[str], prompt: str = "", worktree: bool = False, session_id: str = ""
    ) -> list[str]:
        """What follows the program for a new session, under that id if it lets us choose."""
        return [*options, *(["--", prompt] if prompt else [])]

    def fork_arguments(self, session_id: str, options: Sequence[str] = ()) -> list[str] | None:
        """For a new session that starts as a copy of that one. None if we know no way."""
        return None

    def present_options(self, options: Sequence[Option], shown: str, transcript: str) -> Sequence[Option]:
        """Those it was started with, changed to give what it may do now. `shown` is its screen."""
        return options

    def last_options(
        self, options: Sequence[Option], transcript: str, began: float, seen_mode: str
    ) -> Sequence[Option]:
        """The same for one that has ended. `seen_mode` is from `mode_shown`, if later than its prompt."""
        return options

    def mode_shown(self, shown: str) -> str:
        """The permission mode that its screen names, if any."""
        return ""

    def launch_folder(self, argv: Sequence[str], cwd: str, transcript: str) -> str:
        """Where its command was typed, if it then moved its session to `cwd`."""
        return cwd

    def plugin_command(self, name: str, argument: str = "") -> str:
        """The prompt that runs one of our plugins' commands."""
        return f"/{name} {argument}".strip()

    def resume_arguments(self, session_id: str, options: Sequence[str] = ()) -> list[str] | None:
        """What follows the program, given the options that it had. None if we know no way to resume it."""
        return [*options, self.resume_flags[0], session_id] if self.resume_flags else None
