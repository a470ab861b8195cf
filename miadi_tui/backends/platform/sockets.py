"""Unix sockets at paths of any length."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_ADDRESS = 100


@contextmanager
def address(path: str) -> Iterator[str]:
    """A name to bind or connect to. A long path is reached through a link in a private, short folder."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield path
        return
    import tempfile

    with tempfile.TemporaryDirectory(dir="/tmp") as short:  # TMPDIR may be long too
        os.symlink(os.path.dirname(os.path.abspath(path)), link := os.path.join(short, "in"))
        yield os.path.join(link, os.path.basename(path))
