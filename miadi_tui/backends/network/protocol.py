"""Protocol 1 as records: what a hub says, its limits, and the ways a request fails."""

import json
import time
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, cast

from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import storable

LARGEST_TEXT = 65_536  # bytes of a prompt, or of an answer's JSON form
LONGEST_ERROR = 1000
LONGEST_NAME = 64
LONGEST_PURPOSE = 500
MOST_HOPS = 4
OPEN = ("queued", "delivered")

Json = dict[str, Any]
# `forgotten` is ours: the hub dropped the message before we learnt its fate.
MessageStatus = Literal["queued", "delivered", "complete", "error", "timeout", "forgotten"]
CardStatus = Literal["online", "stale"]


class HubProblem(Problem):
    """A request that did not succeed."""


class Unreachable(HubProblem):
    """No usable reply, so trying again may help. Unless it is `unsent`, the hub may have acted."""

    def __init__(self, url: str, why: str, *, unsent: bool = False) -> None:
        super().__init__(
            f"the hub at {url} is unreachable ({why})",
            "Start it with `miadi-console hub`, or correct MIADI_PI_NETWORK_URL.",
        )
        self.why, self.unsent = why, unsent


class HubRefused(HubProblem):
    """The hub said no. `reason` is its own text."""

    def __init__(self, status: int, reason: str, fix: str = "") -> None:
        super().__init__(f"the hub refused: {reason} ({status})", fix)
        self.status, self.reason = status, reason

    @property
    def unknown_session(self) -> bool:
        """The hub has forgotten a peer, or has it in another room."""
        return self.status in (403, 404)


class WrongToken(HubProblem):
    pass


def passes(problem: Problem) -> bool:
    """It is what a hub restart looks like: no hub, and then one that does not know us."""
    return isinstance(problem, Unreachable) or (isinstance(problem, HubRefused) and problem.unknown_session)


class Profile(NamedTuple):
    """What a peer registers with."""

    project: str
    session_id: str
    name: str
    model: str
    purpose: str = ""
    provider: str = ""
    cwd: str = ""
    capabilities: tuple[str, ...] = ()


class Card(NamedTuple):
    """A peer as the room sees it. A heartbeat that changes nothing gives an equal card."""

    session_id: str
    name: str
    status: CardStatus
    purpose: str
    model: str
    provider: str
    cwd: str
    capabilities: tuple[str, ...]
    context_used_pct: int
    registered_at: float


class Pool(NamedTuple):
    """The whole room. Every stream starts with it, and then replays its backlog."""

    cards: tuple[Card, ...]


class Left(NamedTuple):
    session_id: str
    name: str


class Prompt(NamedTuple):
    msg_id: str
    project: str
    sender_session: str
    sender_name: str
    text: str
    conversation_id: str
    response_schema: Json | None
    hops: int
    created_at: float
    expires_at: float

    @property
    def expired(self) -> bool:
        return self.expires_at <= time.time()


class Message(NamedTuple):
    """A prompt's fate. The hub never gives the prompt's text back."""

    msg_id: str
    project: str
    sender_session: str
    sender_name: str
    target_session: str
    target_name: str
    conversation_id: str
    response_schema: Json | None
    hops: int
    created_at: float
    expires_at: float
    status: MessageStatus
    response: object
    error: str
    completed_at: float | None

    @property
    def final(self) -> bool:
        return self.status not in OPEN


class Sent(NamedTuple):
    msg_id: str
    status: MessageStatus
    target_session: str
    target_name: str
    duplicate: bool


class Health(NamedTuple):
    protocol_version: int
    agents: int
    messages: int


Event = Pool | Card | Left | Prompt | Message


def _text(value: object) -> str:
    return "" if value is None else storable(str(value))


def _time(value: object) -> float:
    if (seconds := clock.parse(value)) is None:
        raise ValueError("not a time")
    return seconds


def status(data: Json) -> MessageStatus:
    """One that a later hub adds is kept as it is, and counts as final."""
    return cast(MessageStatus, _text(data["status"]))


def card(data: Json) -> Card:
    return Card(
        _text(data["session_id"]),
        _text(data["name"]),
        cast(CardStatus, _text(data["status"])),
        _text(data.get("purpose")),
        _text(data.get("model")),
        _text(data.get("provider")),
        _text(data.get("cwd")),
        tuple(map(_text, data.get("capabilities") or ())),
        int(data.get("context_used_pct") or 0),
        _time(data["registered_at"]),
    )


def pool(data: Json) -> Pool:
    return Pool(tuple(map(card, data["agents"])))


def prompt(data: Json) -> Prompt:
    return Prompt(
        _text(data["msg_id"]),
        _text(data["project"]),
        _text(data["sender"]["session_id"]),
        _text(data["sender"]["name"]),
        _text(data["prompt"]),
        _text(data.get("conversation_id")),
        data.get("response_schema"),
        int(data["hops"]),
        _time(data["created_at"]),
        _time(data["expires_at"]),
    )


def message(data: Json) -> Message:
    return Message(
        _text(data["msg_id"]),
        _text(data["project"]),
        _text(data["sender_session"]),
        _text((data.get("sender") or {}).get("name") or data["sender_session"]),
        _text(data["target_session"]),
        _text(data["target_name"]),
        _text(data.get("conversation_id")),
        data.get("response_schema"),
        int(data["hops"]),
        _time(data["created_at"]),
        _time(data["expires_at"]),
        status(data),
        data.get("response"),
        _text(data.get("error")),
        clock.parse(data.get("completed_at")),
    )


def sent(data: Json) -> Sent:
    words = (_text(data[key]) for key in ("msg_id", "status", "target_session", "target_name"))
    return Sent._make((*words, bool(data.get("duplicate"))))


EVENTS: dict[str, Callable[[Json], Event]] = {
    "pool_snapshot": pool,
    "agent_joined": lambda data: card(data["agent"]),
    "agent_updated": lambda data: card(data["agent"]),
    "agent_left": lambda data: Left(_text(data["session_id"]), _text(data["name"])),
    "prompt": prompt,
    "response": message,
}


def as_text(response: object) -> str:
    """An answer for reading: itself if it is text, else indented JSON."""
    if response is None or isinstance(response, str):
        return _text(response)
    return _text(json.dumps(response, indent=2, ensure_ascii=False))
