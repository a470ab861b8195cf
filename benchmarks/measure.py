"""Timing helpers. Each benchmark module has `run(size)`, which yields `Result`s."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.world import LARGE, Size

FRAME = 1000 / 60  # ms


class Result(NamedTuple):
    what: str  # the same at every size, but for its numbers
    value: float
    unit: str = "ms"
    budget: float | None = None  # in the same unit; None only reports
    basis: str = ""  # where the budget comes from
    at_any_size: bool = False  # else the budget does not apply to the huge world


def huge(size: Size) -> bool:
    """There growth is what counts, so floors and whatever ignores the world's size can be left out."""
    return size.takes > LARGE.takes


def scaled(on_large: int, size: Size) -> int:
    """An amount that a budget names, which grows with a world larger than the large one."""
    return on_large * max(1, size.takes // LARGE.takes)


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def turns(most: int, seconds: float = 10) -> Iterator[int]:
    """Numbers the rounds. None but the first begins once that long has been spent."""
    deadline = time.monotonic() + seconds
    for number in range(most):
        yield number
        if time.monotonic() > deadline:
            return


def side_by_side(*actions: Callable[[], object], rounds: int = 15) -> list[float]:
    """The median time of each action. They take turns, so a slow moment costs them all alike."""
    times = [[milliseconds(action) for action in actions] for _ in turns(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def importing(sandbox: Sandbox, module: str) -> Callable[[], object]:
    """A floor: `python -c "import MODULE"`."""
    return lambda: sandbox.run(sys.executable, "-c", f"import {module}")


def ratio(
    what: str, value: float, most: float, floor: float, floor_name: str, *, at_any_size: bool = False
) -> Result:
    basis = f"{value / floor:.2f}× {floor_name} ({floor:.1f} ms), at most {most:g}×"
    return Result(what, value, "ms", most * floor, basis, at_any_size)
