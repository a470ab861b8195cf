"""An action under way: what was chosen, and who answers its questions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from miadi_tui.backends.platform import drafts
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.source import Item
from miadi_tui.items.front_end import Cancelled, FrontEnd
from miadi_tui.items.preview import Block
from miadi_tui.items.rows import Row
from miadi_tui.items.viewer import Undo, Viewer

T = TypeVar("T")


class Dialogue(Viewer):
    """A question that the user cancels ends the action, so no handler checks for a no."""

    def __init__(self, viewer: Viewer, front: FrontEnd, items: Sequence[Item], has_selection: bool) -> None:
        super().__init__(viewer.feeds, viewer.options, viewer.undos)
        self.front, self.items, self.has_selection = front, items, has_selection
        self.changes: list[Undo] = []

    def working(self, words: str) -> None:
        """Say what is under way, and let the user go on meanwhile."""
        self.front.say(words, "dim")

    def undoable(self, screen: str, undo: Callable[[], str]) -> None:
        """What `u` will do next; `undo` returns its message."""
        self.changes.append(Undo(screen, undo))

    def page(self, title: str, blocks: Sequence[Block]) -> None:
        self.front.page(title, blocks)

    def confirm(self, question: str, blocks: Sequence[Block], verb: str, *, careful: bool = False) -> None:
        self.front.confirm(question, blocks, verb, careful=careful)

    def choose(self, title: str, options: Sequence[tuple[Row, T]]) -> T:
        return options[self.front.choose(title, [row for row, _ in options])][1]

    @contextmanager
    def compose(
        self, about: str, title: str, *, optional: bool = False, start: str = "", once: bool = False
    ) -> Iterator[str]:
        """`with ui.compose(…) as text:` send it. An error, or a no to `confirm`, keeps the draft.

        `start` is added to the draft, or with `once` is used only where there is none.
        """
        draft = drafts.read(about)
        if start.strip() not in draft and not (once and draft):
            draft = f"{draft.rstrip()}\n\n{start}" if draft.strip() else start

        def keep(text: str) -> None:
            nonlocal draft
            draft = text
            try:
                drafts.keep(about, text)
            except OSError as error:
                self.front.say(f"{explain(error)} {kept()}", "bad")

        def kept() -> str:
            return "Your draft is kept" + (
                "." if drafts.on_disk(about) else " only until the console closes."
            )

        text = self.front.compose(title, draft, keep, optional=optional)
        if not (optional or text.strip()):
            raise Cancelled
        if text != draft or start:
            keep(text)
        try:
            yield text.strip()
        except Cancelled:
            self.front.say(f"Not sent. {kept()}" if text.strip() else "", "warn")
            raise
        except (Problem, OSError) as error:
            raise Problem(explain(error), kept() if text.strip() else "") from error
        drafts.keep(about, "")
