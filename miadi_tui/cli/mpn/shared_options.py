"""What the verbs of `mpn` share."""

import math
import re
import sys
from collections.abc import Sequence
from typing import Any

import click

from miadi_tui.backends.network import calling_peer, client
from miadi_tui.backends.network.peer import Peer
from miadi_tui.backends.network.protocol import LARGEST_TEXT, Card, Json, Message, Prompt
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem

EXIT_WAIT_ENDED = 3
EXIT_NO_ANSWER = 5
# Free text may start with a dash, and `-h` would be found inside it.
WITH_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}

name_option = click.option("--name", help="The identity to act as.  [default: this session's]")
stdin_option = click.option("--stdin", "from_stdin", is_flag=True, help="Read the text from standard input.")


class Seconds(click.FloatRange):
    name = "seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        seconds = float(super().convert(value, param, ctx))
        if math.isnan(seconds):
            self.fail(f"{value!r} is not a number of seconds.", param, ctx)
        return seconds


SECONDS = Seconds(min=0)


def joined_peer(name: str | None) -> Peer:
    hub = client.configured()  # a missing token is reported before a missing identity
    return calling_peer.required(name).peer(hub)


def text_of(words: Sequence[str], from_stdin: bool) -> str:
    """The text to send. A word that looks like an option is refused, never dropped or guessed at."""
    escaped = sys.argv[sys.argv.index("--") :] if "--" in sys.argv else ()
    for word in words:
        if re.fullmatch(r"--\w[\w-]*(=\S*)?", word) and word not in escaped:
            raise Problem(f"{word} is not an option", "If it is part of the text, quote the whole text.")
    if not from_stdin:
        return " ".join(words).strip()
    if words:
        raise Problem("the text was given twice", "Use words or --stdin, not both.")
    raw = sys.stdin.buffer.read(4 * LARGEST_TEXT + 1)
    if len(raw) > 4 * LARGEST_TEXT:
        raise Problem(f"standard input is over the limit of {LARGEST_TEXT:,} bytes", "Shorten it.")
    try:
        return raw.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise Problem("standard input is not UTF-8 text", "Convert it to UTF-8.") from None


def as_json(record: Card | Prompt | Message) -> Json:
    """With the hub's own names and time format, and null for what is not there."""
    fields = {"prompt" if key == "text" else key: value for key, value in record._asdict().items()}
    for key, value in fields.items():
        if key.endswith("_at"):
            fields[key] = clock.iso(value) if value else None
        elif key in ("conversation_id", "error"):
            fields[key] = value or None
    return fields
