"""Which agents each earlier tmux server held when it ended. No I/O: the evidence is handed in."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from miadi_tui.backends.agents.bindings import Ending, Run
from miadi_tui.backends.platform.tmux import Server

DAY = 86_400
AT_ONCE = 3  # seconds between the end lines of one event
TOGETHER = 1.5  # the time that an agent gives its last hook
SHUTDOWN = 30  # how long a dying machine may go on writing
SOON = DAY  # a server that lived less than this does not hide the crash before it
RECENT = 7.0 * DAY
RECENT_IF_UNSURE = 3.0 * DAY  # ends within one tmux session may be the user's own doing
CrashKind = Literal["reboot or dead tmux server", "power cut or kill", "snapshot"]
_SIGNALLED = ("hangup", "crash")


class TideSnapshot(NamedTuple):
    """One of tide's pictures of a tmux server."""

    id: str
    at: float
    first: float  # the earliest picture of the same server
    runs: Sequence[Run]
    pane_ids: frozenset[str]
    sessions: frozenset[str]


class Crash(NamedTuple):
    began: float
    at: float  # the last sign of life
    kind: CrashKind
    running: Sequence[Run]
    exited: Sequence[Run]  # each the last in its pane
    stale_after: float  # seconds after which it is restored only on request
    snapshot: TideSnapshot | None = None


class Evidence(NamedTuple):
    runs: Sequence[Run]  # of every server, in the order of their first lines
    socket: str
    server: Server | None
    starts: Sequence[int] = ()  # of earlier servers, where known
    snapshots: Sequence[TideSnapshot] = ()
    active: Callable[[Run], float] = lambda run: run.at


def _sessions(runs: Iterable[Run]) -> set[str]:
    return {run.place.session for run in runs if run.place}


def _pane(run: Run) -> str:
    assert run.place
    return run.place.pane_id or run.place.address


def _bursts(runs: Iterable[Run]) -> list[list[Run]]:
    """The runs that a signal ended, in groups that ended at once. The last in the log comes last."""
    bursts: list[list[Run]] = []
    for run in sorted((run for run in runs if run.ending in _SIGNALLED), key=lambda run: run.at):
        if not bursts or run.at - bursts[-1][-1].at > AT_ONCE:
            bursts.append([])
        bursts[-1].append(run)
    return sorted(bursts, key=_last_line)


def _last_line(runs: Iterable[Run]) -> int:
    return max((run.last_line for run in runs), default=0)


def _with_shutdown(runs: list[Run]) -> list[Run]:
    """A shutdown may end the panes a moment before their server. Nobody closes them all that fast."""
    closed = [run for run in runs if run.ending == "closed"]
    last = max(runs, key=lambda run: run.last_line).at if runs else 0
    together = {run for run in closed if abs(last - run.at) < TOGETHER}
    if len(_sessions(together)) < 2 or not all(run.ending for run in _holders(runs)):
        return runs
    return [run._replace(ending="hangup") if run in together else run for run in runs]


def _holders(ordered: Sequence[Run]) -> list[Run]:
    """The last run in each pane, less those whose session went on elsewhere."""
    latest = {run.session_id: run for run in ordered}
    # Where no line names the server, an id at another address may be a pane of the next server.
    named = any(run.place and run.place.server_started for run in ordered)
    last = {(_pane(run), named or (run.place and run.place.address)): run for run in ordered}
    return [run for run in last.values() if latest[run.session_id] is run]


def _fatal(burst: Sequence[Run], runs: Sequence[Run], active: Callable[[Run], float]) -> bool:
    """Whether the server died in this burst, rather than the user closing a pane or a session."""
    if any(run.ending == "crash" for run in burst):
        return True
    end, ended = burst[-1].at, set(burst)
    line = _last_line(burst)
    begun = [run for run in runs if run.began <= end or 0 < run.first_line < line or run in ended]
    unended = [run for run in _holders(begun) if not run.ending]
    outlived = any(run.at > end + AT_ONCE and not 0 < run.last_line <= line for run in begun)
    if outlived or any(active(run) > end + SHUTDOWN for run in unended):
        return False
    closed = _sessions(burst)
    return len(closed) > 1 or (_sessions(unended) <= closed and len(burst) > len(unended))


