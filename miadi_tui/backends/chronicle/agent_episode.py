"""Which chronicle episode an agent works in."""

import os
import re
from collections.abc import Iterator, Sequence

_EPISODE = re.compile(r"\d{4}-\d\d-\d\d-episode-\d")


def _added_folders(argv: Sequence[str]) -> Iterator[str]:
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


def _named_by(path: str, root: str) -> str:
    for resolve in (os.path.normpath, os.path.realpath):
        below, top = resolve(path), resolve(root).rstrip("/") + "/"
        if below.startswith(top) and _EPISODE.match(name := below[len(top) :].partition("/")[0]):
            return name
    return ""


def resolve(
    chronicle_root: str, cwd: str, argv: Sequence[str] = (), declared: str = "", *, started_in: str = ""
) -> dict[str, str] | None:
    """A relative `--add-dir` is taken from `started_in`, if known: `cwd` follows the agent around."""
    added = [os.path.join(started_in or cwd, os.path.expanduser(folder)) for folder in _added_folders(argv)]
    for source, path in (*(("add-dir", path) for path in added), ("cwd", cwd)):
        if (
            chronicle_root
            and os.path.isabs(path)
            and "\0" not in path
            and (name := _named_by(path, chronicle_root))
        ):
            return {"id": name, "source": source}
    name = os.path.basename(declared.rstrip("/"))
    return {"id": name, "source": "declared"} if name else None
