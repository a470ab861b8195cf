"""What a front end elsewhere, such as the phone or another host, exchanges with a `Session`.

Each message is one JSON object, whose `type` is the name of its class. Times are the sender's.
"""

from typing import Literal, NamedTuple

from miadi_tui.backends.platform.source import NeedKind
from miadi_tui.backends.search.finding import Hit
from miadi_tui.backends.search.query import Query
from miadi_tui.items.front_end import Ability
from miadi_tui.items.preview import Block
from miadi_tui.items.rows import Row, Tone

VERSION = 1
MOST_CARDS = 1000  # on one screen


class Offered(NamedTuple):
    action: str
    label: str
    help: str = ""
    refusal: str = ""  # why it is disabled
    of: Literal["item", "screen", "everywhere"] = "item"
    many: bool = False
    footer: bool = False  # one of the few that are worth a button
    needs: Ability | None = None


class Awaits(NamedTuple):
    """A `Need`, without its item."""

    kind: NeedKind
    why: str
    since: float
    blocks: bool = False
    expires: float | None = None
    occasion: str = ""


class Card(NamedTuple):
    """An item. Its stamp changes whenever it does. A heading has stamp 0, and its title as the row's text."""

    id: str
    stamp: int
    row: Row
    offers: tuple[Offered, ...] = ()
    need: Awaits | None = None
    words: str = ""  # what a filter searches besides the row
    live: bool = False  # its preview changes even while its stamp does not


class Replaced(NamedTuple):
    """A waiting agent that is listed as its request."""

    agent: str
    request: str


class Target(NamedTuple):
    """A card, as it was on screen."""

    id: str
    stamp: int


# From the session.


class Hello(NamedTuple):
    version: int
    session: str
    program: str  # its release
    now: float
    withheld: str = ""  # why some items are not carried
    account: str = ""  # the same however the host is named


class Cards(NamedTuple):
    """Those that are new or have changed. They take effect with the next `Listed` of their screen."""

    screen: str
    cards: tuple[Card, ...]


class Listed(NamedTuple):
    screen: str
    order: tuple[str, ...] | None  # the ids of all its cards; None if they are as before
    title: str = ""
    empty: str = ""
    problems: tuple[str, ...] = ()
    offers: tuple[Offered, ...] = ()  # with no item chosen
    loaded: bool = True
    replaced: tuple[Replaced, ...] = ()


class Shown(NamedTuple):
    call: int
    title: str
    blocks: tuple[Block, ...]
    earlier: tuple[Block, ...] | None = None  # of a conversation, nearest first
    whole: bool = True  # nothing of `blocks` was cut


class Said(NamedTuple):
    call: int
    words: str
    tone: Tone


class Ask(NamedTuple):
    """The action waits for the `Answer` with this call and step. `form` is a method of `FrontEnd`."""

    call: int
    step: int
    form: Literal["page", "read", "quote", "confirm", "choose", "pick", "compose", "go", "jump", "copy"]
    title: str  # for `go`, the screen
    blocks: tuple[Block, ...] = ()
    rows: tuple[Row, ...] = ()
    verb: str = ""
    careful: bool = False  # for `jump`, that it is risky
    several: bool = False
    draft: str = ""  # or the text to copy
    optional: bool = False
    quotable: tuple[int, ...] = ()  # positions in `blocks`, each named by the text of one of `rows`
    at: str = ""  # for `go` an item, and for `jump` a pane
    above: tuple[Block, ...] = ()  # for `read`, which opens at `blocks`
    marks: tuple[str, ...] = ()


class Ended(NamedTuple):
    """The last word on an `Act`, or on a `Look` that came to nothing."""

    call: int
    state: Literal["done", "refused", "cancelled", "failed"]
    words: str = ""
    undoable: bool = False  # the action `undo` now takes it back


class Found(NamedTuple):
    call: int
    hits: tuple[Hit, ...]
    partial: bool = False  # the index is still being brought up to date


class Pong(NamedTuple):
    now: float


# To the session. The asker numbers its calls, and uses no number twice.


class Watch(NamedTuple):
    screen: str


class Look(NamedTuple):
    call: int
    screen: str
    target: Target


class Act(NamedTuple):
    session: str
    call: int
    screen: str
    action: str
    targets: tuple[Target, ...] = ()
    read: bool = False  # the user has seen the one target's preview to its end
    hasty: str = ""  # why this key or tap must approve nothing, such as that it came too soon
    selected: bool = False  # the targets are a selection, even if there is only one
    hit: Hit | None = None  # in place of targets: `open` reads it, and `retry` resumes its session


class Answer(NamedTuple):
    session: str
    call: int
    step: int
    yes: bool  # False cancels
    picked: tuple[int, ...] = ()
    text: str = ""


class Draft(NamedTuple):
    """What has been typed so far in answer to a `compose`."""

    session: str
    call: int
    step: int
    text: str


class Find(NamedTuple):
    call: int
    query: Query
    most: int  # of each kind


class Ping(NamedTuple):
    pass


Told = Hello | Cards | Listed | Shown | Said | Ask | Ended | Found | Pong
Wanted = Watch | Look | Act | Answer | Draft | Find | Ping
