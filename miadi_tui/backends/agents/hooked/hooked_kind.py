"""A kind whose state is put together from our hook's report, its pane's title and its transcript."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from miadi_tui.backends.agents.flags import Option
from miadi_tui.backends.agents.hooked import (
    binding_lines,
    reports,
    status_rules,
    titled_panes,
    transcript_form,
)
from miadi_tui.backends.agents.hooked.reports import Report
from miadi_tui.backends.agents.hooked.titled_panes import Titled
from miadi_tui.backends.agents.hooked.transcript_form import Form, Progress
from miadi_tui.backends.agents.kind import AgentKind, Gauge, Said, Session, Status, Unfinished
from miadi_tui.backends.agents.turn import Turn
from miadi_tui.backends.platform import files, processes, procfs
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.processes import Process

NAMED_BY = "MIADI_HOOK_AGENT"  # the variable that tells the hook which kind calls it
UNCONNECTED = "`miadi-console setup agents` connects it, from its next start"


class Event(NamedTuple):
    """A hook's payload, in terms that fit every kind."""

    what: Literal["start", "prompt", "asking", "answered", "stop", "cancel", "named", "end"]
    text: str = ""  # why it starts or ends, the prompt, what it asks, or its reply
    waiting_for: str = "permission"
    busy: bool = False  # after `answered`, and at `start`


class Additions(NamedTuple):
    """What `setup agents` puts among an agent's files."""

    hooks_file: str = ""  # JSON, with `hooks` by event
    events: Sequence[str] = ()
    own_file: tuple[str, str] | None = None  # its path and text
    listed: "RequiredWords | None" = None
    note: str = ""


class RequiredWords(NamedTuple):
    """Words that a list in a TOML file must hold."""

    path: str
    table: str
    key: str
    usual: Sequence[str]  # what the agent takes when the list is not there
    needed: Sequence[str]
    purpose: str


@lru_cache(maxsize=256)
def _launch(process: Process, variable: str) -> processes.Launch:
    return processes.launch(process.pid, (variable,))


