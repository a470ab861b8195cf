"""Puts what a release stored (`tests/stored/v1`) into a sandbox's home.

In those files `/home/sample` stands for the home. In their names `dot-` stands for a dot, `CRC32` for the
checksum of the listener's state folder, and `.sql` marks the dump of an SQLite file.
"""

import sqlite3
from contextlib import closing
from zlib import crc32

from tests.support import REPOSITORY

V1 = REPOSITORY / "tests/stored/v1"
WRITTEN = 1_790_000_000  # the clock as the first of them was written
EPISODE = "2026-09-20-episode-349-river-walk"


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def unpack(folder, home):
    checksum = f"{crc32(bytes(home / '.local/state/miadi-mia-companion')):08x}"
    for source in files_in(folder):
        target = home / str(source.relative_to(folder)).replace("dot-", ".").replace("CRC32", checksum)
        target.parent.mkdir(parents=True, exist_ok=True)
        data = source.read_bytes().replace(b"/home/sample", bytes(home))
        if target.suffix == ".sql":
            with closing(sqlite3.connect(target.with_suffix(""))) as database:
                database.executescript(f"PRAGMA synchronous = OFF; {data.decode()}")
        else:
            target.write_bytes(data)


def fields(record, names):
    """Values by name, so that a field read from another's place in an array shows."""
    return tuple(getattr(record, name) for name in names.split())
