"""Secrets that their place in a table or a manifest gives away."""

from miadi_tui.backends.platform.redact import values
from miadi_tui.backends.platform.redact.scan import Scan, pattern

_HEADER = r"[\w ,\t|;?\"-]{0,200}"
_CELL_BREAK = r"[,\t|;?]"  # `?` is how a scan sees the rules of a drawn table
_MANIFEST = 8000  # characters on either side of its `kind`
_DATA = r"(?m)^( *)(?:data|stringData):\r?\n((?:\1 +\S.*\n?)+)"
_DATUM = r"(?m)^ +[\w.-]+: +[\"']?([^|>\s\"'][^\r\n\"']*)"


def column(scan: Scan, start: int, end: int) -> None:
    """The passwords in the rows below, if the word from `start` to `end` is in a table's header."""
    rest = pattern(_HEADER + r"\r?\n").match(scan.text, end)
    if rest is None or not pattern(_HEADER).fullmatch(before := scan.line_before(start)):
        return
    others = before + rest[0]
    rule = pattern(_CELL_BREAK).search(others)
    if rule is None or not pattern(r"\w").search(others):
        return
    place, at = before.count(rule[0]), rest.end()
    while row := pattern(r"([^\n]{1,2000})(?:\n|$)").match(scan.text, at):
        cells, at = row[1].split(rule[0]), row.end()
        if not row[1].strip("-+|=:? \r"):
            continue
        if len(cells) != others.count(rule[0]) + 1:
            return
        if values.like_a_password(cell := cells[place].strip('" \r')):
            begins = row.start() + sum(map(len, cells[:place])) + place + cells[place].index(cell)
            scan.hide(begins, begins + len(cell))
        elif pattern(r"(?i)pass|pw|mdp|cred").search(cell):  # another header, whose turn will come
            return


def manifest(scan: Scan, at: int) -> int:
    """Whatever a Kubernetes Secret holds is one, under any name."""
    text, earliest = scan.text, max(0, at - _MANIFEST)
    if not pattern(r"kind: Secret\b").match(text, at):
        return at
    start, end = max(earliest, text.rfind("\n---", earliest, at)), text.find("\n---", at, at + _MANIFEST)
    end = at + _MANIFEST if end < 0 else end
    for block in pattern(_DATA).finditer(text, start, end):
        for value in pattern(_DATUM).finditer(text, *block.span(2)):
            if not values.placeholder(value[1]):
                scan.hide(*value.span(1))
    return end