def _unnamed_ends(runs: Sequence[Run], active: Callable[[Run], float]) -> Iterable[float]:
    """The kit's lines name no server, but a fatal burst shows where one ended and the next began."""
    last_used = {_pane(run): run.began for run in runs}
    life: list[Run] = []
    taken = 0
    for burst in sorted(_bursts(runs), key=lambda burst: burst[-1].at):
        end = burst[-1].at
        reused = any(last_used[_pane(run)] > end for run in burst)
        if len(burst) > 1 and (reused or len(_sessions(burst)) > 1):
            begun = bisect_right(runs, end, key=lambda run: run.began)
            life, taken = [*life, *runs[taken:begun]], begun
            if _fatal(burst, life, active):
                life = []
                yield end
            else:  # only those still there bear on a later burst
                holders = set(_holders(life))
                life = [run for run in life if run.at > end or (not run.ending and run in holders)]


def _lives(evidence: Evidence) -> list[list[Run]]:
    server = evidence.server
    past = [
        run
        for run in evidence.runs
        if run.place and run.place.socket == evidence.socket and not (server and run.on(server))
    ]
    unnamed = [run for run in past if run.place and not run.place.server_started]
    unnamed.sort(key=lambda run: run.began)
    named = (run.place.server_started for run in past if run.place)
    starts = sorted({0.0, *evidence.starts, *named, *_unnamed_ends(unnamed, evidence.active)})
    lives: dict[tuple[float, int], list[Run]] = {}
    for run in past:
        assert run.place
        start = run.place.server_started or starts[bisect_right(starts, run.began) - 1]
        lives.setdefault((start, run.place.server_pid), []).append(run)
    # A server under both kinds of hook is one life.
    for key in [key for key in lives if key[1]]:
        lives[key] += lives.pop((key[0], 0), [])
    return sorted((sorted(life, key=lambda run: run.first_line) for life in lives.values()), key=_last_line)


def _as_pictured(run: Run, snapshot: TideSnapshot, pictured: Mapping[tuple[str, str], Run]) -> Run:
    """A run, corrected by a later picture of its server. `pictured` is by session and pane."""
    if run.ending or run.at + AT_ONCE > snapshot.at:
        return run
    assert run.place
    if (seen := pictured.get((run.session_id, _pane(run)))) and seen.place:
        moved = run.place._replace(session=seen.place.session, window=seen.place.window)
        ending: Ending = "lost" if seen.ending == "lost" and seen.pid == run.pid else ""
        return run._replace(ending=ending, place=moved._replace(position=seen.place.position))
    # tide leaves out a pane whose folder holds a tab or a newline.
    closed = run.place.pane_id and run.place.pane_id not in snapshot.pane_ids and run.cwd.isprintable()
    return run._replace(ending="closed") if closed else run


def _crash(life: Sequence[Run], snapshot: TideSnapshot | None, active: Callable[[Run], float]) -> Crash:
    runs = _with_shutdown(list(life))
    if snapshot:
        bound = {run.session_id for run in life}
        taken = {_pane(run) for run in life if run.at > snapshot.at}
        pictured = {(run.session_id, _pane(run)): run for run in snapshot.runs if run.place}
        # Once the clock has stepped back, a run's time no longer says that the picture came after it.
        latest = accumulate((run.began for run in runs), max)
        runs = [
            run if run.began < began - SHUTDOWN else _as_pictured(run, snapshot, pictured)
            for run, began in zip(runs, latest, strict=True)
        ]
        for run in snapshot.runs:
            if run.session_id not in bound and _pane(run) not in taken:
                runs.insert(len(runs) if run.began else 0, run)
    burst = next(reversed(_bursts(runs)), [])
    line = _last_line(burst)
    after = [run.began for run in runs if not 0 < run.first_line <= line]
    later = max([*after, snapshot.at - SHUTDOWN if snapshot else 0])
    if burst and (later > burst[-1].at + AT_ONCE or not _fatal(burst, runs, active)):
        burst = []
    holders = _holders(runs)
    unended = [run for run in holders if not run.ending]
    at = max([*(run.at for run in runs), *map(active, unended), snapshot.at if snapshot else 0])
    began = min([*(run.began for run in runs if run.began), snapshot.first if snapshot else at])
    kind: CrashKind
    if burst:
        sure = len(_sessions(burst)) > 1 or any(run.ending == "crash" for run in burst)
        kind, stale_after = "reboot or dead tmux server", RECENT if sure else RECENT_IF_UNSURE
    else:  # with only binding lines, nobody knows how long it ran on in silence
        kind, stale_after = "power cut or kill", RECENT if snapshot else float("inf")
    ended = set(burst)
    running = [run for run in holders if not run.ending or run in ended]
    exited = [run for run in holders if run.ending in ("exit", "lost")]
    return Crash(began, at, kind if life else "snapshot", running, exited, stale_after, snapshot)


