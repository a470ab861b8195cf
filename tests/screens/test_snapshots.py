"""Each screen full, empty and failing, at both sizes. `UPDATE_SNAPSHOTS=1` rewrites the files."""

import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo import permission, world
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.items import systems

FOLDER = Path(__file__).parent / "snapshots"
UPDATING = bool(os.environ.get("UPDATE_SNAPSHOTS"))
# Dates, times, ages, ports and ids, each masked at its own width.
VARYING = (
    r"\d{4}-\d\d-\d\d|\d\d:\d\d(:\d\d)?|\d{6}-?\d{4,6}|\b\d+(?=[smhd]\b)|(?<=1:)\d{5}|(?<=/tmp/miadi-)\w{8}"
)


def masked(screen):
    top, _, rest = screen.partition("\n")
    top = re.sub(r"\s+(hub \w+|origin \w+( ago)?| · )*$", "", top)
    return re.sub(VARYING, lambda found: "#" * len(found[0]), f"{top}\n{rest}\n")


def full(sandbox):
    world.build(sandbox)


def empty(sandbox):
    pass


def failing(sandbox):
    return {
        "MIADI_CHRONICLE_ROOT": "/nowhere/chronicle",
        "AVA_DIARY_DIR": "/dev/null/diaries",
        "MIADI_PI_NETWORK_TOKEN": "invented-token",
        "PATH": os.path.dirname(sys.executable),
    }


@pytest.mark.parametrize("size", [(120, 36), (80, 24)], ids=lambda size: f"{size[0]}x{size[1]}")
@pytest.mark.parametrize("prepare", [full, empty, failing])
def test_screens(sandbox, console, prepare, size):
    sandbox.env["TZ"] = f"NOON{time.gmtime().tm_hour - 12:+d}"  # no sample time crosses midnight
    env = prepare(sandbox)
    terminal = console("now", size=size, env=env)
    permission.wait_for_console(sandbox, "*.json")
    for number, name in enumerate(systems.NAMES, 1):
        path = FOLDER / f"{name}-{prepare.__name__}-{size[0]}x{size[1]}.txt"
        terminal.press(str(number), "g")
        if UPDATING:
            time.sleep(2)
            path.write_text(masked(terminal.screen()), encoding="utf-8")
        expected = path.read_text(encoding="utf-8")
        with suppress(Problem):
            wait_for(lambda expected=expected: masked(terminal.screen()) == expected)
        assert masked(terminal.screen()) == expected
