"""`python -m benchmarks [--size small|large|huge|all] [NAME ...]`: exits 1 if a budget is missed."""

import argparse
import signal
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from benchmarks.measure import Result
from miadi_tui.demo import world

SIZES = {"small": world.SMALL, "large": world.LARGE, "huge": world.HUGE}
NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
MOST_GROWTH = 12  # for ten times the input: runs differ by about a fifth


def _results(name: str, size: str) -> Iterator[Result]:
    for result in import_module(f"benchmarks.bench_{name}").run(SIZES[size]):
        verdict = "" if result.budget is None else "ok" if result.holds else "MISSED"
        print(f"{verdict:7}{result.what:58}{result.value:9.2f} {result.unit:4} {result.basis}", flush=True)
        yield result


def _across_sizes(name: str) -> int:
    """Budgets are set for the large world, and hold below it. Above it, growth is what counts."""
    columns = []
    for size in SIZES:
        print(f"\n{name}, {size}")
        columns.append(list(_results(name, size)))
    print(f"\n{name}, {', '.join(SIZES)}")
    failed = 0
    for small, large, huge in zip(*columns, strict=True):
        growth = huge.value / large.value if large.value else 0
        verdict = "GROWS" if growth > MOST_GROWTH else "" if small.holds and large.holds else "MISSED"
        failed += bool(verdict)
        values = "".join(f"{result.value:10.2f}" for result in (small, large, huge))
        print(f"{verdict:7}{large.what:58}{values} {large.unit:4} {growth:4.1f}×", flush=True)
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("--size", choices=[*SIZES, "all"], default="large")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the sandbox is cleaned up
    failed = 0
    for name in arguments.names or NAMES:
        if arguments.size == "all":
            failed += _across_sizes(name)
        else:
            failed += sum(not result.holds for result in _results(name, arguments.size))
    return 1 if failed else 0


sys.exit(main())
