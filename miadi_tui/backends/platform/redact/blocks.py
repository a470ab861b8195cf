"""Private keys. Only the encoded lines go, so a header and a distant footer take nothing between them."""

from miadi_tui.backends.platform.redact.scan import Scan, mixed_case, pattern

_REACH = 120  # from one encoded line to the next: room for a line number, a file name or quotes
_HEADERS = 300  # `Proc-Type`, `Comment` and the like, before the first
_BREAK = r"(?:\n(?=[\w-]*+[./])[\w./-]{1,100}:(?:\d+:)?|\\+[rn]|[\s\"',+]|(?<=\n)[ \d]*[\t?:|-])+"


def _body(scan: Scan, at: int) -> tuple[int, int]:
    """The span of the encoded lines that follow `at`."""
    text, start, end, reach = scan.text, 0, at, _HEADERS
    while line := pattern(r"(?<![\w/+])[A-Za-z0-9+/]{24}").search(text, end, end + reach):
        whole = pattern(r"(?:[A-Za-z0-9+/=]|\\/)+").match(text, line.start())
        assert whole
        if "-----" in text[end : line.start()] or ("/" in line[0] and not mixed_case(whole[0])):
            break
        start, end, reach = start or line.start() + (text[line.start() - 1] == "\\"), whole.end(), _REACH
    # The last line is short, and a PGP block has a checksum after it.
    for _ in range(2):
        if last := pattern(rf"(?>{_BREAK})([A-Za-z0-9+/=]+)(?=\\+[rn]|[\r\n\"']| -----|\.\.\.|$)").match(
            text, end
        ):
            start, end = start or last.start(1), last.end()
    return start or end, end


def armoured(scan: Scan, at: int) -> int:
    marker = pattern(r"(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}").search(
        scan.text, max(0, at - 36), at + 24
    )
    if marker is None or marker.end() < at:
        return at
    if marker[1] == "BEGIN":
        return scan.hide(*_body(scan, marker.end()))
    _headless(scan, marker.start())
    return marker.end()


def _headless(scan: Scan, footer: int) -> None:
    """The end of a key whose start was cut off: the encoded lines above its footer, read backwards."""
    at, start, end, lines = footer, footer, 0, 0
    backwards = r"-*(?>(?:[\s\"',]|[nr]\\+|(?<=[\t?])\d+|[+-](?=\n))+)([A-Za-z0-9+/=]+)"
    while line := pattern(backwards).match(scan.text[max(0, at - 200) : at][::-1]):
        end = end or at - line.start(1)
        at, lines = at - line.end(), lines + 1
        if len(line[1]) >= 24:
            start = at + (scan.text[at - 1 : at] == "\\")
        elif lines > 2:
            break
    scan.hide(start, end)


def putty(scan: Scan, at: int) -> int:
    count = pattern(r"private-lines: *\d+").match(scan.lower, at)
    return scan.hide(*_body(scan, count.end())) if count else at
