"""Long transcripts, made from a short one."""

import re
from pathlib import Path


def repeated(path: Path, megabytes: float, lines: bytes) -> Path:
    """Each copy has ids of its own and continues the one before, since a doubled record is skipped."""
    ids = re.findall(rb'"uuid": ?"([\w-]+)"', lines)
    lines = re.sub(rb"(%s)" % b"|".join(ids), lambda found: b"<number>" + found[0][8:], lines)
    lines = re.sub(rb'(?<="parentUuid":) ?null', b'"<before>%s"' % ids[-1][8:], lines, count=1)
    first, rest = (part.split(b"<number>") for part in lines.split(b"<before>"))
    with path.open("wb") as file:
        for copy in range(int(megabytes * 1_000_000) // len(lines)):
            number = b"%08x" % (copy + 1)
            file.writelines((number.join(first), b"%08x" % copy, number.join(rest)))
    return path
