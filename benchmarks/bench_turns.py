"""How soon an agent's status, its finished turn and its new address reach the screen, while agents print."""

import json
import os
import random
import re
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from benchmarks import worlds
from benchmarks.measure import FRAME, Result, huge, importing, ratio, side_by_side, turns
from benchmarks.pane import TimedPane
from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.platform import clock
from miadi_tui.demo import agents, panes, permission
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import Sandbox, wait_for
from miadi_tui.demo.world import Size
from tests.support import terminals as lab
from tests.support.recorded_agents import Recording, Replay

CCMANAGER = Path(__file__).parents[1] / ".tools/ccmanager/node_modules/@kodaikabasawa/ccmanager-linux-x64"
ROUNDS, FEW = 11, 20
# The events that begin and end a turn, and its last record if that is not the reply.
OTHERS = {
    "pi": ("agent_start", "agent_settled", ""),
    "codex": ("UserPromptSubmit", "Stop", "task_complete"),
    "gemini": ("BeforeAgent", "AfterAgent", ""),
}
_phase = random.Random(1)  # a program that polls must be caught at every point of its round


def set_printing(sandbox: Sandbox) -> None:
    for session in claude_sessions.sessions(sandbox.env["CLAUDE_CONFIG_DIR"]):
        agents.send(sandbox, session.process.pid, "/print")


def _shown(sandbox: Sandbox, pane: TimedPane, pid: int, line: str, text: str) -> float:
    pane.idle(0.3 + _phase.uniform(0, 0.2))
    return pane.until(text, lambda: agents.send(sandbox, pid, line))


def _crowd(sandbox: Sandbox, size: Size, number: int) -> StandIn:
    """That many live agents, of which a quarter print. Returns the one to time."""
    panes.build(sandbox, size._replace(panes=(number - 1) * 3 // 2))
    set_printing(sandbox)
    return StandIn(sandbox, *lab.CAPTURED, "--name", "timed", session="a")


def _status(sandbox: Sandbox, pane: TimedPane, agent: StandIn) -> float:
    pane.launch("release")
    permission.wait_for_console(sandbox, "*.json", 600)
    pane.idle(2)
    times = [_shown(sandbox, pane, agent.pid, f"/waiting wait{n}", f"wait{n}") for n in range(ROUNDS)]
    return statistics.median(times)


def _press_until(pane: TimedPane, key: str, pattern: str) -> None:
    """ccmanager drops a key that comes while it draws."""

    def screen() -> str:
        pane.quiet(0.02)
        return pane.terminal.screen()

    for _ in range(3 * FEW):
        if re.search(pattern, before := screen()):
            return
        pane.press(key)
        clock.until(lambda before=before: screen() != before, 2)
    raise TimeoutError(f"ccmanager never showed {pattern}:\n{screen()}")


@contextmanager
def _ccmanager(sandbox: Sandbox) -> Iterator[TimedPane]:
    """It runs its agents itself, one for each worktree."""
    agents.install(sandbox)
    (repository := sandbox.home / "repository").mkdir()
    sandbox.git(repository, "init")
    sandbox.git(repository, "commit", "--allow-empty", "-m", "Begin")
    for number in range(1, FEW):
        sandbox.git(repository, "worktree", "add", sandbox.home / f"tree{number:02}")
    with TimedPane(sandbox, "env", "-C", repository, CCMANAGER / "bin/ccmanager") as pane:
        pane.launch("tree01")
        for number in range(FEW):
            _press_until(pane, "Down", rf"(?m)^❯ . ❯ {f'tree{number:02}' if number else 'main'}")
            _press_until(pane, "Enter", "Stand-in agent")
            _press_until(pane, "C-e", "CCManager")
        yield pane


def _status_in_ccmanager() -> float:
    with Sandbox() as sandbox, _ccmanager(sandbox) as pane:
        timed, *others = (line["pid"] for line in agents.log(sandbox, "ready"))
        set_printing(sandbox)
        for pid in others[::4]:
            agents.send(sandbox, pid, "/busy")
        pane.idle(2)
        times = []
        for _ in range(ROUNDS):
            times.append(_shown(sandbox, pane, timed, "/waiting", "[◐ Waiting]"))
            agents.send(sandbox, timed, "/busy")
            wait_for(lambda: pane.quiet(0.01) and "[◐ Waiting]" not in pane.terminal.screen(), "ccmanager")
        return statistics.median(times)


def _console(sandbox: Sandbox) -> TimedPane:
    return TimedPane(sandbox, "miadi-console", "--screen", "terminals")


def _other_turn(sandbox: Sandbox, pane: TimedPane, name: str) -> float:
    """From the start of its hook, which a shell under the agent's name runs."""
    prompted, stopped, ending = OTHERS[name]
    recording = Recording(sandbox, name)
    replay, recorded, times = Replay(recording, f"a-{name}"), json.dumps(recording.records), []
    # With `<`, the shell itself would be reading a file, and pass for a headless agent.
    hook = f"cat stopped | MIADI_HOOK_AGENT={name} miadi-console hook agent"
    for number in turns(7):
        words = f"{name}{number}over"
        recording.records = json.loads(recorded.replace("apple it is.", words))
        recording.up_to("say apple")
        replay.hook(recording.payload(prompted))
        payload = json.dumps(recording.payload(stopped)).replace("apple it is.", words)
        (recording.garden / "stopped").write_text(payload)
        sandbox.tmux("send-keys", "-t", replay.pane, "-l", hook)
        pane.idle(0.3)

        def finish(words: str = words) -> None:
            recording.up_to(ending or words)
            pane.press("Enter", replay.pane)

        times.append(pane.until(words, finish))
    return statistics.median(times)


def _with_few(size: Size) -> Iterator[Result]:
    with Sandbox() as sandbox:
        agent = _crowd(sandbox, size, FEW)
        with _console(sandbox) as pane:
            ours = _status(sandbox, pane, agent)
    yield Result(what := f"An agent's status to screen, {FEW} agents", ours, "ms", 4 * FRAME, "4 frames")
    if CCMANAGER.exists():
        yield ratio(what, ours, 1, _status_in_ccmanager(), "ccmanager")


def run(size: Size) -> Iterator[Result]:
    if not huge(size):
        yield from _with_few(size)
    with worlds.empty(size) as sandbox:
        agent = _crowd(sandbox, size, size.panes)
        (floor,) = side_by_side(importing(sandbox, "json"))
        with _console(sandbox) as pane:
            what = f"An agent's status to screen, {size.panes} agents"
            yield Result(what, _status(sandbox, pane, agent), "ms", 4 * FRAME, "4 frames")
            if huge(size):  # more agents wait than fit on the screen, and those come first
                pane.type("/", *"over", "Enter")
            times = [_shown(sandbox, pane, agent.pid, f"/finish Over{n}", f"Over{n}") for n in range(ROUNDS)]
            budget, basis = floor + 6 * FRAME, f"the hook floor ({floor:.1f} ms) and 6 frames"
            yield Result("A finished turn to screen", statistics.median(times), "ms", budget, basis)
            for name in OTHERS:
                with mock.patch.dict(os.environ, sandbox.env, clear=True):
                    took = _other_turn(sandbox, pane, name)
                yield Result(f"A finished turn to screen, {name.title()}", took, "ms", budget, basis)
            pane.type("Escape", "/", *"timed", "Enter")
            _shown(sandbox, pane, agent.pid, "/waiting moving", "moving")
            moved = pane.until("zq:", lambda: sandbox.tmux("rename-session", "-t", "=a", "zq"))
            yield Result("A renamed session to screen", moved, "ms", 2000)
