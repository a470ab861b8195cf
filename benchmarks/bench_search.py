"""Search, on the world plus 200 MB of captured prompts and answers."""

import itertools
import random
import statistics
import string
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Result, milliseconds, scaled, side_by_side
from benchmarks.pane import TimedPane
from miadi_tui.backends.platform import jsonl
from miadi_tui.demo import chronicle, permission, whole_world, world
from miadi_tui.demo.sandbox import Sandbox

BYTES_AN_EPISODE = 500_000


def _vocabulary(chance: random.Random) -> list[str]:
    """The sample takes' words first, so that those are the commonest, then invented ones."""
    spoken = " ".join(itertools.chain(*chronicle.SPOKEN)).lower().split()
    invented = (
        "".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 11))) for _ in range(60_000)
    )
    return list(dict.fromkeys([*spoken, *invented]))


def _capture(sandbox: Sandbox, sessions: int, words: list[str], chance: random.Random) -> None:
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for session in range(sessions):
        folder = Path(sandbox.env["CLAUDE_SESSIONDATA_ROOT"], f"session-{session}")
        for stem, field, share in (
            ("user_inputs", "prompt", 1),
            ("AssistantResponse", "last_assistant_message", 4),
        ):
            written = 0
            while written < BYTES_AN_EPISODE * share // 5:
                text = " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(10, 150) * share))
                jsonl.append(folder / f"_claude_{stem}.jsonl", {"cwd": "/srv/garden", field: text})
                written += len(text) + 50


def run(size: world.Size) -> Iterator[Result]:
    chance = random.Random(7)
    words = _vocabulary(chance)
    with Sandbox() as sandbox:
        whole_world.build(sandbox, size)
        _capture(sandbox, size.episodes, words, chance)
        first = milliseconds(lambda: sandbox.run("miadi-console", "search", "--update", timeout=3600))
        yield Result(
            f"First index, with {size.episodes * BYTES_AN_EPISODE / 1e6:g} MB of captures", first / 1000, "s"
        )
        [command] = side_by_side(lambda: sandbox.run("miadi-console", "search", "--json", "river"), rounds=3)
        yield Result("miadi-console search, index current", command)
        with TimedPane(sandbox, "miadi-console") as pane:
            pane.launch("│▌")
            permission.wait_for_console(sandbox, "*.json", 600)
            pane.type("s")
            time.sleep(5 * command / 1000)
            times, pause = [], scaled(100, size) / 1000 + 0.1  # the hits follow the letter's echo
            for query in ("riviere monte", "kettle", words[5000], f"the {words[30_000]}", "zzqx"):
                times += [pane.key_time(letter.strip() or "Space", pause=pause) for letter in query]
                pane.type("C-u")
            yield Result("Search in the console, key to hits, median", statistics.median(times), "ms", 50)
            slow = statistics.quantiles(times, n=10)[-1]
            yield Result("Search in the console, key to hits, 9 keys in 10", slow, "ms", 50)
            pane.type(*"heron")
            yield Result("Search in the console, open a hit", pane.key_time("Enter", pause=pause))
