"""What we share with tide: its snapshots, its once-per-server marker, and the turn to restore."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from miadi_tui.backends.agents import registry
from miadi_tui.backends.agents.bindings import Ending, PaneAddress, Run
from miadi_tui.backends.platform import clock, files
from miadi_tui.backends.platform.fields import part, text, whole, words
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.tmux import Server, session_name
from miadi_tui.backends.terminals.crashes import TideSnapshot
from miadi_tui.backends.terminals.settings import TIDE_HOME

if TYPE_CHECKING:
    import sqlite3

_ENDINGS: dict[str, Ending] = {"running": "", "exited": "exit", "lost": "lost"}


def home(*parts: str) -> str:
    return os.path.join(TIDE_HOME() or os.path.expanduser("~/.miadi/navigator"), *parts)


def store() -> str:
    log = home("context", "log.ndjson")
    if os.path.exists(config := home("config.yml")):
        import yaml

        try:
            content = yaml.safe_load(files.read_text(config))
        except yaml.YAMLError as error:
            raise Problem(f"{config}: {' '.join(str(error).split())}", "Correct that line.") from None
        log = os.path.expanduser(text(content, "context_log") or log) if isinstance(content, dict) else log
    return os.path.join(os.path.dirname(log), "snapshots.sqlite3")


def claim(server: Server) -> bool:
    """Take this server's one unattended restore. False if tide or we already have."""
    try:
        files.write(home("restore", f"agents-{server.started}.done"), clock.iso() + "\n", replace=False)
    except FileExistsError:
        return False
    return True


def marked_starts() -> list[int]:
    """When each server that had a restore was started."""
    names = files.names(home("restore"))
    return [int(found[1]) for name in names if (found := re.fullmatch(r"agents-([0-9]+)\.done", name))]


def restoring() -> bool:
    """Whether a `tide agents restore` with our home is at work."""
    import psutil

    for process in psutil.process_iter(["cmdline"]):
        argv = process.info["cmdline"] or []
        if "agents restore" in " ".join(argv[1:5]) and "--dry-run" not in argv:
            try:
                env = process.environ() if any("tide" in word for word in argv[:3]) else {}
            except psutil.Error:
                continue
            if env and (env.get("MIADI_HOME") or f"{env.get('HOME')}/.miadi/navigator") == home():
                return True
    return False


@contextmanager
def _copy(path: str) -> Iterator["sqlite3.Connection"]:
    """Opening the store itself would roll back the journal that a crash left, or block the daemon."""
    import sqlite3

    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("", "-journal", "-wal"):
            if os.path.exists(path + suffix):
                shutil.copyfile(path + suffix, f"{folder}/store{suffix}")
        try:
            with closing(sqlite3.connect(f"{folder}/store")) as connection:
                connection.text_factory = lambda data: data.decode(errors="surrogateescape")
                yield connection
        except sqlite3.Error as error:
            cause = f"tide's snapshots in {path} cannot be read ({error})"
            raise Problem(cause, "Move the file aside, and tide will start a new one.") from None


def _session(terminal: Mapping[str, Any]) -> str:
    return session_name(text(terminal, "session_name"))


def _run(terminal: Mapping[str, Any], at: float) -> Run | None:
    agent = part(terminal, "agent")
    ending = _ENDINGS.get(text(agent, "state"))
    if ending is None or not text(agent, "session_id"):
        return None
    indexes = whole(terminal, "window_index"), whole(terminal, "pane_index")
    updated = agent.get("updated_at")
    updated = (updated / 1000 if updated > 1e11 else updated) if isinstance(updated, int | float) else at
    return Run(
        text(agent, "session_id"),
        began=(clock.parse(agent.get("at")) or 0) if ending else at,  # a note alone proves no run
        at=min(updated, at),
        ending=ending,
        place=PaneAddress("", _session(terminal), *indexes, text(terminal, "tmux_pane")),
        agent=registry.named(text(agent, "kind")).name,
        name=text(agent, "name"),
        cwd=text(agent, "cwd") or text(terminal, "cwd"),
        argv=words(agent, "argv"),
        alias=text(agent, "launch_alias"),
        pid=whole(agent, "pid"),
    )


def _terminals(connection: "sqlite3.Connection", row: int) -> tuple[str, list[dict[str, Any]]]:
    query = "SELECT snapshot_id, payload FROM context_snapshots WHERE rowid = ?"
    name, payload = connection.execute(query, (row,)).fetchone()
    try:
        return str(name), [each for each in json.loads(payload)["terminals"] if isinstance(each, dict)]
    except (ValueError, TypeError, KeyError):
        return str(name), []


def _snapshot(name: str, terminals: list[dict[str, Any]], at: float, first: float) -> TideSnapshot:
    runs = [run for terminal in terminals if (run := _run(terminal, at))]
    pane_ids = frozenset(text(terminal, "tmux_pane") for terminal in terminals)
    return TideSnapshot(name, at, first, runs, pane_ids, frozenset(map(_session, terminals)))


def _breaks(panes: Callable[[int], set[object]], low: int, high: int) -> Iterator[int]:
    """Each row that shares no pane with the next. Halving spares reading a week of snapshots."""
    if panes(low) & panes(high):
        return
    if high - low == 1:
        yield low
    elif high > low:
        yield from _breaks(panes, low, middle := (low + high) // 2)
        yield from _breaks(panes, middle, high)


def last_snapshots(before: float) -> list[TideSnapshot]:
    """The last picture of each server that ended before `before`."""
    if not os.path.exists(path := store()):
        return []
    with _copy(path) as connection:
        query = "SELECT rowid, timestamp_epoch FROM context_snapshots WHERE timestamp_epoch < ? ORDER BY 2"
        rows = connection.execute(query, (before,)).fetchall()

        @cache
        def panes(index: int) -> set[object]:
            terminals = _terminals(connection, rows[index][0])[1]
            return {(text(each, "tmux_pane"), whole(each, "pid")) for each in terminals}

        ends = [*_breaks(panes, 0, len(rows) - 1), len(rows) - 1] if rows else []
        return [
            _snapshot(*_terminals(connection, rows[end][0]), rows[end][1], rows[previous + 1][1])
            for previous, end in zip([-1, *ends], ends, strict=False)
            if panes(end)
        ]


def chosen_snapshot(name_or_time: str) -> TideSnapshot:
    """The snapshot whose id starts so, else the last one with panes up to that local time."""
    if os.path.exists(path := store()):
        with _copy(path) as connection:
            until = clock.parse(name_or_time) if "-" in name_or_time else None
            query = (
                "SELECT rowid, timestamp_epoch FROM context_snapshots"
                " WHERE timestamp_epoch <= ? OR instr(snapshot_id, ?) = 1 ORDER BY 2 DESC"
            )
            for row, at in connection.execute(query, (until, name_or_time)).fetchall():
                name, terminals = _terminals(connection, row)
                if terminals:
                    return _snapshot(name, terminals, at, at)
    raise Problem(f"{path} has no snapshot for {name_or_time!r}", "See `miadi-console terminals crashes`.")
