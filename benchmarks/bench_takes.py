"""`mia-listen status`, and the time from a take to its wake."""

import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import worlds
from benchmarks.measure import FRAME, Result, importing, milliseconds, ratio, side_by_side
from miadi_tui.demo import chronicle
from miadi_tui.demo.sandbox import Sandbox, wait_for
from miadi_tui.demo.world import Size, episode_name

WAKES = 7


def _status(sandbox: Sandbox, episode: Path, takes: int) -> Iterator[Result]:
    def status(cache: str) -> None:
        done = sandbox.run("mia-listen", "status", cwd=episode, env={"XDG_CACHE_HOME": str(caches / cache)})
        assert "unheard 2" in done.stdout and "warning" not in done.stdout, done.stdout

    caches, fresh = sandbox.root / "caches", iter(range(1000))
    status("warm")
    floor, cold, warm = side_by_side(
        importing(sandbox, "pygit2"), lambda: status(str(next(fresh))), lambda: status("warm"), rounds=9
    )
    shutil.rmtree(caches)
    yield ratio(f"mia-listen status, {takes:,} takes, cold", cold, 6, floor, "import pygit2")
    yield ratio(f"mia-listen status, {takes:,} takes, warm", warm, 3, floor, "import pygit2")


def _wake(sandbox: Sandbox, episode: Path, record: Callable[[], str], delay: float) -> float:
    """From the moment a take is stored to the listener's exit, which is what wakes a seat."""
    presence = Path(sandbox.env["XDG_STATE_HOME"], "miadi-mia-companion", f"{episode.name}.listening.json")
    listener: subprocess.Popen[str] = sandbox.start("mia-listen", "await", "--timeout", "60", cwd=episode)
    wait_for(lambda: presence.exists() and f'"pid":{listener.pid},' in presence.read_text(), "the listener")
    time.sleep(delay)
    take, wakes = record(), []
    elapsed = milliseconds(lambda: wakes.append(listener.communicate()[0]))
    assert take in wakes[0]
    return elapsed


def run(size: Size) -> Iterator[Result]:
    takes, phase = max(size.takes // 5, 5), random.Random(1)
    with worlds.empty(size) as sandbox:
        chronicle.build(sandbox, Size(episodes=1, takes=takes, entries=0, peers=0, panes=0))
        episode = chronicle.root(sandbox) / episode_name(0)
        yield from _status(sandbox, episode, takes)
        sandbox.run("mia-listen", "await", cwd=episode)  # the conversation begins
        local = [_wake(sandbox, episode, lambda: chronicle.local_take(sandbox), 0.3) for _ in range(WAKES)]
        yield Result(f"local take to wake, {takes:,} takes", statistics.median(local), budget=6 * FRAME)
        pushed = [
            _wake(sandbox, episode, lambda: chronicle.push_take(sandbox), phase.uniform(0, 2))
            for _ in range(WAKES)
        ]
        yield Result("pushed take to wake, mid-conversation", statistics.median(pushed), budget=2500)
