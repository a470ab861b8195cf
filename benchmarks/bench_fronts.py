"""Reply, changes, start and allow through each front end, for an agent that works in the chronicle."""

import os
import time
from collections.abc import Callable, Iterator
from unittest import mock

from benchmarks import bench_hosts, worlds
from benchmarks.measure import Result
from benchmarks.pane import TimedPane
from benchmarks.person import Person
from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.agents.kind import Session
from miadi_tui.backends.platform import clock
from miadi_tui.demo import chronicle, permission, world
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import Sandbox
from tests.support.phone import Phone, tailscale
from tests.support.pocket import OpenPage, granted

NAME, ADDED = "qtimed", "Lapwings"


def _session(sandbox: Sandbox, agent: StandIn) -> Session:
    return claude_sessions.session(agent.pid, sandbox.env["CLAUDE_CONFIG_DIR"])


def _steers(he: Person, front: str) -> Iterator[Result]:
    he.goes_to(front, "5")
    he.finds(NAME)
    yield from he.writes("reply", "r", f"To {NAME}", "Sent to")
    he.finds(NAME)
    yield he.does("changes", "d", ADDED)
    he.pane.quiet(0.4)
    he.pane.type("Escape")
    yield he.does("start, the folders", "N", "Start an agent in")
    for question in ("Start it with", "It works", "First prompt"):
        he.does("start", "Enter", question)
    yield he.does("start a stand-in", "C-s", "Started")


def _allows(he: Person, agent: StandIn) -> Iterator[Result]:
    agent.tell("/waiting")
    he.pane.type("1")
    yield he.is_asked(_session(he.sandbox, agent), "Bash", {"command": "make ready"}, "make ready")
    yield he.does("allow", "A", "Allowed")
    he.pane.type("Escape")
    agent.tell("/idle")


def _console(sandbox: Sandbox, size: world.Size, agent: StandIn) -> Iterator[Result]:
    with TimedPane(sandbox, "miadi-console") as pane:
        pane.launch("│▌")
        permission.wait_for_console(sandbox, seconds=600)
        pane.await_index()
        yield from _steers(he := Person(sandbox, size, pane), "Console")
        yield from _allows(he, agent)


def _other_host(sandbox: Sandbox, size: world.Size, _: StandIn) -> Iterator[Result]:
    """No sshd starts this link, so it carries no request to allow."""
    with Sandbox() as near:
        bench_hosts.reach(near, {"gaia": sandbox})
        with TimedPane(near, "miadi-console", "--screen", "terminals") as pane:
            yield Result("Another host: launch to its rows", pane.launch("@gaia"))
            pane.idle(3)
            yield from _steers(Person(near, size, pane), "Another host")


def _phone(sandbox: Sandbox, size: world.Size, agent: StandIn) -> Iterator[Result]:
    """From the tap's request to the answer in the page's stream."""
    page = OpenPage(granted(phone := Phone(sandbox).start()))
    page.told("Listed", loaded=True)

    def taps(what: str, tap: Callable[[], object], **answer: object) -> Result:
        time.sleep(0.5)
        known, began = len(page.heard), time.perf_counter()
        tap()
        told = clock.until(lambda: any(answer.items() <= e.items() for e in page.heard[known:]), 60, 0.002)
        assert told, page.heard[known:][-3:]
        return Result(f"Phone: {what}", (time.perf_counter() - began) * 1000)

    def answers(call: int, **answer: object) -> Callable[[], object]:
        return lambda: page.send("Answer", session=page.session, call=call, step=1, **answer)

    agent.tell("/finish Shall I go on?")
    page.card("Shall I go on?")
    yield taps("changes", lambda: page.act(1, "changes", page.card("Shall I go on?")), type="Ask", call=1)
    taps("changes, closed", answers(1, yes=False), type="Ended", call=1)
    yield taps("reply, the composer", lambda: page.act(2, "reply", page.card("Shall I go on?")), type="Ask")
    yield taps("reply", answers(2, yes=True, text="ok"), call=2, state="done")
    agent.tell("/waiting")
    permission.ask(sandbox, _session(sandbox, agent), "Bash", {"command": "make haste"})
    page.send("Look", call=4, screen="now", target=(card := page.card("make haste")))
    page.told("Shown", call=4)
    yield taps("allow", lambda: page.act(3, "allow", card, read=True), call=3, state="done")
    agent.tell("/idle")
    phone.kill()


def _popup(sandbox: Sandbox, size: world.Size, agent: StandIn) -> Iterator[Result]:
    sandbox.tmux("new-session", "-d", "-s", "user")
    sandbox.run("miadi-console", "setup", "--yes", "tmux")
    with TimedPane(sandbox, "env", "-u", "TMUX", "tmux", "-u", "attach", "-t", "user") as client:
        client.launch("[user]")
        client.type("C-b")
        client.until("│▌", lambda: client.press("A"))
        permission.wait_for_console(sandbox, "*.json", 600)
        client.idle(5)
        yield from _steers(he := Person(sandbox, size, client), "Popup")
        yield from _allows(he, agent)


def run(size: world.Size) -> Iterator[Result]:
    with worlds.whole(size) as sandbox, mock.patch.dict(os.environ, sandbox.env, clear=True):
        tailscale(sandbox)
        episode = chronicle.root(sandbox) / world.episode_name(size.episodes - 1)
        (episode / "ceremonies/opening/notes.md").write_text(f"{chronicle.NOTES}{ADDED} at dusk.\n")
        agent = StandIn(sandbox, "--name", NAME, session="a", cwd=episode)
        for front in (_console, _other_host, _phone, _popup):
            yield from front(sandbox, size, agent)
