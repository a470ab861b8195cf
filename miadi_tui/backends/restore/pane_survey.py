"""The machine as a restore finds it: free memory, live sessions, and what each pane is doing."""

import os
from collections.abc import Iterable, Mapping, Sequence

from miadi_tui.backends.agents import capture_paths, registry
from miadi_tui.backends.agents.bindings import Bindings, Run, config_folders, sessions_in
from miadi_tui.backends.platform import files, processes, tmux, tmux_screen
from miadi_tui.backends.platform.tmux import Pane
from miadi_tui.backends.restore.planner import Candidate, Survey, SurveyedPane
from miadi_tui.backends.terminals import pane_notes, restore_state, resurrect_saves, shell_prompt
from miadi_tui.backends.terminals.crashes import TideSnapshot
from miadi_tui.backends.terminals.pane_matching import PaneMatcher
from miadi_tui.backends.terminals.settings import AGENT_MEMORY_MB, MEMORY_FLOOR_GB

GIB = 1024 * files.MIB


def memory_floor(total: int) -> float:
    """The bytes to leave free: an eighth of the machine, from 1 to 16 GiB, unless set."""
    return floor * GIB if (floor := MEMORY_FLOOR_GB()) >= 0 else min(max(total / 8, GIB), 16 * GIB)


def room() -> int:
    """How many more agents fit in memory."""
    import psutil

    memory = psutil.virtual_memory()
    return max(0, int((memory.available - memory_floor(memory.total)) / (AGENT_MEMORY_MB() * files.MIB)))


def overloaded() -> bool:
    """The load average lags by a minute, so the processors must also be busy right now."""
    import psutil

    return os.getloadavg()[0] > 2 * (os.cpu_count() or 1) and psutil.cpu_percent(0.2) > 90


class Census:
    """Finds the sessions that run now, in any pane or none."""

    def __init__(self) -> None:
        self._bindings = Bindings()

    def runs(self) -> Sequence[Run]:
        return self._bindings.read(capture_paths.bindings_path())

    def confirmed(self, wanted: Iterable[Run]) -> dict[str, int]:
        """The pid of each session that says it is running, by a session file or a binding line."""
        wanted = list(wanted)
        names = {run.session_id for run in wanted}
        runs = [run for run in self.runs() if run.session_id in names]
        sessions = sessions_in(config_folders((*wanted, *runs)))
        registered = {session.process.pid for session in sessions}
        live = {run.session_id: run.pid for run in runs if run.pid not in registered and run.process()}
        # A background session can be opened in a pane, so only a viewer of it counts.
        if any(each.in_background and each.session_id in names for each in sessions):
            shown = PaneMatcher().terminals(tmux.server_and_panes()[1], runs)
            live |= {each.session_id: each.viewer.pid for each in shown if each.viewer}
        return live | {each.session_id: each.process.pid for each in sessions if not each.in_background}

    def whereabouts(self, wanted: Sequence[Run], panes: Sequence[Pane]) -> dict[str, str]:
        """Also those that are only starting, as their command lines show."""
        addresses = {pane.pid: pane.address for pane in panes}
        names = {run.session_id for run in wanted}
        confirmed = self.confirmed(wanted)
        live = {name: pid for name, pid in confirmed.items() if name in names}
        known = set(confirmed.values())
        for pane in panes:
            pid = shell_prompt.foreground(pane)
            if pid not in known and (name := registry.resumed_in(processes.launch(pid).argv)) in names:
                live.setdefault(name, pid)
        return {
            name: next(
                (addresses[each] for each in processes.lineage(pid) if each in addresses), f"process {pid}"
            )
            for name, pid in live.items()
        }


def obstacle(pane: Pane, command: str, cursor: tmux_screen.Cursor) -> str:
    """Why `command` cannot be typed in the pane. Nothing is sent to find out."""
    state = shell_prompt.readiness(pane, cursor, probe=False)
    if state == "busy":
        return f"{pane.address} runs {shell_prompt.occupant(pane)}"
    if state == "pending" and not shell_prompt.holds_line(pane, command, cursor):
        return f"{pane.address} has a line typed at its prompt"
    return ""


def readdressed(candidates: Sequence[Candidate]) -> list[Candidate]:
    """A pane of grouped sessions has an address in each. Every agent gets the one that we list it under."""
    try:
        listed = tmux.listings()
    except tmux.NoServer:
        listed = []
    first = {pane.pane_id: pane for pane in reversed(listed)}
    windows = {(pane.session, pane.window): first[pane.pane_id] for pane in listed}
    shown = {pane.session for pane in first.values()}
    sessions = {
        pane.session: pane.session if pane.session in shown else first[pane.pane_id].session
        for pane in listed
    }
    found = []
    for each in candidates:
        place = each.place
        name = place.session if place.session in sessions else place.group or place.session
        if pane := windows.get((name, place.window)):
            place = place._replace(session=pane.session, window=pane.window)
        else:
            place = place._replace(session=sessions.get(name, name))
        found.append(each._replace(run=each.run._replace(place=place)))
    return found


def survey(candidates: Sequence[Candidate], again: bool) -> Survey:
    """With `again`, an agent that a restore has already brought back once may come back again."""
    server, panes = tmux.server_and_panes()
    census, tried, runs = Census(), restore_state.read(), [each.run for each in candidates]
    settled = {
        run.session_id: "it has been restored once already"
        for run in runs
        if not again and (attempt := tried.on(server, run.session_id)) and attempt.outcome == "relaunched"
    }
    settled |= {name: f"it already runs in {at}" for name, at in census.whereabouts(runs, panes).items()}
    current = [run for run in census.runs() if server and run.on(server)]
    agents = {terminal.id for terminal in PaneMatcher().terminals(panes, current) if terminal.live}
    ours = set(processes.lineage(os.getpid()))
    commands: Mapping[str, str] = {
        key: each.launch.command
        for each in reversed(candidates)
        if each.running and each.run.session_id not in settled
        for key in (each.place.address, each.run.session_id)
    }
    surveyed_panes = [
        SurveyedPane(
            pane,
            note.session_id if (note := pane_notes.on(pane)) else "",
            pane.id in agents or pane.pid in ours,
        )
        for pane in panes
    ]
    wanted = {
        surveyed.pane: command
        for surveyed in surveyed_panes
        if not surveyed.taken
        and (command := commands.get(surveyed.noted) or commands.get(surveyed.pane.address))
    }
    cursors = tmux_screen.cursors(list(wanted))
    obstacles = {pane: obstacle(pane, command, cursors[pane.pane_id]) for pane, command in wanted.items()}
    return Survey(
        [surveyed._replace(obstacle=obstacles.get(surveyed.pane, "")) for surveyed in surveyed_panes],
        settled,
        room(),
    )


def closed_before(snapshot: TideSnapshot, panes: Sequence[Pane]) -> list[Pane]:
    """A pane of each all-shell session that an older tmux save holds, and the snapshot no longer does."""
    gone = resurrect_saves.sessions_before(snapshot.at) - snapshot.sessions
    ours = set(processes.lineage(os.getpid()))
    gone -= {
        pane.session
        for pane in panes
        if pane.session in gone and (pane.pid in ours or shell_prompt.occupant(pane))
    }
    return list({pane.session: pane for pane in panes if pane.session in gone}.values())
