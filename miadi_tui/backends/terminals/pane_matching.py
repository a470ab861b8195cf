"""Joins panes, what agents say of themselves and binding lines. A live agent is found by ancestry alone."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from miadi_tui.backends.agents import registry, teams
from miadi_tui.backends.agents.bindings import Run, config_folders
from miadi_tui.backends.agents.kind import AgentKind, DeadSession, Session
from miadi_tui.backends.chronicle import agent_episode
from miadi_tui.backends.chronicle.settings import CHRONICLE_ROOT
from miadi_tui.backends.platform import processes, procfs
from miadi_tui.backends.platform.processes import Process
from miadi_tui.backends.platform.tmux import Pane, session_name
from miadi_tui.backends.terminals import job_viewers, pane_notes
from miadi_tui.backends.terminals.terminal_records import Terminal

_PROGRAMS = (*registry.KINDS, "node", "bun", "python", "sh", "bash")  # an agent may be a script
_VARIABLES = (
    "MIADI_TEAM",
    "MIADI_CHRONICLE_PROD_EPISODE",
    *(kind.config_variable for kind in registry.KINDS.values()),
)
_FILE_LEFT = "its process is gone, and left its session file"


class _Live(NamedTuple):
    process: Process
    kind: AgentKind
    session: Session | None = None
    run: Run | None = None
    viewer: Process | None = None


_Left = Mapping[str, Sequence[tuple[str, DeadSession]]]  # by pane id, each with the name of its kind


class Announced(NamedTuple):
    """The agents that have made themselves known, by pid, and the session files that dead ones left."""

    agents: Mapping[int, _Live]
    left: _Left

    def restated(self, pids: Iterable[int]) -> "Announced | None":
        """With only these asked again. None unless each is known here, and is still in the same session."""
        agents = dict(self.agents)
        for pid in pids:
            if not ((agent := agents.get(pid)) and (was := agent.session)):
                return None
            now = agent.kind.session(pid, was.config)
            if not (
                now and now.interactive and (now.process, now.session_id) == (was.process, was.session_id)
            ):
                return None
            agents[pid] = agent._replace(session=now)
        return self._replace(agents=agents)


def bare(pane: Pane) -> Terminal:
    return Terminal(pane.id, pane, pane.address, cwd=pane.cwd)


def described(terminal: Terminal, run: Run) -> Terminal:
    return terminal._replace(
        agent=run.agent,
        session_id=run.session_id,
        name=run.name,
        unnamed=run.unnamed,
        cwd=run.cwd,
        team=run.team,
        episode=run.episode,
        config=run.config,
        transcript=run.transcript,
    )


class PaneMatcher:
    """Remembers what does not change about a process, and the agents it has seen."""

    def __init__(self) -> None:
        self.configs = config_folders()
        self._lineages: dict[Process, tuple[int, ...]] = {}
        self._launches: dict[Process, processes.Launch] = {}
        self._seen: dict[str, Terminal] = {}
        self._panes: Sequence[Pane] = ()
        # These hold until the panes are listed anew.
        self._episodes: dict[tuple[str, ...], str] = {}
        self._made: dict[str, tuple[_Live, Terminal]] = {}
        self._vacant: set[int] = set()

    def terminals(
        self, panes: Sequence[Pane], runs: Sequence[Run], announced: Announced | None = None
    ) -> list[Terminal]:
        """One for each pane, then for each agent without one. `runs` are those of the panes' own server."""
        agents, left = announced or self.announced(runs)
        if panes is not self._panes:
            self._panes, self._episodes, self._made, self._vacant = panes, {}, {}, set()
        last = {run.place.pane_id or run.place.address: run for run in runs if run.place}
        live, paneless = self._live(panes, agents)
        self._teams, self._chronicle = teams.load(), CHRONICLE_ROOT()
        found = [
            self._in_pane(pane, live[pane.pid])
            if pane.pid in live
            else self._former(pane, last.get(pane.pane_id) or last.get(pane.address), left)
            for pane in panes
        ]
        self.remember(found)
        found += (self._running(None, agent) for agent in paneless)
        current = {each.process for each in (*live.values(), *paneless)}
        self._launches = {key: value for key, value in self._launches.items() if key in current}
        return found

    def remember(self, terminals: Iterable[Terminal]) -> None:
        self._seen = {terminal.id: terminal for terminal in terminals if terminal.state}

    def _launch(self, process: Process) -> processes.Launch:
        if process not in self._launches:
            self._launches[process] = processes.launch(process.pid, _VARIABLES)
        return self._launches[process]

    def announced(self, runs: Sequence[Run]) -> Announced:
        """It needs nothing from tmux."""
        self.configs = self.configs | config_folders(run for run in runs if not run.ending)
        bound = {run.session_id: run for run in runs}
        agents: dict[int, _Live] = {}
        left: dict[str, list[tuple[str, DeadSession]]] = {}
        for name, config in sorted(self.configs):
            for pid in (kind := registry.named(name)).registered(config):
                if session := kind.session(pid, config):
                    if session.interactive:
                        agents[pid] = _Live(session.process, kind, session, bound.get(session.session_id))
                elif dead := kind.dead_session(pid, config):
                    left.setdefault(dead.pane_id, []).append((name, dead))
        for run in reversed(runs):
            if run.pid not in agents and (process := run.process()):
                session = run.kind.session(run.pid, run.config_folder or run.kind.config())
                agents[run.pid] = _Live(process, run.kind, session, run)
        return Announced(agents, left)

    def _live(
        self, panes: Sequence[Pane], agents: Mapping[int, _Live]
    ) -> tuple[dict[int, _Live], list[_Live]]:
        """The agent of each pane, by the pane's pid, and those in none."""
        known, self._lineages = self._lineages, {}
        homes = {pane.pid for pane in panes}
        rivals: dict[int, list[_Live]] = {}
        jobs: dict[Session, _Live] = {}
        outside = []
        for agent in agents.values():
            if agent.session and agent.session.in_background:  # its daemon may descend from any pane
                jobs[agent.session] = agent
                continue
            lineage = known.get(agent.process) or tuple(processes.lineage(agent.process.pid))
            self._lineages[agent.process] = lineage
            if home := next((pid for pid in lineage if pid in homes), 0):
                rivals.setdefault(home, []).append(agent)
            elif agent.session and not agent.session.viewer:
                outside.append(agent)
        live = {home: min(each, key=self._rank) if each[1:] else each[0] for home, each in rivals.items()}
        unasked = homes - live.keys() - self._vacant
        live.update(self._unannounced(pane for pane in panes if pane.pid in unasked))
        self._vacant |= unasked - live.keys()
        viewers = {
            pane: own for pane in panes if pane.pid in live and (own := live[pane.pid].session) and own.viewer
        }
        for pane, job in job_viewers.shown(viewers, list(jobs)).items():
            live[pane.pid] = jobs.pop(job)._replace(viewer=viewers[pane].process)
        return live, [*jobs.values(), *outside]

    def _rank(self, agent: _Live) -> tuple[bool, int]:
        """Of several in one pane: not one that is suspended, nor one that another started."""
        standing = processes.standing(agent.process.pid)
        return not (standing and standing.has_keyboard), len(self._lineages[agent.process])

    def _unannounced(self, panes: Iterable[Pane]) -> Iterator[tuple[int, _Live]]:
        """Agents known only by the name of their program. One may keep its session file elsewhere."""
        for pane in panes:
            shell = processes.standing(pane.pid) if pane.command.startswith(_PROGRAMS) else None
            if shell is None:
                continue
            pid = shell.foreground
            if shell.has_keyboard and pane.command.endswith("sh"):  # at its prompt, unless it is `sh -c`
                below = (processes.standing(int(each)) for each in procfs.children(pane.pid))
                pid = next((each.process.pid for each in below if each and each.has_keyboard), 0)
            process = processes.find(pid) if pid else None
            if process and (kind := registry.running(tuple(procfs.argv(process.pid)))):
                config = self._launch(process).variables.get(kind.config_variable, "")
                session = kind.session(process.pid, config or kind.config())
                if session is None or session.interactive:
                    self.configs = self.configs | {(kind.name, config or kind.config())}
                    yield pane.pid, _Live(process, kind, session)

    def _in_pane(self, pane: Pane, agent: _Live) -> Terminal:
        if (made := self._made.get(pane.pane_id)) is None or made[0] != agent:
            made = self._made[pane.pane_id] = agent, self._running(pane, agent)
        return made[1]

    def _running(self, pane: Pane | None, agent: _Live) -> Terminal:
        process, kind, session, run, viewer = agent
        job = session.job if session and session.in_background else ""
        where = "the background" if job else "another terminal"
        found = bare(pane) if pane else Terminal(f"agent:{process.pid}.{process.started}", None, where)
        found = found._replace(process=process, state="unknown", job=job, viewer=viewer)
        found = described(found, run) if run else found
        if session:
            # A command line may be out of date, so nothing is typed on its word.
            guess = not session.session_id and session.status in ("unknown", "")
            resumed = kind.resumed_in(self._launch(process).argv) if guess else ""
            found = found._replace(
                state=session.status or "unknown",
                evidence=session.evidence,
                since=session.status_since,
                agent=kind.name,
                session_id=session.session_id or found.session_id or resumed,
                name=session.name or found.name,
                unnamed=session.unnamed,
                cwd=session.cwd or found.cwd,
                waiting_for=session.waiting_for if session.status == "waiting" else "",
                asks=session.asks,
                role=session.role,
                config=session.config,
                transcript=session.transcript or found.transcript,
            )
        elif run:
            found = found._replace(evidence="its process runs, and reports no status", since=run.at)
        else:
            at, argv, _ = self._launch(process)
            found = found._replace(
                evidence="its command line, and no status",
                since=at,
                agent=kind.name,
                session_id=kind.resumed_in(argv),
            )
        if run:
            return self._placed(found, pane, processes.Launch(argv=run.argv))
        return self._placed(found, pane, self._launch(process))

    def _placed(self, terminal: Terminal, pane: Pane | None, launch: processes.Launch) -> Terminal:
        """With its team and episode worked out, where no binding line gave them."""
        if not (team := terminal.team):
            declared = launch.variables.get("MIADI_TEAM") or (pane.team if pane else "")
            found = self._teams.resolve(declared, (pane.session if pane else "", terminal.name), terminal.cwd)
            team = found["id"] if found and found["id"] != "unassigned" else ""
        return terminal._replace(team=team, episode=terminal.episode or self._episode(terminal.cwd, launch))

    def _episode(self, cwd: str, launch: processes.Launch) -> str:
        declared = launch.variables.get("MIADI_CHRONICLE_PROD_EPISODE", "")
        if (key := (cwd, declared, *agent_episode.added_folders(launch.argv))) not in self._episodes:
            found = agent_episode.resolve(self._chronicle, cwd, launch.argv, declared)
            self._episodes[key] = found["id"] if found else ""
        return self._episodes[key]

    def _former(self, pane: Pane, run: Run | None, left: _Left) -> Terminal:
        found, note, seen = bare(pane), pane_notes.on(pane), self._seen.get(pane.id)
        if run and (not note or note.session_id == run.session_id or note.at < run.at):
            found = _after_run(found, run)
        elif note:
            found = _noted(found, note)
        elif seen and not (seen.pane and seen.pane.note):
            return (_just_ended(seen) if seen.live else seen)._replace(pane=pane, address=pane.address)
        else:
            found = _left_behind(found, pane, left)
        return self._placed(found, pane, processes.Launch()) if found.state else found


