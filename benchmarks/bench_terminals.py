"""`terminals list` beside tide, the console's own read, and planning a restore."""

import os
import resource
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks import worlds
from benchmarks.measure import Result, huge, milliseconds, ratio, side_by_side
from miadi_tui.backends.platform import tmux
from miadi_tui.backends.terminals import change_signs
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.demo import panes
from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.world import Size
from tests.support import terminals as lab
from tests.support.host import stand_ins

TIDE = Path(__file__).parents[1] / ".tools/tide/bin/tide"
PAST_SESSIONS = 30  # for each pane


def _history(sandbox: Sandbox, sessions: int) -> None:
    """Months of sessions that began and were exited."""
    for index in range(sessions):
        ago = (sessions - index) * 600 + 2 * lab.DAY
        lab.past(
            sandbox, f"past-{index}", f"old:{index % 40}.0", ago=ago, end=("prompt_input_exit", ago - 300)
        )


def _processor_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (time.process_time() + children.ru_utime + children.ru_stime) * 1000


def run(size: Size) -> Iterator[Result]:
    with worlds.empty(size) as sandbox, mock.patch.dict(os.environ, sandbox.env, clear=True):
        _history(sandbox, PAST_SESSIONS * size.panes)
        panes.build(sandbox, size)

        def terminals(*words: str) -> object:
            return sandbox.run("miadi-console", "terminals", *words)

        what = f"terminals list --json, {size.panes} panes"
        if TIDE.exists() and not huge(size):
            ours, theirs = side_by_side(
                lambda: terminals("list", "--json"),
                lambda: sandbox.run(TIDE, "agents", "list", "--json"),
                rounds=9,
            )
            yield ratio(what, ours, 0.7, theirs, "tide agents list --json")
        else:
            (ours,) = side_by_side(lambda: terminals("list", "--json"), rounds=9)
            yield Result(what, ours, basis="not beside tide, so the budget is not checked")

        source = TerminalsSource()
        source.read()
        before = _processor_time()
        for _ in range(20):
            source.read()
        each = (_processor_time() - before) / 20
        yield Result("terminals, one idle read", each, basis=f"processor time, every {source.period:g} s")

        panes_now = tmux.panes()
        pids, before = [pane.pid for pane in panes_now] * 2, _processor_time()  # as many again for the agents
        for _ in range(200):
            change_signs.signs(panes_now[0].server, pids)
        each = (_processor_time() - before) / 200
        yield Result("terminals, one pulse", each, basis=f"processor time, every {change_signs.SECONDS:g} s")

        layout = lab.layout_of()
        lab.power_cut(sandbox)
        lab.resurrect(sandbox, layout)
        (planning,) = side_by_side(lambda: terminals("restore", "--dry-run", "--json"), rounds=3)
        yield Result(f"terminals restore --dry-run, {size.panes} panes", planning)
        lab.settings(sandbox)
        one = milliseconds(lambda: terminals("restore", "--yes", "--only", panes.session_id(0)))
        yield Result("terminals restore, one stand-in agent", one)
        stand_ins(sandbox)
        for line in ("tmux started", "setup --yes settings plugins boot tmux", "tmux window"):
            yield Result(line, milliseconds(lambda line=line: sandbox.run("miadi-console", *line.split())))
