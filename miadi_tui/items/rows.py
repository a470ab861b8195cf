"""What a list shows, as plain values. All text in them is outside text: it is never markup."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from miadi_tui.backends.platform.source import Item

Tone = Literal["plain", "strong", "dim", "accent", "info", "good", "warn", "bad"]


class Row(NamedTuple):
    """One line: `● unheard  349  2m  The river is rising…`. State is a shape and a word, then a colour."""

    shape: str
    state: str
    tone: Tone
    label: str
    when: float | None  # shown as an age, or as the time left if it is still to come
    text: str
    figures: str = ""  # kept in sight at the right, if the text has room
    marks: tuple[str, ...] = ()  # folded words that stand out in `text`


class Heading(NamedTuple):
    """A line between groups, which the cursor passes over."""

    title: str

    @property
    def id(self) -> str:
        return f"heading:{self.title}"


class Listed(NamedTuple):
    items: Sequence[Item] = ()
    positions: Mapping[str, int] = {}
    title: str = ""
    empty: str = ""
    stale: bool = False


def listed(items: Sequence[Item], title: str = "", empty: str = "", stale: bool = False) -> Listed:
    positions = {item.id: at for at, item in enumerate(items) if not isinstance(item, Heading)}
    return Listed(items, positions, title, empty, stale)


class Tab(NamedTuple):
    name: str
    key: str
    waiting: int
    failing: bool
