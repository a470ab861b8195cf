"""An agent's last exchange, from a short transcript and from a very long one."""

import os
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks.measure import Result, ratio, scaled, side_by_side
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.world import Size
from miadi_tui.items.terminals import exchange_blocks
from tests.support.diary import chained, he, host, reply, tool, transcript


def _grown(session: str, size: int) -> Path:
    """Chained turns up to that size, each with a tool's output."""
    path, last = transcript(session), None
    while path.stat().st_size < size:
        result, answer = host([{"type": "tool_result", "content": "line\n" * 1000}]), reply("Done. " * 100)
        answer["message"] |= {"id": answer["uuid"], "model": "sample", "usage": {"input_tokens": 9000}}
        turn = chained(last, he("Go on.", permissionMode="default"), tool("Read"), result, answer)
        last = turn[-1]
        transcript(session, *turn)
    return path


def run(size: Size) -> Iterator[Result]:
    with Sandbox() as sandbox, mock.patch.dict(os.environ, sandbox.env, clear=True):
        megabytes = scaled(200, size)
        short, long = _grown("short", 50_000), _grown("long", megabytes * 1_000_000)

        def show(path: Path) -> None:
            exchange_blocks._latest.cache_clear()
            assert exchange_blocks.latest(Terminal("t", None, "", transcript=str(path)))

        ours, floor = side_by_side(lambda: show(long), lambda: show(short))
        yield ratio(f"an agent's last exchange, {megabytes} MB transcript", ours, 2, floor, "a 50 KB one")
