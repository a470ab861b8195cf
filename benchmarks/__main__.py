"""`python -m benchmarks [--size small,large,huge] [NAME ...]`: exits 1 if anything is wrong."""

import argparse
import re
import signal
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks.measure import Result
from miadi_tui.demo import world

SIZES = {"small": world.SMALL, "large": world.LARGE, "huge": world.HUGE}
NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
MOST_GROWTH = 12  # for ten times the input: runs differ by about a fifth
MOST_SECONDS = 900  # for one benchmark at one size


class Report:
    """Prints each result as it comes, and keeps the lines that tell of something wrong."""

    def __init__(self) -> None:
        self.wrong: list[str] = []
        self._on_large: dict[tuple[str, str], float] = {}

    def add(self, name: str, size: str, result: Result) -> None:
        key, verdict, growth = (name, re.sub(r"\d[\d,]*", "", result.what)), "", ""
        if result.budget is not None and (size != "huge" or result.at_any_size):
            verdict = "ok" if result.value <= result.budget else "MISSED"
        if size == "large":
            self._on_large[key] = result.value
        elif size == "huge" and (before := self._on_large.get(key)):
            growth = f"{result.value / before:5.1f}× large  "
            verdict = "GROWS" if result.value > MOST_GROWTH * before else verdict
        line = f"{verdict:7}{result.what:62}{result.value:9.2f} {result.unit:4} {growth}{result.basis}"
        print(line.rstrip(), flush=True)
        if verdict.isupper():
            self.wrong.append(f"{size:6}{line}")

    def run(self, name: str, size: str) -> None:
        print(f"\n{name}, {size}", flush=True)
        began = time.monotonic()
        signal.alarm(MOST_SECONDS)
        try:
            for result in import_module(f"benchmarks.bench_{name}").run(SIZES[size]):
                self.add(name, size, result)
        except Exception as error:
            traceback.print_exc(file=sys.stdout)
            self.wrong.append(f"{size:6}FAILED {name}: {error!r:.100}")
        signal.alarm(0)
        print(f"{'':7}({time.monotonic() - began:.0f} s)", flush=True)


def _overdue(*_: object) -> None:
    raise RuntimeError(f"not over after {MOST_SECONDS} s")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("--size", default="large", help=f"one or more of {','.join(SIZES)}")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    arguments = parser.parse_args()
    sizes = arguments.size.split(",")
    if unknown := [*({*sizes} - {*SIZES}), *({*arguments.names} - {*NAMES})]:
        parser.error(f"no such size or benchmark: {', '.join(unknown)}")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the sandbox is cleaned up
    signal.signal(signal.SIGALRM, _overdue)
    report = Report()
    for size in (each for each in SIZES if each in sizes):
        for name in arguments.names or NAMES:
            report.run(name, size)
    print("", *(report.wrong or ["Nothing is wrong."]), sep="\n", flush=True)
    return 1 if report.wrong else 0


if __name__ == "__main__":
    sys.exit(main())