def _pictures(snapshot: TideSnapshot, life: Sequence[Run]) -> bool:
    seen = {(run.session_id, run.pid) for run in snapshot.runs}
    return any((run.session_id, run.pid) in seen for run in life)


def _foreign(snapshot: TideSnapshot, evidence: Evidence) -> bool:
    """Snapshots name no server. tide's daemon watches the default one, unless the lines say otherwise."""
    seen = {(run.session_id, run.pid) for run in snapshot.runs}
    sockets = {run.place.socket for run in evidence.runs if run.place and (run.session_id, run.pid) in seen}
    return evidence.socket not in sockets if sockets else not evidence.socket.endswith("/default")


def crashes(evidence: Evidence) -> list[Crash]:
    """The end of each earlier server that held an agent, newest first."""
    pictures = [each for each in evidence.snapshots if each.runs and not _foreign(each, evidence)]
    found = []
    for life in _lives(evidence):
        own = [each for each in pictures if _pictures(each, life)]
        pictures = [each for each in pictures if each not in own]
        found.append(_crash(life, max(own, key=lambda each: each.at, default=None), evidence.active))
    for each in pictures:  # these have no place in the log
        alone = _crash((), each, evidence.active)
        found.insert(sum(crash.at <= alone.at for crash in found), alone)
    return found[::-1]


def of_snapshot(snapshot: TideSnapshot, evidence: Evidence) -> Crash:
    """A snapshot that the user chose, with what the binding lines add about each launch."""
    bound = {run.session_id: run for run in evidence.runs if run.began <= snapshot.at}
    runs = [
        bound.get(run.session_id, run)._replace(place=run.place, ending=run.ending) for run in snapshot.runs
    ]
    return _crash((), snapshot._replace(runs=runs), evidence.active)


def unsettled(found: Sequence[Crash], evidence: Evidence, now: float) -> list[Crash]:
    """The last crash, and those it soon followed. An agent counts only where it was last seen."""
    start = evidence.server.started if evidence.server else now
    if not found or start - found[0].at > found[0].stale_after:
        return []
    chain = [found[0]]
    for newer, older in pairwise(found):
        if newer.at - newer.began > SOON or newer.began - older.at > min(older.stale_after, 4 * RECENT):
            break
        chain.append(older)
    last = {run.session_id: run.began for run in evidence.runs if not _cut_short(run)}
    for run in (run for crash in found for run in (*crash.running, *crash.exited)):
        if not run.first_line:
            last[run.session_id] = max(run.began, last.get(run.session_id, 0))
    return [
        crash._replace(running=_last_seen(crash.running, last), exited=_last_seen(crash.exited, last))
        for crash in chain
    ]


def _cut_short(run: Run) -> bool:
    """A launch that the next crash caught before any line could name its pane."""
    return run.place is None and (run.ending == "crash" or (run.ending == "hangup" and run.began == run.at))


def _last_seen(runs: Sequence[Run], last: Mapping[str, float]) -> list[Run]:
    return [run for run in runs if run.began == last[run.session_id]]
