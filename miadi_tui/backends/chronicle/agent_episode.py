"""Which chronicle episode an agent works in."""

import os
from collections.abc import Iterator, Sequence

from miadi_tui.backends.chronicle import episodes


def added_folders(argv: Sequence[str]) -> Iterator[str]:
    adding = False
    for word in argv:
        if word == "--":
            return
        if word.startswith("--add-dir="):
            yield word.partition("=")[2]
        if word.startswith("-"):
            adding = word == "--add-dir"
        elif adding:
            yield word


def resolve(
    chronicle_root: str, cwd: str, argv: Sequence[str] = (), declared: str = "", *, started_in: str = ""
) -> dict[str, str] | None:
    """A relative `--add-dir` is taken from `started_in`, if known: `cwd` follows the agent around."""
    added = [os.path.join(started_in or cwd, os.path.expanduser(folder)) for folder in added_folders(argv)]
    for source, path in (*(("add-dir", path) for path in added), ("cwd", cwd)):
        if os.path.isabs(path) and "\0" not in path and (name := episodes.name_at(path, chronicle_root)):
            return {"id": name, "source": source}
    name = os.path.basename(declared.rstrip("/"))
    return {"id": name, "source": "declared"} if name else None
