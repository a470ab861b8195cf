"""`doctor` and `setup --dry-run`, on a host that is set up and one that is not."""

from collections.abc import Iterator

from benchmarks import worlds
from benchmarks.measure import Result, huge, milliseconds, side_by_side
from benchmarks.pane import TimedPane
from miadi_tui.demo import world
from miadi_tui.demo.sandbox import Sandbox
from tests.support.host import stand_ins


def run(size: world.Size) -> Iterator[Result]:
    with worlds.whole(size) as sandbox:
        stand_ins(sandbox)

        def doctor() -> None:
            assert f"{size.takes:,} takes" in sandbox.run("miadi-console", "doctor").stdout

        def plan() -> None:
            sandbox.run("miadi-console", "setup", "--dry-run")

        yield Result(f"doctor, {size.takes:,} takes, no index yet", milliseconds(doctor))
        yield Result("setup --dry-run, all to do", side_by_side(plan, rounds=5)[0])
        sandbox.run("miadi-console", "setup", "--yes", "settings", "plugins", "boot")
        checked, planned = side_by_side(doctor, plan, rounds=5)
        yield Result(f"doctor, {size.takes:,} takes, {size.panes:,} panes", checked)
        yield Result("setup --dry-run, after a setup", planned)
    if huge(size):
        return
    with Sandbox() as sandbox, TimedPane(sandbox, "miadi-console", "demo") as pane:
        yield Result("demo, which always builds the small world", pane.launch("│▌"))
