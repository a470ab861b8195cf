"""A request to the screen, from the start of its hook, and what a waiting hook costs."""

import statistics
import time
from collections.abc import Iterator

import psutil

from benchmarks import worlds
from benchmarks.measure import FRAME, Result, importing, side_by_side
from benchmarks.pane import TimedPane
from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.demo import permission, world
from miadi_tui.demo.agents import StandIn

WAITING_SECONDS = 5


def run(size: world.Size) -> Iterator[Result]:
    with worlds.whole(size) as sandbox:
        agent = StandIn(sandbox, "--name", "timed", status="waiting")
        session = claude_sessions.session(agent.pid, sandbox.env["CLAUDE_CONFIG_DIR"])
        hooks = []
        with TimedPane(sandbox, "miadi-console") as pane:
            pane.launch("│▌")
            permission.wait_for_console(sandbox, seconds=600)
            pane.type("/", *"timed", "Enter")

            def arrives(words: str, tool: str, arguments: object) -> float:
                for hook in hooks:
                    hook.terminate()
                pane.quiet(0.6)
                return pane.until(
                    words, lambda: hooks.append(permission.ask(sandbox, session, tool, arguments))
                )

            took = statistics.median(arrives(f"make {n}", "Bash", {"command": f"make {n}"}) for n in range(9))
            [floor] = side_by_side(importing(sandbox, "json"))
            basis = f"the hook floor ({floor:.1f} ms) and six frames"
            yield Result("A request to the screen", took, "ms", floor + 6 * FRAME, basis)
            old, new = ("\n".join(f"{word} {n}" for n in range(50_000)) for word in ("bean", "peas"))
            edit = {"file_path": str(sandbox.home / "beds.txt"), "old_string": old, "new_string": new}
            yield Result("A 1 MB edit to the screen", arrives("-bean 3", "Edit", edit))
            waiting = psutil.Process(hooks[-1].pid)
            waiting.cpu_percent()
            time.sleep(WAITING_SECONDS)
            yield Result("A waiting hook", waiting.cpu_percent(), "%", basis="of a core")
            yield Result("A waiting hook, resident memory", waiting.memory_info().rss / 2**20, "MiB")
