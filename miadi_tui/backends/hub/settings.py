"""`[hub]`: where it listens and stores, its timers and its limits."""

import os
from typing import NamedTuple

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.settings import Section

TOKEN = "MIADI_PI_NETWORK_TOKEN"
IN_MEMORY = ":memory:"


class Timers(NamedTuple):
    heartbeat_seconds: float = 10
    stale_seconds: float = 40
    forget_seconds: float = 240
    sweep_seconds: float = 5
    keepalive_seconds: float = 10
    message_seconds: float = 1800


class Limits(NamedTuple):
    max_inbox: int = 1000
    max_messages: int = 100_000
    max_peers: int = 1000
    max_streams: int = 512
    max_streams_per_peer: int = 32
    max_unread_kib: int = 4096


HUB = Section("hub")
host = HUB.text("host", "MIADI_PI_NETWORK_HOST", "127.0.0.1").means("The address to listen on")
port = HUB.number("port", "MIADI_PI_NETWORK_PORT", 8787, most=65535).means("0 takes a free one, and logs it")
store = HUB.text("store", "MIADI_PI_NETWORK_STORE", "~/.miadi/pi-network/hub-state.json").means(
    "Messages go to this path plus `.sqlite3`. `:memory:` keeps nothing"
)
_MEANINGS = {
    "heartbeat_seconds": "How often peers are asked to report",
    "stale_seconds": "Silence after which a peer is listed as `stale`",
    "forget_seconds": "Silence after which a peer with no open stream is removed",
    "sweep_seconds": "How often the hub expires, deletes and removes what is due",
    "keepalive_seconds": "The interval of the comment that keeps streams open",
    "message_seconds": "Time to answer a prompt. A message is deleted this long again after its deadline",
    "max_inbox": "Unanswered prompts to one peer",
    "max_messages": "Stored messages, answered or not",
    "max_peers": "Peers in all rooms",
    "max_streams": "Open streams. Keep it below `ulimit -n`",
    "max_streams_per_peer": "Open streams of one session",
    "max_unread_kib": "Live events that wait for one slow reader",
}
_timers = [
    HUB.number(key, "", value, least=0.01).means(_MEANINGS[key]) for key, value in Timers()._asdict().items()
]
_limits = [
    HUB.number(key, "", value, least=1).means(_MEANINGS[key]) for key, value in Limits()._asdict().items()
]


def timers() -> Timers:
    return Timers(*(setting() for setting in _timers))


def limits() -> Limits:
    return Limits(*(int(setting()) for setting in _limits))


def store_path() -> str | None:
    """Beside the kit's store and never that file itself. None keeps messages in memory."""
    named = store()
    return None if named == IN_MEMORY else os.path.realpath(os.path.expanduser(named) + ".sqlite3")


def token() -> str:
    # HTTP drops the blanks around a header, so a token that kept them could never match.
    if found := os.environ.get(TOKEN, "").strip():
        return found
    raise Problem(
        f"{TOKEN} is not set",
        "Export the room's token; `openssl rand -hex 32` makes a new one.",
        exit_code=2,
    )