class HookedKind(AgentKind):
    reports_sessions = True
    form: Form
    hook_hears_all = False  # whether no turn ends without our hook hearing of it

    # What a kind fills in

    def connection(self, config: str, program: str) -> Additions:
        """`program` is our own."""
        raise NotImplementedError

    def hindrance(self, config: str) -> Problem | None:
        """What keeps it from running our hook, though that is in place."""
        return None

    def event(self, payload: Mapping[str, Any]) -> Event | None:
        raise NotImplementedError

    def find(self, session_id: str, config: str) -> Sequence[str]:
        """The transcripts of that session."""
        raise NotImplementedError

    def in_folder(self, cwd: str, config: str) -> str:
        """The directory that holds the transcripts of the sessions started there, if it has one."""
        return ""

    def session_of(self, transcript: str) -> str:
        raise NotImplementedError

    def mend_transcript(self, report: Report) -> None:
        """For the hook, as a turn begins or ends. The agent writes nothing while it waits for us."""

    def title_status(self, title: str) -> Status:
        return ""

    def titled_session(self, title: str, config: str) -> str:
        """The session that its pane's title names."""
        return ""

    def caller(self, session_id: str) -> Process | None:
        """For the hook: the agent that it speaks for. Of an agent that starts itself again, the first."""
        found = None
        for pid in processes.lineage(os.getppid()):
            if self.runs_in(procfs.argv(pid)):
                found = processes.find(pid)
            elif found:
                break
        return found

    # Its sessions

    def runs_in(self, argv: Sequence[str]) -> bool:
        """Whether that command line runs it, perhaps through an interpreter."""
        return any(map(self.is_program, argv[:3]))

    def watched(self, config: str) -> Sequence[str]:
        return [reports.folder(self.name)]

    def registered(self, config: str) -> Sequence[int]:
        return reports.pids(self.name)

    def in_panes(self) -> Iterator[tuple[Titled, Process]]:
        """Those that have a pane's keyboard."""
        for titled in titled_panes.every():
            shell = titled.pane.command.startswith((self.name, "node")) and processes.standing(
                titled.pane.pid
            )
            process = processes.find(shell.foreground) if shell else None
            if process and self.runs_in(procfs.argv(process.pid)):
                yield titled, process

    def _only_session(self, titled: Titled, launched: float, config: str) -> str:
        """With no hook: if it is alone in its folder, the one session there to have changed since."""
        folder, cwd = self.in_folder(titled.pane.cwd, config), titled.pane.cwd
        if not folder or len({process for each, process in self.in_panes() if each.pane.cwd == cwd}) != 1:
            return ""
        paths = glob.iglob(f"{glob.escape(folder)}/*.jsonl")
        changed = {self.session_of(path) for path in paths if os.path.getmtime(path) >= launched}
        return changed.pop() if len(changed) == 1 else ""

    def _session(self, process: Process, config: str, launched: float) -> Session | None:
        report = reports.read(self.name, process)
        titled = None if report and self.hook_hears_all else titled_panes.holding(process.pid)
        title = titled.title if titled else ""
        name = self.titled_session(title, config) or (report.session_id if report else "")
        name = name or (self._only_session(titled, launched, config) if titled else "")
        report = report if report and report.session_id == name else None
        known = report or Report(cwd=titled.pane.cwd if titled else "")
        path = self.transcript(name, config, known.cwd, known.transcript) if name else ""
        session = Session(process, name, config, known.cwd, known.name, transcript=path)
        try:
            progress = transcript_form.progress(self.form, path) if name else None
        except (Problem, OSError) as error:
            return session._replace(status="unknown", evidence=explain(error), status_since=launched)
        heeded = None if report and self.hook_hears_all else progress
        status, witness, since = status_rules.judge(report, self.title_status(title), heeded, launched)
        evidence = f"{witness} says {status}" if witness else "it reports no status"
        asking = known if known.status == "waiting" else Report(waiting_for="permission")
        # A dialog's title does not say which call it is about.
        tool = progress.turn.tool if progress and (asking.waiting_for == "dialog" or not asking.asks) else ""
        asks = " · ".join(filter(None, (asking.asks, tool)))
        return session._replace(
            status=status,
            evidence=evidence if name else f"{evidence}, and it names no session: {UNCONNECTED}",
            status_since=since or launched,
            waiting_for=asking.waiting_for if status == "waiting" else "",
            asks=asks if status == "waiting" else "",
        )

    def session(self, pid: int, config: str) -> Session | None:
        if (process := processes.find(pid)) is None:
            return None
        reported = files.stamp(os.path.join(reports.folder(self.name), f"{pid}.json"))
        argv = procfs.argv(pid)
        if not self.runs_in(argv) and not (reported and reports.readable(self.name, process)):
            return None
        launched, _, variables = _launch(process, self.config_variable)
        config = variables.get(self.config_variable) or os.path.expanduser(self.usual_config)
        try:
            found = self._session(process, config, launched)
        except (Problem, OSError) as error:
            return Session(process, "", config, status="unknown", evidence=explain(error))
        return found and found._replace(
            interactive=procfs.reads_a_terminal(pid) and not self.is_headless(argv)
        )

    def command_line(self, pid: int, argv: tuple[str, ...]) -> tuple[str, ...]:
        report = reports.readable(self.name, processes.find(pid))
        return report.argv if report and report.argv else argv

    def update(self, process: Process, report: Report, source: str = "") -> None:
        """Keeps the report, and writes the binding lines that it calls for. Hold the reports' lock."""
        earlier = reports.readable(self.name, process)
        if earlier and earlier.session_id != report.session_id:
            binding_lines.end(self, process, earlier, "clear")
        reports.write(self.name, process, report)  # first, since somebody may be waiting to see it
        if (bound := binding_lines.refresh(self, process, report, source)) != report.bound:
            reports.write(self.name, process, report._replace(bound=bound))

    # Its conversation

    def transcript(self, session_id: str, config: str, cwd: str = "", recorded: str = "") -> str:
        if os.path.isfile(recorded) and session_id in os.path.basename(recorded) + self.session_of(recorded):
            return recorded
        with suppress(OSError):
            return max(self.find(session_id, config or self.config()), key=os.path.getmtime, default="")
        return ""

    def conversation(self, transcript: str, last: int | None = None) -> Iterator[Said]:
        return transcript_form.conversation(self.form, transcript, last)

    def backwards(self, transcript: str, most: int | None = None) -> Iterator[Said]:
        return transcript_form.backwards(self.form, transcript, most)

    def progress(self, transcript: str) -> Progress:
        """Empty if it cannot be read, which `session` reports."""
        with suppress(Problem, OSError):
            return transcript_form.progress(self.form, transcript)
        return Progress()

    def gauge(self, transcript: str) -> Gauge:
        return self.progress(transcript).gauge

    def last_turn(self, transcript: str) -> Turn:
        return self.progress(transcript).turn

    def unfinished(self, transcript: str, pid: int, config: str, began: float) -> Unfinished:
        """A turn that the user cancelled was not cut off."""
        progress = self.progress(transcript)
        return Unfinished(progress.stage == "working" and progress.at >= began - 2, tool=progress.turn.tool)

    def last_options(
        self, options: Sequence[Option], transcript: str, began: float, seen_mode: str
    ) -> Sequence[Option]:
        return self.present_options(options, "", transcript)

    def locate(self, session: Session) -> str:
        return self.transcript(session.session_id, session.config, session.cwd, session.transcript)
