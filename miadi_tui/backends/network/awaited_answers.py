"""The user's own prompts whose answers they have yet to see."""

from collections.abc import Iterable
from contextlib import suppress

from miadi_tui.backends.network.message_threads import LISTED_ENTRIES
from miadi_tui.backends.platform import fields, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document


def document() -> Document:
    return Document(places.state("network", "awaited.json"))


def read() -> set[str]:
    return set(fields.words(document().read(), "messages"))


def change(msg_ids: Iterable[str], *, awaited: bool) -> None:
    changed = list(msg_ids)
    with document().edit() as content:
        others = [each for each in fields.words(content, "messages") if each not in changed]
        content["messages"] = [*others, *(changed if awaited else ())][-LISTED_ENTRIES:]


def note(msg_id: str, *, awaited: bool) -> None:
    """For a prompt that is already sent: a damaged file is left for the room's next read to report."""
    with suppress(Problem, OSError):
        change([msg_id], awaited=awaited)
