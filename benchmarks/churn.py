"""`python -m benchmarks.churn [MINUTES]`: every source changes under a console that must stay flat."""

import itertools
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.network import person
from miadi_tui.backends.network.client import HubClient
from miadi_tui.demo import chronicle, diary, permission, room, whole_world
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import Sandbox, wait_for
from miadi_tui.demo.terminal import SandboxTerminal

# The takes and conversations that pile up are real data, so a little growth is right.
MOST_GROWTH = {"MiB": 5, "descriptors": 3, "threads": 3}


def _round(sandbox: Sandbox, console: SandboxTerminal, hub: HubClient, number: int) -> None:
    env = sandbox.env
    record = chronicle.push_take if number % 5 == 0 else chronicle.local_take
    take = record(sandbox, f"Take {number}.", number % 3)
    entry = Path(env["AVA_SACREDAVA_DIR"], "diaries", f"churn-{number % 20}.md")
    entry.write_text(diary.entry_text(f"Entry {number}", "Some words.\n\n" * 20, time.time()))
    asked = room.ask_person(sandbox, f"Prompt {number}?")
    agent = StandIn(sandbox, session="churn", status="waiting")
    hook = permission.ask(
        sandbox, claude_sessions.session(agent.pid, env["CLAUDE_CONFIG_DIR"]), "Bash", permission.COMMAND
    )
    for keys in (f"{number % 5 + 1}jjkGg", "?", "q", "/e\x1b", "sriver\x1b" if number % 10 == 0 else "n"):
        console.type(keys)
        time.sleep(0.3)
    sandbox.run("mia-listen", "heard", take, "--episode", str(349 + number % 3))
    hub.respond(asked, person.profile("miadi", env["USER"]).session_id, "Yes.")
    agent.tell("/exit")
    hook.wait()
    hook.stdout.close()
    hook.stderr.close()
    sandbox.tmux("kill-pane", "-t", agent.pane)


def main(minutes: float) -> int:
    with Sandbox() as sandbox:
        whole_world.build(sandbox)
        console = SandboxTerminal(sandbox, "miadi-console")
        permission.wait_for_console(sandbox, "*.json")
        process, samples, end = psutil.Process(console.pid), [], time.monotonic() + minutes * 60
        with closing(
            HubClient(sandbox.env["MIADI_PI_NETWORK_URL"], sandbox.env["MIADI_PI_NETWORK_TOKEN"])
        ) as hub:
            for number in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
                _round(sandbox, console, hub, number)
                samples.append((process.memory_info().rss / 2**20, process.num_fds(), process.num_threads()))
        family = [process, *process.children(recursive=True)]
        sandbox.tmux("kill-pane", "-t", console.pane)
        wait_for(lambda: not set(family) & set(sandbox.processes()), "the console and its children to end")
    fifth, grew = len(samples) // 5, False
    print(f"{len(samples)} rounds; closing the pane left no process")
    for (name, most), values in zip(MOST_GROWTH.items(), zip(*samples, strict=True), strict=True):
        early, late = statistics.median(values[fifth : 2 * fifth]), statistics.median(values[-fifth:])
        grew |= late - early > most
        print(f"{name:12}{early:7.1f} in the second fifth,{late:7.1f} in the last")
    return grew


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if sys.argv[1:] else 10))
