"""`python -m benchmarks.churn [MINUTES]`: every source changes under programs that must stay flat."""

import itertools
import os
import statistics
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from unittest import mock

import psutil

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.network import person
from miadi_tui.backends.network.client import HubClient
from miadi_tui.backends.terminals import prompt_queue
from miadi_tui.demo import chronicle, diary, permission, room, second_host, whole_world
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import Sandbox, wait_for
from miadi_tui.demo.terminal import SandboxTerminal
from tests.support.phone import Phone
from tests.support.pocket import OpenPage, granted
from tests.support.recorded_agents import Recording, Replay
from tests.support.terminals import terminals

# The takes and conversations that pile up are real data, so a little growth is right.
MOST_GROWTH = {"MiB": 5, "descriptors": 3, "threads": 3}
TURNS = {
    "pi": ("agent_start", "agent_settled"),
    "codex": ("UserPromptSubmit", "Stop"),
    "gemini": ("BeforeAgent", "AfterAgent"),
}


class World:
    def __init__(self, sandbox: Sandbox) -> None:
        whole_world.build(sandbox)
        self.sandbox, self.far_agent = sandbox, second_host.build(sandbox)
        self.worker = StandIn(sandbox, "--name", "worker", session="worker")
        recordings = (Recording(sandbox, name) for name in TURNS)
        self.others = [(each, Replay(each, each.kind.name)) for each in recordings]
        self.console = SandboxTerminal(sandbox, "miadi-console")
        permission.wait_for_console(sandbox, "*.json")
        self.phone = granted(Phone(sandbox).start())
        self.page = OpenPage(self.phone)
        self.hub = sandbox.cleanup.enter_context(
            closing(HubClient(sandbox.env["MIADI_PI_NETWORK_URL"], sandbox.env["MIADI_PI_NETWORK_TOKEN"]))
        )

    def link_of(self, pid: int) -> psutil.Process:
        def found() -> psutil.Process | None:
            with suppress(psutil.Error):
                below = psutil.Process(pid).children(recursive=True)
                return next((each for each in below if each.cmdline()[-1:] == ["link"]), None)
            return None

        return wait_for(found, "a link")

    def _turns(self, number: int) -> None:
        self.far_agent.tell(f"/finish Far turn {number}.")
        self.worker.tell("/busy")
        prompt_queue.add(terminals()["worker:0.0"], f"Queued {number}.")
        self.worker.tell(f"/finish Turn {number}.")
        recording, replay = self.others[number % len(self.others)]
        for event in TURNS[recording.kind.name]:
            replay.hook(recording.payload(event))

    def _on_the_phone(self, command: str) -> None:
        """It reconnects, reads a far turn, and allows the request."""
        page = self.page = OpenPage(self.phone, replaces=self.page.session)
        page.send("Look", call=1, screen="now", target=page.card("Far turn"))
        page.send("Look", call=2, screen="now", target=(card := page.card(command)))
        page.told("Shown", call=2)
        page.act(3, "allow", card, read=True)
        page.told("Ended", call=3, state="done")

    def round(self, number: int) -> None:
        sandbox, env = self.sandbox, self.sandbox.env
        record = chronicle.push_take if number % 5 == 0 else chronicle.local_take
        take = record(sandbox, f"Take {number}.", number % 3)
        entry = Path(env["AVA_SACREDAVA_DIR"], "diaries", f"churn-{number % 20}.md")
        entry.write_text(diary.entry_text(f"Entry {number}", "Some words.\n\n" * 20, time.time()))
        asked = room.ask_person(sandbox, f"Prompt {number}?")
        agent, command = StandIn(sandbox, session="churn", status="waiting"), f"make round-{number}"
        hook = permission.ask(sandbox, claude_sessions.session(agent.pid), "Bash", {"command": command})
        self._turns(number)
        searching = ("s", "river", "\x1b") if number % 3 == 0 else ("n",)
        for keys in (f"{number % 5 + 1}jjkGg", "?", "q", "/e\x1b", *searching):
            self.console.type(keys)
            time.sleep(0.3)
        if number % 2 == 0:  # the others are withdrawn
            self._on_the_phone(command)
        if number % 4 == 0:
            self.link_of(self.phone.process.pid).kill()
        sandbox.run("mia-listen", "heard", take, "--episode", str(349 + number % 3))
        self.hub.respond(asked, person.profile("miadi", env["USER"]).session_id, "Yes.")
        wait_for(lambda: len(self.worker.prompts) == number + 1, "the queued prompt")
        agent.tell("/exit")
        hook.wait()
        hook.stdout.close()
        hook.stderr.close()
        sandbox.tmux("kill-pane", "-t", agent.pane)


def _grew(program: str, samples: list[tuple[float, int, int]]) -> bool:
    fifth, grew = max(len(samples) // 5, 1), False
    for (name, most), values in zip(MOST_GROWTH.items(), zip(*samples, strict=True), strict=True):
        early, late = statistics.median(values[fifth : 2 * fifth]), statistics.median(values[-fifth:])
        grew |= late - early > most
        print(f"{program:10}{name:12}{early:7.1f} in the second fifth,{late:7.1f} in the last")
    return grew


def main(minutes: float) -> int:
    with Sandbox() as sandbox, mock.patch.dict(os.environ, sandbox.env, clear=True):
        sandbox.env = os.environ
        world = World(sandbox)
        console = psutil.Process(world.console.pid)
        watched = {
            "console": console,
            "phone": psutil.Process(world.phone.process.pid),
            "far side": world.link_of(console.pid),
        }
        samples, end = {name: [] for name in watched}, time.monotonic() + minutes * 60
        for number in itertools.takewhile(lambda n: n < 5 or time.monotonic() < end, itertools.count()):
            world.round(number)
            for name, each in watched.items():
                samples[name].append((each.memory_info().rss / 2**20, each.num_fds(), each.num_threads()))
        family = [console, *console.children(recursive=True)]
        sandbox.tmux("kill-pane", "-t", world.console.pane)
        wait_for(lambda: not set(family) & set(sandbox.processes()), "the console and its children to end")
    print(f"{len(samples['console'])} rounds; closing the pane left no process")
    grown = [name for name in samples if _grew(name, samples[name])]
    return bool(grown)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if sys.argv[1:] else 10))