def _after_run(terminal: Terminal, run: Run) -> Terminal:
    evidence = {"": "its process is gone, and wrote no end line", "exit": "it was exited here"}
    return described(terminal, run)._replace(
        state="exited" if run.ending or run.attached or not run.kind.tells_of_exit else "lost",
        evidence=evidence.get(run.ending, "it wrote an end line"),
        since=run.at,
    )


def _noted(terminal: Terminal, note: pane_notes.PaneNote) -> Terminal:
    return terminal._replace(
        state="exited" if note.state == "exited" else "lost",
        evidence="a restore left a note on this pane",
        since=note.at,
        agent=registry.named(note.kind).name,
        session_id=note.session_id,
        name=note.name,
        cwd=note.cwd,
    )


def _just_ended(terminal: Terminal) -> Terminal:
    """An agent without the plugin, which only this reader saw running."""
    ended = terminal._replace(since=time.time(), process=None, waiting_for="", asks="", job="", viewer=None)
    if not terminal.job and (dead := terminal.kind.dead_session(terminal.pid or 0, terminal.config)):
        return ended._replace(state="lost", evidence=_FILE_LEFT, since=dead.at)
    return ended._replace(state="exited", evidence="its process ended")


def _left_behind(terminal: Terminal, pane: Pane, left: _Left) -> Terminal:
    """What a killed agent left names its pane, though not its server."""
    for agent, dead in left.get(pane.pane_id, ()):
        if session_name(dead.tmux_session) == pane.session and dead.at > pane.server.started + 1:
            return terminal._replace(
                state="lost",
                evidence=_FILE_LEFT,
                since=dead.at,
                agent=agent,
                session_id=dead.session_id,
                name=dead.name,
                cwd=dead.cwd,
                config=dead.config,
            )
    return terminal
