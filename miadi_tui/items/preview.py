"""What a preview shows, as plain values. All text in them is outside text: it is never markup."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from miadi_tui.items.rows import Tone


class Block(NamedTuple):
    form: Literal["text", "fact", "speech", "heading", "markdown", "diff", "terminal", "qr"]
    text: str
    tone: Tone = "plain"
    label: str = ""


class Preview(NamedTuple):
    """With `earlier` it is a conversation: it opens at its end, and scrolls back beyond its `blocks`."""

    title: str
    blocks: Sequence[Block]
    earlier: Iterable[Block] | None = None  # nearest first, and read only as far as it is taken


GAP = Block("text", "")


def text(words: str, tone: Tone = "plain") -> Block:
    """Wrapped, with its own line breaks kept and control characters made visible."""
    return Block("text", words, tone)


def fact(label: str, value: str, tone: Tone = "plain") -> Block:
    """A short label (up to 10 characters) with its value beside it."""
    return Block("fact", value, tone, label)


def speech(speaker: str, words: str, tone: Tone = "plain") -> Block:
    """Like a fact, with a narrower label (up to 5 characters)."""
    return Block("speech", words, tone, speaker)


def heading(words: str, tone: Tone = "dim") -> Block:
    """A titled rule, after a blank line."""
    return Block("heading", words, tone)


def markdown(source: str, *, whole: bool = False) -> Block:
    """With `whole`, a passage that would lose a word in rendering is shown as it was written."""
    return Block("markdown", source, label="whole" if whole else "")


def diff(patch: str) -> Block:
    return Block("diff", patch)


def terminal(capture: str) -> Block:
    """A pane's screen with its colours: cropped, and only as many last lines as fit in the preview."""
    return Block("terminal", capture)


def qr(link: str) -> Block:
    return Block("qr", link)
