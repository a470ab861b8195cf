"""Where a value ends."""

from miadi_tui.backends.platform.redact import names
from miadi_tui.backends.platform.redact.scan import MARK, pattern, words

JUDGED = 300  # so many characters of a value decide; all of it is then hidden
_COMMANDS = words("psql mysql pg_dump npm npx node make docker python python3 bash sh cargo go ssh rails")


def run_end(text: str, at: int, most: int = 1 << 40) -> int:
    run = pattern(r"\S+").match(text, at, at + most)
    return run.end() if run else at


def open_quote(before: str) -> str:
    """The quote that is open at the end of `before`, if any."""
    return next((quote for quote in "\"'`" if before.count(quote) % 2), "")


def quoted(text: str, at: int) -> tuple[int, int] | None:
    """The inside of the string that opens at `at`; of one that is cut off, its first word."""
    opening = pattern(r"(?:[bruf@]|r[bf]|[bf]r)?(\\*)(\"\"\"|'''|[\"'`])").match(text, at)
    if opening is None:
        return None
    start, (slashes, quote) = opening.end(), opening.groups()
    if slashes or len(quote) == 3:
        end = text.find(slashes + quote, start, start + 4096)
        if end >= 0 and text.count("\n", start, end) < 2:
            return start, end
    elif inside := pattern(rf"(?>(?:[^{quote}\\\n]++|\\.|{quote}{quote}(?=\w))*)(?={quote})").match(
        text, start
    ):
        return inside.span()
    return start, run_end(text, start)


def bare_end(text: str, at: int, before: str, strength: int) -> int:
    """A space ends an unquoted value, and so does the string, query or connection string around it."""
    value = text[at : run_end(text, at, JUDGED)]
    if quote := open_quote(before):
        value = pattern(rf"\\+[nr]|\\*{quote}(?!\w)").split(value, 1)[0]
    if before.endswith(("?", "&")):
        value = value.partition("&")[0]
    if ";" in value and (";" in before or strength < names.PASS):
        value = pattern(r";(?=[A-Z][A-Za-z]{2,}(?:=|$))").split(value, 1)[0]
    return at + len(value if strength >= names.SECRET else value.rstrip(",;.)]}"))


def rest_of_passphrase(rest: str, link: str) -> str:
    """More of an unquoted password, unless it reads as the command that the variable is set for."""
    rest = rest.partition(" #")[0].rstrip()
    if not rest.startswith(" ") or "=" in rest or ": " in rest or "://" in rest or MARK in rest:
        return ""
    command = link == "=" and (rest.split()[0] in _COMMANDS or any(sign in rest for sign in "-/.|&\\"))
    return "" if command else rest
