"""How soon an agent's status, its finished turn and its new address reach the screen."""

import os
import statistics
from collections.abc import Iterator

from benchmarks.measure import Result, importing, side_by_side
from benchmarks.pane import TimedPane
from miadi_tui.demo import panes, stand_in
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.world import Size
from tests.support import terminals as lab

FRAME = 1000 / 60
ROUNDS = 7


def run(size: Size) -> Iterator[Result]:
    with Sandbox() as sandbox:
        panes.build(sandbox, size)
        agent = StandIn(sandbox, *lab.CAPTURED, "--name", "timed", session="a")
        (floor,) = side_by_side(importing(sandbox, "json"))
        with TimedPane(sandbox, "miadi-console", "--screen", "terminals") as pane:

            def shown(text: str, line: str) -> float:
                pipe = os.open(sandbox.home / stand_in.PIPES / str(agent.pid), os.O_WRONLY)
                pane.quiet(0.3)
                took = pane.until(text, lambda: os.write(pipe, f"{line}\n".encode()))
                os.close(pipe)
                return took

            pane.launch("release")
            times = [shown(f"wait{n}", f"/waiting wait{n}") for n in range(ROUNDS)]
            what = f"An agent's status to screen, {size.panes} panes"
            yield Result(what, statistics.median(times), "ms", 4 * FRAME, "4 frames")
            times = [shown(f"Over{n}", f"/finish Over{n}") for n in range(ROUNDS)]
            budget, basis = floor + 6 * FRAME, "the hook floor + 6 frames"
            yield Result("A finished turn to screen", statistics.median(times), "ms", budget, basis)
            shown("asks", "/waiting asks")
            moved = pane.until("zq:", lambda: sandbox.tmux("rename-session", "-t", "=a", "zq"))
            yield Result("A renamed session to screen", moved, "ms", 2000)
