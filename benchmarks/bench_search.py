"""Search, on the world plus 200 MB of transcripts."""

import itertools
import os
import random
import sqlite3
import statistics
import string
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from benchmarks import worlds
from benchmarks.measure import Result, huge, importing, milliseconds, ratio, scaled, side_by_side
from benchmarks.pane import TimedPane
from miadi_tui.backends.platform import clock, files, jsonl
from miadi_tui.backends.search import search_index
from miadi_tui.demo import chronicle, panes, permission, world
from miadi_tui.demo.sandbox import Sandbox

BYTES_AN_EPISODE = 500_000
BABBLE_WORDS = 3_000_000
YESTERDAY = "marmalade"


def _vocabulary(chance: random.Random) -> list[str]:
    """The sample takes' words first, so that those are the commonest, then invented ones."""
    spoken = " ".join(itertools.chain(*chronicle.SPOKEN)).lower().split()
    invented = (
        "".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 11))) for _ in range(60_000)
    )
    return list(dict.fromkeys([*spoken, *invented]))


def _converse(sandbox: Sandbox, sessions: int, words: list[str], chance: random.Random) -> Iterator[str]:
    """A transcript a day, from yesterday back, in stretches of one long babble. Yields what is said."""
    drawn = chance.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=BABBLE_WORDS)
    babble, starts = " ".join(drawn), [0, *itertools.accumulate(len(word) + 1 for word in drawn)]
    for session in range(sessions):
        path = panes.transcript(sandbox, f"session-{session}", "/srv/garden")
        at, lines, written = time.time() - (session + 1) * 86_400, list[bytes](), 0
        for role, share in itertools.cycle((("user", 1), ("assistant", 4))):
            first = chance.randrange(BABBLE_WORDS - (length := chance.randint(10, 150) * share))
            text = babble[starts[first] : starts[first + length] - 1]
            yield (text := text if session or lines else f"{YESTERDAY} {text}")
            facts = {"uuid": f"{session}-{len(lines)}", "timestamp": clock.iso(at := at + 20)}
            lines.append(jsonl.encode({"type": role, "message": {"content": text}, "cwd": "/srv", **facts}))
            if (written := written + len(text)) > BYTES_AN_EPISODE:
                break
        files.write(path, b"".join(lines), sync=False)
        os.utime(path, (at, at))


def _bare_fts5(path: Path, said: list[str]) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE VIRTUAL TABLE texts USING fts5(words, prefix=3)")
        database.executemany("INSERT INTO texts VALUES (?)", zip(said))


def _first_index(sandbox: Sandbox, size: world.Size, talk: Iterator[str]) -> Iterator[Result]:
    said = [] if huge(size) else list(talk)
    megabytes = sum(map(len, said or talk)) / 1e6
    index = Path(sandbox.env["XDG_CACHE_HOME"], "miadi-console/search", Path(search_index.path()).name)

    def has_yesterday() -> bool:
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{index}?mode=ro", uri=True)) as database:
            return bool(database.execute(f"SELECT rowid FROM prompt_words('{YESTERDAY}')").fetchone())
        return False

    with ThreadPoolExecutor() as pool:
        update = ("miadi-console", "search", "--update")
        first = pool.submit(milliseconds, lambda: sandbox.run(*update, timeout=3600))
        found = milliseconds(lambda: clock.until(has_yesterday, 600))
    yield Result("First index, until yesterday's talk is found", found, "ms", 2000)
    what = f"First index, with {megabytes:.0f} MB of talk"
    if huge(size):
        yield Result(what, first.result())
    else:
        floor = milliseconds(lambda: _bare_fts5(sandbox.root / "bare.sqlite3", said))
        yield ratio(what, first.result(), 2.5, floor, "bare FTS5")


def run(size: world.Size) -> Iterator[Result]:
    chance = random.Random(7)
    words = _vocabulary(chance)
    with worlds.whole(size) as sandbox:
        yield from _first_index(sandbox, size, _converse(sandbox, size.episodes, words, chance))

        def search() -> None:
            sandbox.run("miadi-console", "search", "--json", "river")

        [command] = side_by_side(search, rounds=3)
        yield Result("miadi-console search, no console, index current", command)
        with TimedPane(sandbox, "miadi-console") as pane:
            pane.launch("│▌")
            permission.wait_for_console(sandbox, "*.json", 600)
            pane.await_index()
            kept, floor = side_by_side(search, importing(sandbox, "sqlite3, click"))
            what = "miadi-console search, with a console"
            yield ratio(what, kept, 2, floor, "import sqlite3, click", at_any_size=True)
            pane.type("s")
            time.sleep(min(5 * command / 1000, 8))
            times, pause = [], scaled(100, size) / 1000 + 0.1  # the hits follow the letter's echo
            for query in ("riviere monte", "kettle", words[5000], f"the {words[30_000]}", "zzqx"):
                times += [pane.key_time(letter.strip() or "Space", pause=pause) for letter in query]
                pane.type("C-u")
            yield Result("Search in the console, key to hits, median", statistics.median(times), "ms", 50)
            slow = statistics.quantiles(times, n=10)[-1]
            yield Result("Search in the console, key to hits, 9 keys in 10", slow, "ms", 50)
            pane.type(*"heron")
            yield Result("Search in the console, open a hit", pane.key_time("Enter", pause=pause))
