"""Each kind of agent's last exchange, from a short transcript and from a very long one."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks import transcripts, worlds
from benchmarks.measure import Result, ratio, scaled, side_by_side
from miadi_tui.backends.agents import registry
from miadi_tui.backends.platform import jsonl
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo.world import Size
from miadi_tui.items.terminals import exchange_blocks
from tests.support import RECORDINGS
from tests.support.diary import chained, he, host, reply, tool

OUTPUT = "line\n" * 1000


def _claude(path: Path, megabytes: float) -> None:
    """Chained turns, each with a tool's output."""
    result, answer = host([{"type": "tool_result", "content": OUTPUT}]), reply("Done. " * 100)
    answer["message"] |= {"id": answer["uuid"], "model": "sample", "usage": {"input_tokens": 9000}}
    turn = chained(None, he("Go on.", permissionMode="default"), tool("Read"), result, answer)
    transcripts.repeated(path, megabytes, b"".join(map(jsonl.encode, turn)))


def _recorded(path: Path, megabytes: float, name: str) -> None:
    """The recorded turns again and again, with ids of their own."""
    first, _, turns = (RECORDINGS / name / "transcript.jsonl").read_bytes().partition(b"\n")
    ids = b"|".join(set(re.findall(rb'"id": ?"([\w-]{8,})"', turns))) or b"(?!)"
    parts = re.sub(b'"(%s)"' % ids, rb'"<number>\1"', turns).split(b"<number>")
    with path.open("wb") as file:
        file.write(first + b"\n")
        file.writelines((b"%x" % copy).join(parts) for copy in range(int(megabytes * 1e6) // len(turns)))


def _last_exchange(folder: Path, name: str, megabytes: int) -> Result:
    short, long = folder / f"{name}.jsonl", folder / "long.jsonl"
    for path, length in ((short, 0.05), (long, megabytes)):
        _claude(path, length) if name == "claude" else _recorded(path, length, name)

    def show(path: Path) -> None:
        exchange_blocks._latest.cache_clear()
        assert exchange_blocks.latest(Terminal("t", None, "", agent=name, transcript=str(path)))

    ours, floor = side_by_side(lambda: show(long), lambda: show(short))
    what = f"{registry.named(name).title}'s last exchange, {megabytes} MB transcript"
    return ratio(what, ours, 2, floor, "a 50 KB one", at_any_size=True)


def run(size: Size) -> Iterator[Result]:
    with worlds.empty(size) as sandbox, mock.patch.dict(os.environ, sandbox.env, clear=True):
        for name in ("claude", "pi", "codex", "gemini"):
            yield _last_exchange(sandbox.root, name, scaled(200, size))
