"""Secrets whose label is elsewhere: in a table's header, a sibling field or a parent."""

from miadi_tui.backends.platform.redact import extents, names, output, values
from miadi_tui.backends.platform.redact.scan import SECRETS, Scan, pattern

_HEADER = r"[\w ,\t|;?\"-]{0,200}"
_CELL_BREAK = r"[\t|?]|[,;](?! )|  +"  # `?` is how a scan sees the rules of a drawn table
_MANIFEST = 8000  # characters on either side of its `kind`
_DATA = r"(?m)^( *)(?:data|stringData):\r?\n((?:\1 +\S.*\n?)+)|\"(?:data|stringData)\": ?(\{[^{}]*)"
_DATUM = r"(?m)(?:^ +[\w.-]+: +[\"']?|\": ?\")([^|>\s\"'][^\r\n\"']*)"
_MARKED = (
    r"(?i)(?:sensitive|secret|secured?|masked)\"?: ?true|securestring|concealed"
    r"|type\"?: ?\"?(?:secret|password)"
)
_SIBLING = r"(?i)\b(?:name|key|id|label)\"?: ?\"?([\w./ -]{1,120})"


def _cells(line: str, rule: str) -> list[tuple[int, int]]:
    cell = r"\S+(?: \S+)*" if rule == " " else rf"(?:^|(?<=[{rule}]))[^{rule}]*"
    return [found.span() for found in pattern(cell).finditer(line)]


def column(scan: Scan, start: int, end: int, strength: int) -> None:
    """The rows below, if the name from `start` to `end` is in a table's header."""
    rest = pattern(_HEADER + r"\r?\n").match(scan.text, end)
    if rest is None or not pattern(_HEADER).fullmatch(before := scan.line_before(start)):
        return
    header, at = scan.text[start - len(before) : rest.end()].rstrip("\r\n"), rest.end()
    breaks = [found[0] for found in pattern(_CELL_BREAK).findall(header.strip())]
    if not breaks and not scan.text.startswith("---", at):
        return
    rule = next((each for each in breaks if each != " "), " ")
    titles, above = _cells(header, rule), scan.line_before(max(0, start - len(before) - 1))
    if (
        start > len(before)
        and len(titles) > 1
        and len(_cells(above, rule)) == len(titles)
        and above.strip("-+|=:? ")
    ):
        return  # a row, and no header
    place = next(number for number, (_, last) in enumerate(titles) if last > len(before))
    while row := pattern(r"([^\n]{1,2000})(?:\n|$)").match(scan.text, at):
        cells, at = _cells(row[1], rule), row.end()
        if not row[1].strip("-+|=:? \r"):
            continue
        if len(cells) != len(titles):
            return
        cell = row[1][slice(*cells[place])].strip('"` \r')
        if cell.lower() == scan.lower[start:end] or (cell.isalpha() and names.strength(cell)):
            return  # another header, whose turn will come
        begins = row.start() + row[1].index(cell, cells[place][0])
        scan.expect(begins, begins + len(cell), SECRETS)
        word = strength == names.PASSWORD and rule != " " and pattern(r"[^\s_.()]{5,}").fullmatch(cell)
        if (word and values.given(cell)) or values.like_a_password(cell):
            scan.hide(begins, begins + len(cell))


def children(scan: Scan, start: int, end: int) -> None:
    """The list or the block that the name from `start` to `end` heads."""
    indent = len(before := scan.line_before(start)) - len(before.lstrip())
    block = pattern(
        rf"\"?: ?(\[[^\[\]]{{1,2000}}|\{{[^{{}}]{{1,2000}})"
        rf"|:\r?\n((?:(?: {{{indent + 1},}}| *- )[^\n]{{1,500}}\n?){{1,40}})"
    ).match(scan.text, end)
    if block and (before.endswith('"') or not before.strip(" -{")):
        output.passwords(scan, *block.span(block.lastindex or 0))


def sibling(scan: Scan, at: int) -> int:
    """A field called `value`, which the rest of its object, or the object's own name, explains."""
    text = scan.text
    link = pattern(r"value\"?: ?").match(scan.lower, at)
    if link is None or text[at - 1 : at] not in '" ':
        return at
    before, after = text[max(0, at - 300) : at], text[link.end() : link.end() + 300]
    if text[at - 1 : at] == '"':
        parent, _, before = before.rpartition("{")
        after = after.partition("}")[0]
    else:
        parent, before = "", "\n".join(before.rpartition("- ")[2].split("\n")[-3:])
        after = "\n".join(after.partition("- ")[0].split("\n")[:2])
    labels = pattern(_SIBLING).findall(before + after) + pattern(r"([\w-]+)\"?:\s*$").findall(
        parent or before
    )
    strength = max((names.strength(label.rpartition("/")[2]) for label in labels), default=names.NOTHING)
    strength = names.PASSWORD if pattern(_MARKED).search(before + after) else strength
    start, end = extents.quoted(text, link.end()) or (link.end(), extents.run_end(text, link.end(), 4096))
    bare_code = start == link.end() and (text[at - 1] == '"' or text[end - 1] in ",;)")
    if strength and not bare_code and values.literal(text[start:end], strength):
        return scan.hide(start, end)
    return link.end()


def manifest(scan: Scan, at: int) -> int:
    """Whatever a Kubernetes Secret holds is one, under any name."""
    text, earliest = scan.text, max(0, at - _MANIFEST)
    if not pattern(r"kind\"?: ?\"?Secret\b").match(text, at):
        return at
    start, end = max(earliest, text.rfind("\n---", earliest, at)), text.find("\n---", at, at + _MANIFEST)
    end = at + _MANIFEST if end < 0 else end
    for block in pattern(_DATA).finditer(text, start, end + 2000 if '"' in text[at : at + 5] else end):
        for value in pattern(_DATUM).finditer(text, *block.span(block.lastindex or 0)):
            if not values.placeholder(value[1]):
                scan.hide(*value.span(1))
    return end
