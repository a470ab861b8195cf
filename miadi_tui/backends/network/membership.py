"""`join` and `leave`, and the keepalive that runs between them."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from miadi_tui.backends.network import calling_peer, claims, identity, kit_peers, settings
from miadi_tui.backends.network.identity import Identity, Memory
from miadi_tui.backends.network.message_log import MessageLog, me
from miadi_tui.backends.network.peer import NotJoined
from miadi_tui.backends.network.protocol import LONGEST_NAME, HubProblem, Profile, WrongToken
from miadi_tui.backends.platform import child, clock, files, places, processes
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.processes import Process

if TYPE_CHECKING:
    from miadi_tui.backends.network.client import HubClient

UNWATCHED_MINUTES = 480
KEEPER_STEP_SECONDS = 1.0


class Parted(NamedTuple):
    keeper_stopped: int | None
    hub_untold: HubProblem | None


def lock() -> files.Lock:
    return files.Lock(places.state("network", "join.lock"), wait=60)


def join(
    hub: HubClient,
    name: str,
    *,
    purpose: str | None = None,
    model: str | None = None,
    keepalive: bool = True,
    agent: Process | None = None,
    watched: Process | None = None,
) -> Identity:
    """Take up the identity that `name` has or last had here, or make one."""
    if not name:
        raise Problem("the name is empty")
    project = settings.PROJECT()
    with lock():
        known, current = identity.memories(), calling_peer.find(name, caller=agent)
        session = current.profile.session_id if current else _session_for(name, project, known)
        before = known.get(session, Memory())
        if agent is None and before.agent and before.agent.alive:
            agent = before.agent
        memory = before._replace(
            folder=settings.identity_folder(),
            project=project,
            asked=(current and before.asked) or name,
            model=model or settings.MODEL() or before.model,
            cwd=os.getcwd() if settings.SHARE_CWD() else "",
            agent=agent,
        )
        identity.remember(session, memory)  # first, so that a retry after a crash adds no second peer
        if current:  # before we register: it may take the peer with it
            _stop(kit_peers.keeper(current))
        if current and current.profile.project != project:
            hub.unregister(session)  # or the old room would never hear of it
        purpose = purpose or settings.PURPOSE() or (current.profile.purpose if current else identity.PURPOSE)
        wanted = identity.profile(
            project, session, current.profile.name if current else name, purpose, memory
        )
        profile, heartbeat_seconds = _register(hub, wanted)
        _stop(before.keeper)
        watched = watched or agent
        keeper = _detach_keeper(profile, watched) if keepalive else None
        identity.remember(session, memory._replace(name=profile.name, keeper=keeper))
        pids = {"keepalive_pid": keeper.pid, "keepalive_watch_pid": watched and watched.pid} if keeper else {}
        identity.write(hub.url, profile, heartbeat_seconds, **pids)
        if current and current.path != identity.path_of(profile.name):
            files.remove(current.path)
        return identity.read(identity.path_of(profile.name), identity.memories())


def _session_for(name: str, project: str, known: dict[str, Memory]) -> str:
    """The session that last left under this name still has its prompts on the hub."""
    if given := os.environ.get(settings.SESSION_VARIABLE):
        return given
    taken = {each.profile.session_id for each in identity.joined()[0]}
    for session, memory in reversed(known.items()):
        here = (memory.folder, memory.project) == (settings.identity_folder(), project)
        if here and session not in taken and name in (memory.asked, memory.name):
            return session
    return f"claude-{identity.slug(name)}-{os.urandom(4).hex()}"


def _register(hub: HubClient, wanted: Profile) -> tuple[Profile, float]:
    """Under a name that has an identity file to itself, and that a hub would accept again."""

    def usable(name: str) -> bool:
        path = identity.path_of(name)
        return not os.path.exists(path) or identity.read(path, {}).profile.session_id == wanted.session_id

    for number in range(1, 1000):
        name = wanted.name if number == 1 else f"{wanted.name[: LONGEST_NAME - 8]}-{number}"
        if usable(name):
            card, heartbeat_seconds = hub.register(wanted._replace(name=name))
            if len(card.name) <= LONGEST_NAME and usable(card.name):
                return wanted._replace(name=card.name, purpose=card.purpose), heartbeat_seconds
            hub.unregister(wanted.session_id)
    raise Problem(f"every name like {wanted.name} is taken", "Choose another with --name.")


def _detach_keeper(profile: Profile, watched: Process | None) -> Process | None:
    argv = [places.command("mpn"), "keepalive", f"--name={profile.name}"]
    argv += [f"--watch-pid={watched.pid}"] if watched else []
    pinned = {
        settings.SESSION_VARIABLE: profile.session_id,
        settings.STATE_DIR.env: settings.identity_folder(),
    }
    log = identity.path_of(profile.name).removesuffix(".json") + ".keepalive.log"
    return processes.find(child.Background(argv, log=log, env=os.environ | pinned, cwd="/").pid)


def _stop(keeper: Process | None) -> bool:
    """A later process with the same id is left alone."""
    if not (keeper and keeper.signal(signal.SIGTERM)):
        return False
    clock.until(lambda: not keeper.alive, 2, step=0.005)
    return True


def leave(hub: HubClient, own: Identity) -> Parted:
    profile = own.profile
    with lock():
        before = identity.memories().get(profile.session_id, Memory())
        folder = settings.identity_folder()
        after = before._replace(folder=folder, project=profile.project, name=profile.name, agent=None)
        identity.remember(profile.session_id, after)
        files.remove(own.path)  # before the hub hears of it, so that no `serve` registers again
        ended = [each.pid for each in (before.keeper, kit_peers.keeper(own)) if each and _stop(each)]
        stopped = ended[0] if ended else None
        with suppress(Problem):  # a damaged message log must not keep anyone from leaving
            claims.release_inbox(MessageLog(), profile.session_id)
        try:
            hub.unregister(profile.session_id)
        except HubProblem as problem:
            return Parted(stopped, problem)
    return Parted(stopped, None)


def lifetime_minutes(watching: bool) -> float | None:
    return settings.KEEPALIVE_MAX_MIN() or (None if watching else UNWATCHED_MINUTES)


def keep_alive(hub: HubClient, own: Identity, watch_pid: int | None, log: Callable[[str], object]) -> None:
    """Heartbeat until the identity leaves, the watched process ends or the lifetime is over."""
    peer = own.peer(hub)
    watched = processes.find(watch_pid) if watch_pid else None
    minutes, start = lifetime_minutes(bool(watch_pid)), time.monotonic()
    due, trouble = start, ""
    while own.still_joined():
        orphaned = watch_pid and not (watched and watched.alive)
        if orphaned or (minutes and time.monotonic() - start > minutes * 60):
            log(f"process {watch_pid} has ended" if orphaned else "the keepalive's lifetime is over")
            with lock():
                keeper = identity.memories().get(own.profile.session_id, Memory()).keeper
                if own.still_joined() and (keeper in (None, me()) or not (keeper and keeper.alive)):
                    hub.unregister(own.profile.session_id)
            return
        try:
            if time.monotonic() >= due:
                peer.beat()
                due, trouble = time.monotonic() + peer.heartbeat_seconds, ""
        except NotJoined:
            return
        except WrongToken:
            raise
        except HubProblem as problem:
            if problem.cause != trouble:
                log(trouble := problem.cause)
        time.sleep(min(KEEPER_STEP_SECONDS, peer.heartbeat_seconds))
