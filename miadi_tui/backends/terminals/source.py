"""The panes and their agents, kept current. Session files tell of changes, so tmux is seldom asked."""

import os
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import ClassVar

from miadi_tui.backends.agents import capture_paths, registry, resume_command, turn_log
from miadi_tui.backends.agents.bindings import Bindings, Run, sessions_in
from miadi_tui.backends.platform import child, files, hook_failures, tmux
from miadi_tui.backends.platform.one_read import one_read
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import Need, Source, noted_in
from miadi_tui.backends.terminals import (
    change_signs,
    crashes,
    job_viewers,
    mode_witness,
    restore_state,
    tide,
    turn_tracking,
)
from miadi_tui.backends.terminals.folder_changes import FolderChanges
from miadi_tui.backends.terminals.pane_matching import Announced, PaneMatcher, described
from miadi_tui.backends.terminals.restore_state import RestoreState
from miadi_tui.backends.terminals.terminal_records import HookFailures, Terminal, Terminals

READ_AHEAD_SECONDS = 0.3, 2  # that a launch waits for its first rows: before it draws, then after
_OWN_FILE = re.compile(r"([0-9]{1,9})\.json\b")  # in which an agent of any kind tells its status


def evidence(runs: Sequence[Run], server: tmux.Server | None, tried: RestoreState) -> crashes.Evidence:
    """What the binding lines say about earlier servers."""
    return crashes.Evidence(
        [run._replace(ending="lost") if tried.died(run) else run for run in runs if not tried.failed(run)],
        server.socket if server else tmux.socket(),
        server,
        [*tide.marked_starts(), *tried.servers],
        active=resume_command.last_active,
    )


def _settled(
    terminal: Terminal, live: dict[str, Terminal], tried: RestoreState, server: tmux.Server | None
) -> Terminal:
    """An agent that is not running here, in the light of what has been done about it since."""
    if terminal.live or not terminal.state:
        return terminal
    if elsewhere := live.get(terminal.session_id):
        return terminal._replace(state="exited", evidence=f"its session now runs in {elsewhere.address}")
    attempt = tried.on(server, terminal.session_id)
    if attempt is None or terminal.since > attempt.at + 3:
        return terminal
    if attempt.outcome == "failed":
        failed = terminal._replace(state="lost", evidence="its relaunch failed", since=attempt.at)
        return failed._replace(failure=attempt.reason)
    if attempt.outcome == "typed":
        return terminal._replace(evidence=f"its command is typed: {attempt.reason}", since=attempt.at)
    return terminal


@one_read()
def glance(problems: list[str], *, turns: bool = False) -> list[Terminal]:
    """Every pane and running agent, for a command that looks once and has no use for earlier servers."""
    server, panes = tmux.server_and_panes()
    if server is None:
        raise tmux.NoServer
    runs, tried = [], RestoreState()
    with noted_in(problems):
        runs = [run for run in Bindings().read(capture_paths.bindings_path()) if run.on(server)]
    with noted_in(problems):
        tried = restore_state.read()
    terminals = PaneMatcher().terminals(panes, runs)
    live = {terminal.session_id: terminal for terminal in terminals if terminal.live}
    terminals = [_settled(terminal, live, tried, server) for terminal in terminals]
    tracker = turn_tracking.TurnTracker(gauging=False)
    return tracker.follow(terminals, problems, hurried=False) if turns else terminals


def _bind_the_rest(terminals: Iterable[Terminal], runs: Sequence[Run]) -> None:
    bound = {(run.pid, run.session_id) for run in runs if not run.ending}
    for each in terminals:
        if each.viewer:
            job_viewers.bind(each, runs)
        elif each.pane and each.process and each.session_id and (each.pid, each.session_id) not in bound:
            each.kind.witness(each.process, each.config)


def witness() -> None:
    """Records what no hook does. For a timer or a launch, which cannot count on a console being open."""
    if server := tmux.server_and_panes()[0]:
        runs = [run for run in Bindings().read(capture_paths.bindings_path()) if run.on(server)]
        restore_state.witness(runs)
        mode_witness.look(runs)
        _bind_the_rest(glance([]), runs)


