"""What an action may ask of whoever started it: the console, the phone, another host or a test."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, Protocol, TypeVar

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.platform.tmux import Pane
from miadi_tui.items.preview import Block
from miadi_tui.items.rows import Row, Tone

T = TypeVar("T")
Ability = Literal["go", "find", "jump", "edit", "copy"]
LACKING: dict[Ability, str] = {
    "go": "there are no other screens here",
    "find": "there is no search here",
    "jump": "a pane cannot be opened from here",
    "edit": "an editor cannot be opened from here",
    "copy": "there is no clipboard here",
}
DONE = Row("", "", "plain", "", None, "Done")


class Cancelled(Exception):
    """The user said no, or closed the question. The action ends there, quietly."""


class FrontEnd(Protocol):
    """Called on the action's thread, so any method may block. A question may raise `Cancelled`.

    The first five methods are required. An action that needs one of the last five is offered only where
    `abilities` names it.
    """

    abilities: frozenset[Ability] = frozenset()

    def say(self, words: str, tone: Tone) -> None:
        """A line while the action goes on. A dim one tells of slow work: the user need not wait for it."""

    def page(self, title: str, blocks: Sequence[Block]) -> None:
        """Something to read."""

    def confirm(self, question: str, blocks: Sequence[Block], verb: str, *, careful: bool) -> None:
        """Return on a yes. With `careful`, a yes counts only once all the blocks could have been read."""

    def choose(self, title: str, rows: Sequence[Row]) -> int:
        """The position of the chosen row."""

    def compose(self, title: str, draft: str, keep: Callable[[str], None], *, optional: bool) -> str:
        """The text to send. `keep` saves it as it is typed, and is not called once this has returned."""

    def quote(self, title: str, blocks: Sequence[Block], quotable: Mapping[int, str]) -> int | None:
        """A page that ends with a wish to write: about the block at that position, or about none.

        `quotable` names the blocks that can be meant, by position.
        """
        self.page(title, blocks)
        raise Cancelled

    def read(
        self, title: str, above: Sequence[Block], below: Sequence[Block], words: tuple[str, ...], verb: str
    ) -> bool:
        """A page that opens at `below`, with `words` marked. True if the user leaves it to `verb`."""
        self.page(title, below)
        return False

    def pick(self, title: str, rows: Sequence[Row], *, several: bool) -> list[int]:
        """The positions of the options that answer a question: one, or with `several` at least one."""
        if not several:
            return [self.choose(title, rows)]
        ticked: set[int] = set()
        while True:
            shown = [row._replace(shape="✓" if at in ticked else "·") for at, row in enumerate(rows)]
            if (at := self.choose(title, [*shown, DONE] if ticked else shown)) == len(rows):
                return sorted(ticked)
            ticked ^= {at}

    def has_read(self, item: Item) -> bool:
        """Whether the user saw its whole preview before acting. If not, an approval shows it and asks."""
        return False

    def read_on(self) -> None:
        """The action had nowhere to take the user, who may read the preview instead."""
        return

    def go(self, screen: str, at: str) -> bool:
        """Open a screen on an item. False if it does not list that item."""
        raise Problem(LACKING["go"])

    def find(
        self,
        title: str,
        find: Callable[[str], Sequence[tuple[Row, T]]],
        empty: str,
        progress: Callable[[], str],
        verb: str,
    ) -> tuple[T, bool]:
        """Like `choose`, with options looked up as the user types, and again while `progress` tells of any.

        With the option comes whether the user chose it in order to `verb` it.
        """
        raise Problem(LACKING["find"])

    def jump(self, pane: Pane, *, risky: bool) -> str | None:
        """`risky` if a stray key could answer a dialog there. Returns a message, if it has one."""
        raise Problem(LACKING["jump"])

    def edit(self, path: str) -> None:
        raise Problem(LACKING["edit"])

    def copy(self, text: str) -> None:
        raise Problem(LACKING["copy"])
