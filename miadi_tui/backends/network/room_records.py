"""What the Room screen lists."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from miadi_tui.backends.network.claims import Holder
from miadi_tui.backends.network.protocol import Card, Message, MessageStatus
from miadi_tui.backends.platform.source import Need

Outage = Literal["", "wrong token", "hub offline", "hub refuses"]


def draft_of(msg_id: str) -> str:
    """A prompt's row id, which is also what the draft of its answer is filed under."""
    return f"prompt:{msg_id}"


class IncomingPrompt(NamedTuple):
    """A prompt to the user, or to one of this account's `mpn` identities."""

    message: Message
    text: str
    thread: str
    to_person: bool
    holder: Holder | None
    has_draft: bool
    agent_pid: int | None  # the local Claude Code process it is for, else the one it is from

    @property
    def id(self) -> str:
        return draft_of(self.message.msg_id)


class Stranded(NamedTuple):
    """A draft whose prompt can no longer be answered."""

    message: Message
    why: str
    text: str

    @property
    def id(self) -> str:
        return draft_of(self.message.msg_id)


class Member(NamedTuple):
    """A peer in the room."""

    card: Card
    local: bool  # one of this account's `mpn` identities
    listener: Holder | None
    agent_pid: int | None
    latest: tuple[tuple[str, str], ...]  # id and status of its last exchanges with this account

    @property
    def id(self) -> str:
        return f"peer:{self.card.session_id}"


def draft_to(members: Sequence[Member]) -> str:
    """What the draft of a prompt to these peers is filed under."""
    return "peers:" + "/".join(sorted(member.card.name for member in members))


class Thread(NamedTuple):
    """The exchanges that share a conversation id, or else the same two peers."""

    key: str
    conversation: str
    names: str
    other_session: str  # whom a follow-up goes to
    other_name: str
    status: MessageStatus  # of the last exchange
    at: float
    last_words: str
    words: str
    unseen: tuple[str, ...] = ()  # ids of the user's prompts whose answers are news

    @property
    def id(self) -> str:
        return f"thread:{self.key}"


class Room(NamedTuple):
    project: str
    person: str  # the user's name in the room
    outage: Outage
    prompts: Sequence[IncomingPrompt]
    stranded: Sequence[Stranded]
    members: Sequence[Member]
    threads: Sequence[Thread]
    needs: Sequence[Need]
    problems: Sequence[str]
    recalled: bool = False  # from the message log, before the hub has been asked
