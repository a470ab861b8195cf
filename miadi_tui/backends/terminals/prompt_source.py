"""The queued prompts with their agents. Once started, it types each when its turn comes."""

import os
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from miadi_tui.backends.agents import registry
from miadi_tui.backends.agents.bindings import config_folders
from miadi_tui.backends.platform import files, tmux
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.source import Need, Source
from miadi_tui.backends.terminals import prompt_queue
from miadi_tui.backends.terminals.prompt_queue import StoredPrompt
from miadi_tui.backends.terminals.source import glance
from miadi_tui.backends.terminals.terminal_records import Terminal

RETRY_SECONDS = 2  # nothing tells us that an input was cleared, or that another console died
GLANCE_SECONDS = 120  # for which the address of a busy agent is trusted
PATIENCE = 60  # an obstacle is usually the user, typing in that pane


class Queued(NamedTuple):
    prompt: StoredPrompt
    address: str  # empty if its session does not run
    state: Literal["queued", "sending", "unsent", "unsure"]
    reason: str = ""

    @property
    def id(self) -> str:
        return f"queued:{self.prompt.key}"


class Prompts(NamedTuple):
    queued: Sequence[Queued] = ()
    needs: Sequence[Need] = ()
    problems: Sequence[str] = ()

    @property
    def next_for(self) -> dict[str, float]:
        """The sessions whose next turn needs nobody, each with when its prompt was queued."""
        stuck = {each.prompt.session_id for each in self.queued if each.reason}
        return {p.session_id: p.at for p, *_ in reversed(self.queued) if p.session_id not in stuck}


def _queued(prompt: StoredPrompt, agent: Terminal | None) -> Queued:
    address = agent.address if agent else ""
    if prompt.doubt or (prompt.stage and not agent):
        return Queued(prompt, address, "unsure", prompt.doubt or "its session ended as this was typed")
    if agent is None:
        return Queued(prompt, address, "unsent", "its session no longer runs in a pane")
    if prompt.obstacle and agent.state == "idle":
        stuck = time.time() - prompt.obstacle_since > PATIENCE
        return Queued(prompt, address, "unsent" if stuck else "queued", prompt.obstacle)
    return Queued(prompt, address, "sending" if prompt.stage else "queued")


def _still_busy(agent: Terminal | None) -> bool:
    now = agent.kind.session(agent.pid, agent.config) if agent and agent.pid else None
    if not (agent and now):
        return False
    return (now.process, now.session_id, now.status, agent.state) == (
        agent.process,
        agent.session_id,
        "busy",
        "busy",
    )


class PromptsSource(Source[Prompts]):
    def __init__(self) -> None:
        super().__init__()
        self._draining = False
        self._typists: dict[str, threading.Thread] = {}
        self._failures: dict[str, str] = {}
        self._configs: set[tuple[str, str]] = set()
        self._agents: dict[str, Terminal] = {}
        self._glanced = 0.0

    def start(self) -> None:
        self._draining = True
        with suppress(OSError):  # else the watch would be on the busier folder above it
            files.make_folder(os.path.dirname(prompt_queue.document().path))

    def close(self) -> None:
        self._draining = False

    def watched(self) -> Iterable[str]:
        states = (path for agent, config in self._configs for path in registry.named(agent).watched(config))
        return [prompt_queue.document().path, *filter(os.path.exists, states)]

    def _agents_for(self, prompts: Sequence[StoredPrompt]) -> dict[str, Terminal]:
        """Every agent's change calls for a read, and few concern a prompt: those are not worth a glance."""
        recent = time.monotonic() - self._glanced < GLANCE_SECONDS
        if not (recent and all(_still_busy(self._agents.get(each.session_id)) for each in prompts)):
            self._agents, self._glanced = {}, time.monotonic()
            with suppress(tmux.NoServer):
                self._agents = {each.session_id: each for each in glance([]) if each.live and each.pane}
        return self._agents

    def read(self) -> Prompts:
        prompts = prompt_queue.read()
        agents = self._agents_for(prompts) if prompts else {}
        self._configs, self.period = set(), Source.period
        if prompts:
            self._configs = config_folders() | {(a.agent, a.config) for a in agents.values() if a.config}
        self._typists = {key: thread for key, thread in self._typists.items() if thread.is_alive()}
        for session_id, prompt in prompt_queue.firsts(prompts).items():
            agent = agents.get(session_id)
            if agent and agent.role == "lead":  # only its transcript shows the end of its turn
                self.period = RETRY_SECONDS
            if agent and not prompt.doubt and (agent.state == "idle" or prompt.stage):
                self.period = RETRY_SECONDS
                if self._draining and prompt.key not in self._typists:
                    thread = threading.Thread(target=self._deliver, args=(prompt.key, agent), daemon=True)
                    self._typists[prompt.key] = thread
                    thread.start()
        queued = [_queued(prompt, agents.get(prompt.session_id)) for prompt in prompts]
        needs = [
            Need(each, "agents", each.state, each.prompt.at)
            for each in queued
            if each.state in ("unsent", "unsure")
        ]
        return Prompts(queued, needs, list(filter(None, (self._failures.get(each.key) for each in prompts))))

    def _deliver(self, key: str, agent: Terminal) -> None:
        self._failures.pop(key, None)
        try:
            with suppress(Problem):  # another process has it, or the next read reports a damaged queue
                prompt_queue.deliver(key, agent)
        except OSError as error:
            self._failures[key] = explain(error)