class TerminalsSource(Source[Terminals]):
    period: float = 20
    _ahead: ClassVar[list[Callable[[], Terminals | None]]] = []

    def __init__(self) -> None:
        super().__init__()
        self._bindings, self._matcher = Bindings(), PaneMatcher()
        self._basis: object = None
        self._current: list[Run] = []
        self._lost: list[Terminal] = []
        self._resumed: set[str] = set()
        self._known: dict[str, Terminal] = {}
        self._server: tmux.Server | None = None
        self._pids: list[int] = []
        self._missing: list[str] = []
        self._closed = threading.Event()
        self._turns = turn_tracking.TurnTracker()
        self._changes = FolderChanges(self.poke, self._closed)
        self._panes: list[tmux.Pane] = []
        self._announced = Announced({}, {})
        self._logs: object = None
        self._stirred = True  # whether the pulse has seen a change that only a whole read takes in
        self._writers: deque[int] = deque()  # the pids whose own files changed, and 0 for any other cause
        self._recalled_at = 0.0

    @classmethod
    def read_ahead(cls) -> None:
        """Before Textual is imported, which takes longer than a whole read. `recall` then has the result."""
        with suppress(OSError):
            result = child.forked(lambda: cls().read())
            cls._ahead = [partial(result, seconds) for seconds in READ_AHEAD_SECONDS]

    def recall(self) -> Terminals | None:
        if snapshot := self._ahead.pop(0)() if self._ahead else None:
            self._ahead.clear()
            # Whatever happens to a row from now on is news, as it is after a read.
            self._matcher.remember(snapshot.terminals)
            self._recalled_at = time.time()
        return snapshot

    def watched(self) -> Iterable[str]:
        paths = [
            capture_paths.bindings_path(),
            turn_log.folder(),
            *(
                path
                for agent, config in self._matcher.configs
                for path in registry.named(agent).watched(config)
            ),
        ]
        # A missing path would put the watch on a busier folder above it, so the pulse looks out for it.
        self._missing = [path for path in paths if not os.path.exists(path)]
        return [path for path in paths if path not in self._missing]

    def written(self, paths: Iterable[str]) -> None:
        names = (_OWN_FILE.search(os.path.basename(path)) for path in paths)
        self._writers.extend([int(name[1]) if name else 0 for name in names])
        super().poke()

    def poke(self) -> None:
        self._writers.append(0)
        super().poke()

    def start(self) -> None:
        self._turns.witnessing_since = self._recalled_at or time.time()
        with suppress(OSError):
            files.make_folder(turn_log.folder())
        self._changes.start()
        seldom_changed = [restore_state.document().path, hook_failures.log_path(), *registry.settings_files()]
        threading.Thread(target=self._take_pulse, args=(seldom_changed,), daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._changes.close()

    def _take_pulse(self, paths: Sequence[str]) -> None:
        turn_tracking.forget_old_logs()
        before, layout = None, b""
        witnessed = looked = time.monotonic()
        watch = change_signs.ServerWatch(self._turns.notice_looks)
        while not self._closed.wait(change_signs.SECONDS):
            with suppress(Problem, OSError):  # a read reports a server that does not answer
                layout = watch.layout(server) if (server := self._server) else b""
            signs = (
                change_signs.signs(self._server, self._pids),
                list(map(files.stamp, (*paths, *self._missing, *self._turns.transcripts()))),
                layout,
            )
            if signs != before:
                before, self._stirred = signs, True
                self.poke()
            elif self._server and time.monotonic() - witnessed > restore_state.OUTLIVED:
                witnessed = time.monotonic()
                with suppress(Problem, OSError):  # a read reports a damaged state file
                    restore_state.witness(self._current)
            elif self._server and time.monotonic() - looked > mode_witness.SECONDS:
                looked = time.monotonic()
                with suppress(Problem, OSError):
                    mode_witness.look(self._current)

    def _only_statuses_changed(self) -> bool:
        """If so the panes are as they were, and a read need not wait for tmux."""
        writers = {self._writers.popleft() for _ in range(len(self._writers))}
        stirred, self._stirred = self._stirred, False
        if writers and not stirred and (restated := self._announced.restated(writers)):
            self._announced = restated
            return True
        before, self._announced = self._announced, self._matcher.announced(self._current)
        logs, self._logs = self._logs, self._turns.log_stamps()
        if (
            stirred
            or self._turns.witnessing_since is None
            or before.agents.keys() != self._announced.agents.keys()
        ):
            return False
        return before != self._announced or logs != self._logs or self._turns.settling

    @one_read()
    def read(self) -> Terminals:
        problems: list[str] = []
        hurried = self._only_statuses_changed()
        server, panes = (self._server, self._panes) if hurried else tmux.server_and_panes()
        runs: Sequence[Run] = ()
        tried, failed = RestoreState(), []
        with noted_in(problems):
            runs = self._bindings.read(capture_paths.bindings_path())
        with noted_in(problems):
            tried = restore_state.read()
        with noted_in(problems):
            problems += map(str, registry.problems())
            failed = hook_failures.recent()
        if failed:
            problems.append(HookFailures(failed).problem)
        if (runs, server, tried) != self._basis:
            self._basis = (runs, server, tried)
            self._current = [run for run in runs if server and run.on(server)]
            self._lost = list(_crashed(evidence(runs, server, tried), tried))
            self._announced = self._matcher.announced(self._current)
        terminals = self._matcher.terminals(panes, self._current, self._announced)
        if self._turns.witnessing_since is not None:
            with noted_in(problems):
                _bind_the_rest(terminals, self._current)
        live = {terminal.session_id: terminal for terminal in terminals if terminal.live}
        placed = {terminal.session_id for terminal in terminals}
        lost = [each for each in self._lost if each.session_id not in placed]
        if lost and not hurried:  # one may have been resumed outside this server
            self._resumed = {each.session_id for each in sessions_in(self._matcher.configs)}
        lost = [each for each in lost if each.session_id not in self._resumed]
        settled = [_settled(each, live, tried, server) for each in (*terminals, *lost)]
        followed = self._changes.told(self._turns.follow(settled, problems, hurried=hurried))
        followed = list(map(self._same, followed))
        terminals, lost = followed[: len(terminals)], followed[len(terminals) :]
        self._known = {each.id: each for each in followed}
        self._server, self._panes = server, panes
        self.period = 0.05 if self._turns.settling else type(self).period
        self._pids = [*(pane.pid for pane in panes), *(each.pid for each in terminals if each.pid)]
        self._pids += (each.viewer.pid for each in terminals if each.viewer)
        needs = _needs([*terminals, *lost], tried)
        return Terminals(server is not None, terminals, lost, HookFailures(failed), needs, problems)

    def _same(self, terminal: Terminal) -> Terminal:
        known = self._known.get(terminal.id)
        return known if known is not None and known == terminal else terminal


def _crashed(known: crashes.Evidence, tried: RestoreState) -> Iterator[Terminal]:
    for crash in crashes.unsettled(crashes.crashes(known), known, time.time()):
        for run in crash.running:
            attempt = tried.on(known.server, run.session_id)
            back = attempt is not None and attempt.outcome == "relaunched"
            if run.place and not (
                back or tried.dismisses(run.session_id, run.at) or resume_command.refusal(run)
            ):
                why = f"it was running at a {crash.kind}"
                yield described(
                    Terminal(f"lost:{run.session_id}", None, run.place.address, "lost", why, crash.at), run
                )


def _needs(terminals: Sequence[Terminal], tried: RestoreState) -> list[Need]:
    needs = []
    for each in terminals:
        if each.state == "waiting":
            why = each.wants or "waiting"
            needs.append(Need(each, "agents", why, each.since, blocks=True, dialog_in=each.session_id))
        elif each.unseen:
            needs.append(Need(each, "agents", each.unseen, each.turn.at, occasion=each.turn.end))
        elif each.state == "lost" and each.session_id and not tried.dismisses(each.session_id, each.since):
            why, occasion = "failed" if each.failure else "lost", f"{each.session_id} {each.since:.0f}"
            needs.append(Need(each, "agents", why, each.since, occasion=occasion))
    return sorted(needs, key=lambda need: (not need.blocks, need.since))
