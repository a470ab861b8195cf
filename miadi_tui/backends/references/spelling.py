"""How a reference is written."""

import re
from collections.abc import Iterator

# Every reference starts so. tmux reads this too, so it is plain POSIX.
SCHEME = "(miadi-[a-z]+|circle|ceremony|rise):"
_WORD = r"\w.~%\-"
_REFERENCE = rf"""
    (?<![^\W_])(?:
        miadi-(?:chronicle|foundation):(?://)?\w[{_WORD}/]*
      | miadi-(?:ceremony|circle|notebook|prototype|tracing|trace|prompt|capability|review|tmux):(?://)?
        \w[{_WORD}/:+@]*
      | miadi-[a-z]+://\w[{_WORD}/:+@]*
      | rise://\w[{_WORD}]*/\w[{_WORD}]*/[{_WORD}/@]+
      | (?:ceremony|circle):(?:[0-9]{{10,}}|ep[0-9]+)(?![^\W_])[{_WORD}:]*
    )(?:[?\#][{_WORD}/:+@?\#=&,;]*)?
"""


def spans(text: str) -> Iterator[tuple[int, str]]:
    """Each reference with where it starts, less the punctuation that follows it."""
    for found in re.finditer(_REFERENCE, text, re.IGNORECASE | re.VERBOSE):
        yield found.start(), found[0].rstrip(".,;:?_")


def within(text: str) -> list[str]:
    return [reference for _, reference in spans(text)]


def episode(reference: str) -> tuple[int, bool] | None:
    """The episode's number, and whether the reference names something inside it."""
    found = re.fullmatch(r"(?i)miadi-chronicle:(?://)?(?:ep)?([0-9]{1,9})/?((?<=/).+|[?#].*)?", reference)
    return (int(found[1]), bool(found[2])) if found else None


def tmux_session(reference: str) -> tuple[str, ...] | None:
    """Account, host and session."""
    found = re.fullmatch(r"(?i)miadi-tmux:(?://)?([^@/:]+)@([^@/:]+)[:/]([^/:?#]+)", reference)
    return found.groups() if found else None


def with_scheme(reference: str) -> str:
    """A bare `circle:…` is the id itself."""
    kind, _, rest = reference.partition(":")
    kind = kind.lower()
    return f"miadi-{kind}:{kind}:{rest}" if kind in ("circle", "ceremony") else reference
