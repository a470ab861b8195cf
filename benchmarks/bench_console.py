"""Launch, keys, idle cost and take-to-screen, beside the floor app and posting."""

import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import worlds
from benchmarks.bench_turns import set_printing
from benchmarks.measure import FRAME, Result, huge, importing, ratio, side_by_side, turns
from benchmarks.pane import TimedPane
from miadi_tui.demo import chronicle, permission, world
from miadi_tui.demo.sandbox import Sandbox, Word
from miadi_tui.items import systems

HERE = Path(__file__).parent
POSTING = HERE.parent / ".tools/posting/bin/posting"
FLOOR = (sys.executable, HERE / "floor_app.py")
FIRST_ROW, FIRST_TAKE = "│▌", "unheard  "  # the cursor on a row; a take that awaits the person
IDLE_SECONDS, BUSY_SECONDS = 60, 10  # the processor time of a process is counted in hundredths


def _launch(sandbox: Sandbox, text: str, *argv: Word) -> float:
    with TimedPane(sandbox, *argv) as pane:
        return pane.launch(text)


def _posting(sandbox: Sandbox) -> tuple[Word, ...]:
    collection = sandbox.home / "requests"
    collection.mkdir()
    for number in range(20):
        request = f"name: request {number}\nurl: {sandbox.env['MIADI_API_URL']}\n"
        (collection / f"{number}.posting.yaml").write_text(request)
    return POSTING, "--collection", collection


def _loaded(sandbox: Sandbox) -> None:
    permission.wait_for_console(sandbox, "*.json", 600)
    time.sleep(8)


def _launches(sandbox: Sandbox, size: world.Size) -> Iterator[Result]:
    posting, first = _posting(sandbox), []
    _launch(sandbox, "request 1", *posting)
    for _ in turns(3):
        shutil.rmtree(sandbox.env["XDG_CACHE_HOME"], ignore_errors=True)
        first.append(_launch(sandbox, FIRST_TAKE, "miadi-console", "--screen", "takes"))
    sandbox.run("miadi-console", "search", "--update", timeout=3600)
    with TimedPane(sandbox, "miadi-console") as pane:
        pane.launch(FIRST_ROW)
        _loaded(sandbox)
    programs = [("floor ready", *FLOOR), ("request 1", *posting), (FIRST_ROW, "miadi-console")]
    programs += [(FIRST_ROW, "miadi-console", "--screen", name) for name in systems.NAMES[1:]]
    rounds = [
        [_launch(sandbox, *program) for program in programs] for _ in turns(7, 15 if huge(size) else 60)
    ]
    floor, peer, *ours = map(statistics.median, zip(*rounds, strict=True))
    for name, took in zip(systems.NAMES, ours, strict=True):
        yield ratio(f"Launch to real rows, {name.title()}", took, 1.6, floor, "the floor app")
    yield ratio("Launch to real rows, Now", ours[0], 0.5, peer, "posting")
    yield ratio("First launch ever, to an unheard take", statistics.median(first), 3, floor, "the floor app")


def _first_letter(pane: TimedPane) -> Iterator[Result]:
    """Reading begins at `/`. A long list shows its top before its count."""

    def typed(text: str, pause: float) -> float:
        pane.press("/")
        pane.idle(pause)
        took = pane.until(text, lambda: pane.press("v"))
        pane.terminal.wait_for(" matching")  # later keys would wait for it
        pane.type("Escape")
        pane.quiet(0.4)
        return took

    for number, name in ("2", "Takes"), ("3", "Diary"):
        pane.type(number)
        rows = statistics.median(typed(" so far| matching", 0.1) for _ in turns(5))
        yield Result(f"First letter of a filter, to rows, {name}", rows, "ms", 4 * FRAME, "4 frames")
        count = statistics.median(typed(" matching", 0) for _ in turns(3, 5))
        yield Result(f"`/` and a letter at once, to the whole count, {name}", count)


def _keys(sandbox: Sandbox, size: world.Size, pane: TimedPane) -> Iterator[Result]:
    down = min(15, size.peers)  # no list is shorter, so every key moves the cursor
    down_and_up = "j" * down + "k" * (down * 2 // 5)
    with TimedPane(sandbox, *FLOOR) as floor_app:
        floor_app.launch("floor ready")
        floor = floor_app.key_time(*down_and_up)
    budget = max(2 * floor, 2 * FRAME)
    basis = f"the floor app {floor:.1f} ms; at most twice that, or two frames"
    for number, name in enumerate(systems.NAMES, 1):
        pane.type(str(number))
        yield Result(
            f"Key to repainted preview, {name.title()}", pane.key_time(*down_and_up), "ms", budget, basis
        )
    yield Result("Switch screen", pane.key_time(*"1234512342"))
    yield from _first_letter(pane)
    pane.type("2", "/")
    yield Result("Filter Takes, each letter", pane.key_time(*"river"))
    pane.type("Escape", "1")
    yield Result("Open and close help", pane.key_time("?", "q", "?", "q"))


def _popup(sandbox: Sandbox) -> Iterator[Result]:
    floor = statistics.median(_launch(sandbox, "floor ready", *FLOOR) for _ in range(5))
    sandbox.tmux("new-session", "-d", "-s", "user")
    sandbox.run("miadi-console", "setup", "--yes", "tmux")
    _loaded(sandbox)
    with TimedPane(sandbox, "env", "-u", "TMUX", "tmux", "-u", "attach", "-t", "user") as client:
        client.launch("[user]")
        times = []
        for _ in range(7):
            client.type("C-b")
            times.append(client.until(FIRST_ROW, lambda: client.press("A")))
            client.quiet(0.6)
            client.type("q")
    yield ratio("The popup, from its key to rows", statistics.median(times), 0.25, floor, "the floor app")


def run(size: world.Size) -> Iterator[Result]:
    with worlds.whole(size) as sandbox:
        yield from _launches(sandbox, size)
        with TimedPane(sandbox, "miadi-console") as pane:
            pane.launch(FIRST_ROW)
            _loaded(sandbox)
            yield from _keys(sandbox, size, pane)
            pane.await_index()
            share, memory = pane.idle(seconds := IDLE_SECONDS // (4 if huge(size) else 1))
            yield Result("Idle, with children", share, "%", 0.5, f"of a core, over {seconds} s")
            yield Result("Idle, resident memory", memory, "MiB", 90, "after visiting every screen")
            status, floor = side_by_side(
                lambda: sandbox.run("miadi-console", "status", "--tmux"), importing(sandbox, "json")
            )
            yield ratio("status --tmux, console running", status, 2.5, floor, "the hook floor")
            pane.type("2", "g")
            arrivals = []
            for number in range(9):
                pane.quiet(0.6)
                words = f"Fresh take {number}"
                arrivals.append(
                    pane.until(words, lambda words=words: chronicle.local_take(sandbox, text=words))
                )
            yield Result("Local take to screen", statistics.median(arrivals), "ms", 6 * FRAME, "6 frames")
            pane.type("1")
            set_printing(sandbox)
            pane.idle(3)
            what, basis = "While a quarter of the agents print, with children", "of a core"
            yield Result(what, pane.idle(BUSY_SECONDS)[0], "%", basis=basis)
        [alone] = side_by_side(lambda: sandbox.run("miadi-console", "status", "--json"), rounds=3)
        yield Result("status --json, no console running", alone)
        yield from _popup(sandbox)
