"""Each screen full, empty and failing, at both sizes. `--snapshot-update` redraws the pictures."""

import asyncio
import os
import re
import sys
import threading
import time
import traceback
from pathlib import Path
from unittest import mock

import pytest
from pytest_textual_snapshot import normalize_svg

from miadi_tui.app import Console
from miadi_tui.backends.platform import clock
from miadi_tui.demo import whole_world
from miadi_tui.demo.sandbox import Sandbox, wait_for
from miadi_tui.items.announcer import Announcer
from miadi_tui.items.index_upkeep import IndexUpkeep
from miadi_tui.widgets import item_list

FOLDER = Path(__file__).parent / "__snapshots__/test_snapshots"
SCREENS = ("now", "takes", "diary", "room", "terminals")
PATIENCE_SECONDS, REDRAWING_SECONDS = 30, 2
# Dates, times, ages, take ids, ports and the sandbox's folder.
VARYING = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d:\d\d(:\d\d)?|\d{6}-?\d{4,6}|\b\d+(?=[smhd]\b)|(?<=1:)\d{5}|(?<=/tmp/miadi-)\w{8}"
)


def masked(svg):
    """What varies from run to run becomes `#`, at its own width and in its own colour."""

    def mask(words):
        return VARYING.sub(lambda found: "#" * len(found[0]), words[0])

    return re.sub(r"(?<=>)[^<>]+(?=</text>)", mask, svg)


def full(sandbox):
    whole_world.build(sandbox)


def empty(sandbox):
    pass


def failing(sandbox):
    sandbox.env.update(
        MIADI_CHRONICLE_ROOT="/nowhere/chronicle",
        AVA_DIARY_DIR="/dev/null/diaries",
        MIADI_PI_NETWORK_TOKEN="invented-token",
        PATH=os.path.dirname(sys.executable),
    )


@pytest.fixture(scope="module", params=[full, empty, failing])
def sandbox(request):
    """One world for ten pictures, since looking changes nothing. It is noon there, and the clock stands."""
    kept = {name: value for name, value in os.environ.items() if name.startswith("TEXTUAL_SNAPSHOT")}
    kept["TZ"] = f"NOON{time.gmtime().tm_hour - 12:+d}"
    now = time.time()

    def age(when, shown=item_list._age):
        """The hub's clock runs on, so after a slow start it dates its prompts a little in the future."""
        return shown(now if when and now < when < now + 600 else when)

    with (
        Sandbox() as box,
        mock.patch.dict(os.environ, box.env | kept, clear=True),
        pytest.MonkeyPatch.context() as patch,
    ):
        box.env = os.environ
        patch.chdir(box.home)
        patch.setattr(time, "time", lambda: now)
        patch.setattr(item_list, "_age", age)
        for undrawn in (Announcer, IndexUpkeep):  # their threads end only with the process
            patch.setattr(undrawn, "start", lambda _: None)
        time.tzset()
        request.param(box)
        yield box
    time.tzset()


def at_rest(frame):
    """Waiting with no timeout for a console that has gone."""
    return frame.f_code.co_name in ("wait", "accept") and not frame.f_locals.get("timeout")


def at_work(before):
    """The stack of each new thread that is not at rest."""
    frames = sys._current_frames()
    new = filter(None, (frames.get(thread.ident) for thread in set(threading.enumerate()) - before))
    return ["".join(traceback.format_stack(frame)) for frame in new if not at_rest(frame)]


@pytest.fixture
def app(sandbox):
    """The console in this process, ended as it ends itself, but for leaving the process."""
    before, console = set(threading.enumerate()), Console("now")
    yield console
    with mock.patch("os._exit"), mock.patch("signal.alarm"):
        console.end(0)
    # A thread that outlived the sandbox would work in the next test's, or in the real home.
    clock.until(lambda: not at_work(before), PATIENCE_SECONDS)
    assert not (left := at_work(before)), "\n".join(left)


@pytest.mark.parametrize("size", [(120, 36), (80, 24)], ids=["120x36", "80x24"])
@pytest.mark.parametrize("name", SCREENS)
def test_screen(snap_compare, request, app, name, size):
    redrawing = request.config.getoption("--snapshot-update")
    expected = None if redrawing else (FOLDER / f"{request.node.name}.svg").read_text(encoding="utf-8")

    async def show(pilot):
        """Sources and previews arrive on their own threads, so keep the first frame that is the picture."""
        await asyncio.to_thread(wait_for, lambda: app.screen.feeds.loaded, "the sources")
        deadline = time.monotonic() + (REDRAWING_SECONDS if redrawing else PATIENCE_SECONDS)
        frame = ""
        while normalize_svg(frame) != expected and time.monotonic() < deadline:
            await pilot.press(str(SCREENS.index(name) + 1), "g")
            await asyncio.sleep(0.1)
            frame = masked(app.export_screenshot(title="miadi-console", simplify=True))
        app.export_screenshot = lambda **_: frame

    assert snap_compare(app, terminal_size=size, run_before=show)
