"""Which identity is a command's own, by the agent that it runs under."""

import os

from miadi_tui.backends.agents.claude import own_agent
from miadi_tui.backends.network import identity, settings
from miadi_tui.backends.network.identity import Identity
from miadi_tui.backends.network.peer import NotJoined
from miadi_tui.backends.platform import processes
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.processes import Process


def _claim_on(candidate: Identity, caller: Process | None) -> int:
    """0: the caller joined it. 1: so did a process above it. 2: it is free. 3: it is another agent's."""
    owner = candidate.memory.agent
    if owner is None or not owner.alive:
        return 2
    if owner == caller:
        return 0
    return 1 if owner.pid in processes.lineage(os.getpid()) else 3 if caller else 2


def find(name: str, *, borrow: bool = False, caller: Process | None = None) -> Identity | None:
    """The identity that joined as `name`, even if the hub renamed it.

    Two Claude Code sessions often ask for the same name, and each gets its own identity. Only with
    `borrow` is another running session's returned.
    """
    joined, damaged = identity.joined()
    session = os.environ.get(settings.SESSION_VARIABLE)
    found = [
        each
        for each in joined
        if name in (each.profile.name, each.memory.asked) and session in (None, "", each.profile.session_id)
    ]
    if not found and (problem := damaged.get(identity.path_of(name))):
        raise Problem(problem)
    if any(each.memory.agent for each in found):
        caller = caller or own_agent.process()
    found.sort(key=lambda each: (_claim_on(each, caller), each.profile.name != name))
    return found[0] if found and (borrow or _claim_on(found[0], caller) < 3) else None


def named(flag: str | None) -> Identity | None:
    """The identity that `--name` selects, or else this session's own."""
    return find(flag or settings.NAME(), borrow=bool(flag))


def required(flag: str | None) -> Identity:
    if not (found := named(flag)):
        command = f"mpn join --name {flag}" if flag else "mpn join"
        raise NotJoined(f'not joined as "{flag or settings.NAME()}"', f"Run `{command}` first.")
    return found
