"""The peers that `mpn` has joined on this account.

Each has a file in the kit's format, which is the truth about whether it has joined. What that format
has no place for is remembered beside the message log, and outlives `leave`.
"""

import json
import os
import re
from typing import TYPE_CHECKING, Any, NamedTuple

from miadi_tui.backends.network import settings
from miadi_tui.backends.network.peer import Peer
from miadi_tui.backends.network.protocol import Profile
from miadi_tui.backends.platform import clock, fields, files, places
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.processes import Process
from miadi_tui.backends.platform.store import Document

if TYPE_CHECKING:
    from miadi_tui.backends.network.client import HubClient

PROVIDER = "anthropic"
MODEL = "claude-code"
PURPOSE = "Claude Code session"
CAPABILITIES = ("mpn_send", "mpn_await", "mpn_inbox", "mpn_respond", "mpn_serve")


class Memory(NamedTuple):
    """What we know of a session beyond its file."""

    folder: str = ""
    project: str = ""
    asked: str = ""  # the name it joined with, which the hub may have changed
    name: str = ""
    model: str = MODEL
    cwd: str = ""
    agent: Process | None = None  # the Claude Code process that joined
    keeper: Process | None = None


class Identity(NamedTuple):
    path: str
    profile: Profile
    heartbeat_seconds: float
    keepalive_pid: int | None
    watch_pid: int | None
    memory: Memory

    @property
    def agent_pid(self) -> int | None:
        """Its Claude Code process, as far as we know."""
        agent = self.memory.agent
        return self.watch_pid if agent is None else agent.pid if agent.alive else None

    def peer(self, hub: "HubClient") -> Peer:
        return Peer(hub, self.profile, self.still_joined, self.heartbeat_seconds)

    def still_joined(self) -> bool:
        try:
            content = _content(self.path)
        except FileNotFoundError:
            return False
        return (content["project"], content["session_id"]) == self.profile[:2]


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9._-]+", "-", name.lower()).removeprefix("-").removesuffix("-") or "claude"


def path_of(name: str) -> str:
    return os.path.join(settings.identity_folder(), slug(name) + ".json")


def memory_file() -> Document:
    return Document(places.state("network", "identities.json"))


def memories() -> dict[str, Memory]:
    """By session id, the latest to join last."""
    found = {}
    for session_id, stored in memory_file().read().items():
        known = Memory(**stored)
        agent, keeper = (Process(*pair) if pair else None for pair in (known.agent, known.keeper))
        found[session_id] = known._replace(agent=agent, keeper=keeper)
    return found


def remember(session_id: str, memory: Memory) -> None:
    with memory_file().edit() as content:
        content.pop(session_id, None)
        content[session_id] = memory._asdict()


def _content(path: str) -> dict[str, Any]:
    try:
        content = json.loads(files.read_text(path))
        for key in ("project", "session_id", "name"):
            if not fields.text(content, key):
                raise ValueError(f"it has no {key}")
    except ValueError as error:
        raise Problem(f"{path} is damaged ({error})", "Repair it, or move it aside and join again.") from None
    return dict(content)


def profile(project: str, session_id: str, name: str, purpose: str, memory: Memory) -> Profile:
    return Profile(project, session_id, name, memory.model, purpose, PROVIDER, memory.cwd, CAPABILITIES)


def read(path: str, known: dict[str, Memory]) -> Identity:
    content = _content(path)
    memory = known.get(content["session_id"]) or Memory(model=settings.MODEL() or MODEL)  # the kit joined it
    interval, keeper, watched = (
        fields.whole(content, key) or None
        for key in ("heartbeat_interval_ms", "keepalive_pid", "keepalive_watch_pid")
    )
    names = content["project"], content["session_id"], content["name"]
    own = profile(*names, str(content.get("purpose") or ""), memory)
    return Identity(path, own, (interval or 10_000) / 1000, keeper, watched, memory)


def write(url: str, profile: Profile, heartbeat_seconds: float, **keepalive: int | None) -> None:
    content = {
        "url": url,
        **{key: getattr(profile, key) for key in ("project", "session_id", "name", "purpose")},
        "heartbeat_interval_ms": round(heartbeat_seconds * 1000),
        "joined_at": clock.iso(),
        **keepalive,
    }
    files.write(path_of(profile.name), json.dumps(content, indent=2) + "\n")


def paths() -> list[str]:
    folder = settings.identity_folder()
    names = files.names(folder)
    return [os.path.join(folder, name) for name in names if name.endswith(".json")]


def joined() -> tuple[list[Identity], dict[str, str]]:
    """Every identity in the folder, and by path what is wrong with the files that cannot be read."""
    known, found, damaged = memories(), [], {}
    for path in paths():
        try:
            found.append(read(path, known))
        except FileNotFoundError:
            continue
        except (Problem, OSError) as error:
            damaged[path] = explain(error)
    return found, damaged
