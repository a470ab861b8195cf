"""Five other hosts, each with the world's panes, at 100 ms there and back. Pipes stand in for ssh."""

import os
import statistics
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import worlds
from benchmarks.measure import FRAME, Result, huge, ratio
from benchmarks.pane import TimedPane
from miadi_tui.demo import panes, second_host, stand_in
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import Sandbox, wait_for
from miadi_tui.demo.world import Size

HOSTS = ("gaia", "ilex", "larix", "tilia", "ulmus")
ROUND_TRIP = 100
ROUNDS, SETTLING_SECONDS, IDLE_SECONDS = 7, 10, 60
_AGENTS_PLACES = ("TMUX_TMPDIR", "CLAUDE_CONFIG_DIR", "CLAUDE_SESSIONDATA_ROOT", "MIADI_TEAMS_FILE")


def reach(sandbox: Sandbox, hosts: Mapping[str, Sandbox]) -> None:
    second_host.reach(sandbox, hosts)
    direct = (sandbox.bin / "ssh").rename(sandbox.bin / "direct")
    slow = f"{sys.executable} {Path(__file__).with_name('slow_line.py')} {ROUND_TRIP / 2000}"
    sandbox.program("ssh", f'exec {slow} {direct} "$@"')
    (config := sandbox.home / ".config/miadi-console/config.toml").parent.mkdir(parents=True)
    config.write_text(f"[console]\nhosts = {list(hosts)}\n")


def _shows(pane: TimedPane, *texts: str) -> None:
    """tmux holds the console's output back unless the pane's client reads it."""
    wait_for(lambda: pane.quiet() and all(text in pane.terminal.screen() for text in texts), str(texts), 60)


def _times(pane: TimedPane, where: Sandbox, agent: StandIn, name: str) -> tuple[float, float]:
    """A change of status to the screen, and a prompt from its key to its confirmation."""
    pane.type("/", *name, "Enter", "G")
    changes, answers = [], []
    for number in range(ROUNDS):
        pipe = os.open(where.home / stand_in.PIPES / str(agent.pid), os.O_WRONLY)
        pane.quiet(0.3)
        line = f"/waiting wait{number}\n".encode()
        changes.append(pane.until(f"wait{number}", lambda pipe=pipe, line=line: os.write(pipe, line)))
        os.close(pipe)
    agent.tell("/idle")
    for _ in range(ROUNDS):
        _shows(pane, "○ idle", "r reply")
        pane.idle(1)
        pane.until("To ", lambda: pane.press("r"))
        pane.type("x")
        answers.append(pane.until("Sent to", lambda: pane.press("C-s")))
        agent.tell("/busy")
        _shows(pane, "◐ busy")
        agent.tell("/clear")
        agent.tell("/idle")
    pane.type("Escape")
    return statistics.median(changes), statistics.median(answers)


def _console(sandbox: Sandbox) -> TimedPane:
    return TimedPane(sandbox, "miadi-console", "--screen", "terminals")


def _launch(sandbox: Sandbox) -> float:
    with _console(sandbox) as pane:
        return pane.launch("│▌")


def _idle(pane: TimedPane) -> float:
    pane.idle(SETTLING_SECONDS)
    pane.await_index()
    return pane.idle(IDLE_SECONDS)[0]


def _peopled(sandbox: Sandbox, size: Size, name: str) -> StandIn:
    panes.build(sandbox, size)
    return StandIn(sandbox, "--name", name)


def run(size: Size) -> Iterator[Result]:
    with worlds.empty(size) as sandbox, worlds.empty(size) as lone:
        hosts = {name: sandbox.cleanup.enter_context(worlds.empty(size)) for name in HOSTS}
        near, far = _peopled(sandbox, size, "qnear"), _peopled(hosts["gaia"], size, "qfar")
        for each in (lone, *(hosts[name] for name in HOSTS[1:])):
            if huge(size):  # seven sets of agents would not fit in memory
                each.env |= {name: sandbox.env[name] for name in _AGENTS_PLACES}
            else:
                _peopled(each, size, "resting")
        reach(sandbox, hosts)
        for each in (sandbox, lone):
            each.run("miadi-console", "search", "--update")
        launches = [(_launch(lone), _launch(sandbox)) for _ in range(ROUNDS)]
        alone, together = map(statistics.median, zip(*launches, strict=True))
        yield ratio("Launch with five hosts", together, 1.1, alone, "the launch with none")
        with _console(sandbox) as pane:
            pane.launch("│▌")
            with _console(lone) as lone_pane, ThreadPoolExecutor() as pool:
                lone_pane.launch("│▌")
                _shows(pane, " · ".join(HOSTS))
                alone, together = pool.map(_idle, (lone_pane, pane))
            basis = f"of a core, at most 0.25% more than the {alone:.2f}% with none"
            yield Result(f"Five hosts of {size.panes} panes, idle", together, "%", alone + 0.25, basis)
            here, there = _times(pane, sandbox, near, "qnear"), _times(pane, hosts["gaia"], far, "qfar")
        for what, local, value in zip(
            ("Another host's change to screen", "An answer back"), here, there, strict=True
        ):
            basis = f"the local time ({local:.0f} ms), a round trip and two frames"
            yield Result(what, value, "ms", local + ROUND_TRIP + 2 * FRAME, basis)
