"""Peers' words as a command prints them: never to be taken for a line of ours."""

import json
import re
import unicodedata

from miadi_tui.backends.network.protocol import Card, Message, Prompt, as_text
from miadi_tui.backends.platform.text import one_line, visible

QUOTE = "| "
_DASH = "[-\u02d7\u058a\u2010-\u2015\u2043\u207b\u208b\u2212\u23af\u2500-\u2509\u254c\u254d\u2574-\u257e\u2796\u2e3a\u2e3b\u30fc\ufe58\ufe63\uff0d]"  # noqa: E501
_LIKE_OURS = re.compile(
    rf"{_DASH}{{3}}|^\W*(?:{_DASH}\s*{_DASH}|(?:mpn|error|schema):|no pending prompts|still pending)",
    re.IGNORECASE | re.MULTILINE,
)


def name(text: str) -> str:
    """A plain name as it is; any other in quotes, with no run of dashes."""
    if re.fullmatch(r"[\w.@]+(?:[- ][\w.@]+)*", text):
        return text
    return json.dumps(text).replace("--", "-\\u002d")


def body(text: str) -> str:
    """As written, unless some of it looks like one of our lines. Then every line is quoted."""
    shown = visible(text)
    seen = (
        shown if shown.isascii() else "".join(c for c in shown if unicodedata.category(c) not in ("Cf", "Mn"))
    )
    # Line by line, so that no pattern can run on across thousands of empty lines.
    if any(_LIKE_OURS.search(line) for line in seen.split("\n")):
        return "\n".join(QUOTE + line for line in shown.split("\n"))
    return shown


def prompt(asked: Prompt) -> str:
    msg_id = name(asked.msg_id)
    lines = [f"--- {msg_id} from {name(asked.sender_name)} (hops {asked.hops}) ---", body(asked.text)]
    if asked.response_schema is not None:
        lines += ["schema: " + json.dumps(asked.response_schema).replace("--", "-\\u002d")]
    return "\n".join([*lines, f"--- reply with: mpn respond {msg_id} --stdin ---", ""])


def reply(message: Message) -> str:
    lines = [f"--- {name(message.status)} from {name(message.target_name)} ---"]
    lines += [f"error: {body(one_line(message.error, 1000))}"] if message.error else []
    return "\n".join(lines + ([body(as_text(message.response))] if message.response is not None else []))


def peer(card: Card) -> str:
    heading = f"{name(card.name)}  [{name(card.status)}]  {body(one_line(card.model))}"
    return heading + (f"\n    {body(one_line(card.purpose, 500))}" if card.purpose else "")


def labelled(label: str, text: str) -> str:
    return f"{label:<9} {text}"
