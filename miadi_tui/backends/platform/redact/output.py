"""Text in which secrets are expected, because of the command that printed it or the label above it."""

from miadi_tui.backends.platform.redact import origins, values
from miadi_tui.backends.platform.redact.scan import SECRETS, Scan, pattern, words

_OUTCOMES = words(
    "ok done success successful succeeded failed error created updated deleted removed saved stored copied "
    "present missing exists valid invalid enabled disabled active inactive running empty unset "
    "opaque changed passed"
)
# A line, less its number in a listing, its quotes, or the tag that an agent wraps output in.
_LINE = (
    r"(?m)(?:^(?: *\d+[\t?])?|(?<=stdout>))[ \t]*(?:<[\w-]+>)?[\"']?([^\n]*?)[\"']?,?[ \t\r]*"
    r"(?:</[\w-]+>[^\n]*)?$"
)
_FIELDS = r"[\w.*/-]+:(?:\d+|\*):[\w*-]+:[\w.@*-]+:(.+)"  # .pgpass
_FEW = 12


def _bare(line: str) -> bool:
    if " " in line:
        return pattern(r"[a-z]{3,}(?: [a-z]{3,}){2,7}").fullmatch(line) is not None and not (
            values.sentence(line) or not _OUTCOMES.isdisjoint(line.split())
        )
    labelled = pattern(r"[\w.-]+(?::$|=[^=])|\[.*\]$|[a-z]+/[\w./-]+$|[\d.]+\.\d+$|[{<#]").match(line)
    named = labelled and not (
        values.encoded(line) or (line[0] in "{<#" and values.has_digit(line) and '"' not in line)
    )
    return len(line) >= 5 and not named and line.lower().rstrip(".!") not in _OUTCOMES and values.given(line)


def passwords(scan: Scan, start: int, end: int) -> None:
    """Each word that could be one, unless it is labelled as something else."""
    scan.expect(start, end, SECRETS)
    for word in pattern(r"[^\s\"'`:|=,<>()\[\]{}]{7,}").finditer(scan.text, start, end):
        sign = scan.text[word.start() - 1]
        phrase = sign in "=\"'" and pattern(r"[a-z]{4,}(?:-[a-z]{4,}){2,}").fullmatch(word[0])
        told = sign == " " and scan.lower.endswith((" password ", " secret ", " psk "), 0, word.start())
        last = (
            told
            and scan.text[word.end() : word.end() + 1] in "\r\n"
            and not values.verdict(word[0].rstrip("."))
        )
        if (phrase or last or values.like_a_password(word[0])) and not scan.text.startswith(
            ("=", ":", '":'), word.end()
        ):
            label = scan.lower[max(0, word.start() - 24) : word.start()]
            if not pattern(
                r"(?:id|name|user|host|version|type|region|sha\d*|commit)[\"' ]*[:=][\"' ]*$"
            ).search(label):
                scan.hide(*word.span())


def printed(scan: Scan, start: int, end: int) -> None:
    passwords(scan, start, end)
    few = scan.text.count("\n", start, end) < _FEW
    for line in (
        pattern(_LINE).finditer(scan.text, start, end) if "  " * 100 not in scan.text[start:end] else ()
    ):
        if fields := pattern(_FIELDS).fullmatch(scan.text, *line.span(1)):
            scan.hide(*fields.span(1))
        elif few and _bare(line[1]):
            scan.hide(*line.span(1))


def pasted(scan: Scan, at: int) -> int:
    """A command after a shell's prompt, and what follows it up to the next."""
    if not scan.text.startswith(("$ ", "~# "), at):
        return at
    if not pattern(r"\s*(?:\(\S+\) )?(?:\S+@\S+(?: \S+\])?|[~/]\S* ?)?").fullmatch(scan.line_before(at)):
        return at
    found = pattern(
        r"(?:\$|~#) ([^\n]{1,500})\n((?:(?![^\n]{0,80}\$ |```)[^\n]{1,2000}(?:\n|$)){1,40})"
    ).match(scan.text, at)
    if found is None:
        return at
    if (expected := origins.expected(found[1])) == SECRETS:
        printed(scan, *found.span(2))
    else:
        scan.expect(*found.span(2), expected)
    return found.end()
