"""Sandboxes for the benchmarks. Each size's chronicle is built once, and passed from one to the next."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from benchmarks.measure import huge
from miadi_tui.demo import chronicle, diary, panes, room
from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.world import Size

MEMORY, MEMORY_NEEDED = "/dev/shm", 10 * 2**30


@cache
def _place(size: Size) -> str:
    """On a disk, making and removing the huge world's files takes many times as long as timing it."""
    roomy = os.path.isdir(MEMORY) and shutil.disk_usage(MEMORY).free > MEMORY_NEEDED
    return MEMORY if huge(size) and roomy and not os.statvfs(MEMORY).f_flag & os.ST_NOEXEC else "/tmp"


def empty(size: Size) -> Sandbox:
    return Sandbox(under=_place(size))


def _copied(sandbox: Sandbox) -> dict[str, Path]:
    """All of a chronicle but its work tree, which has too many files to copy."""
    return {
        "git": chronicle.root(sandbox).parent / ".git",
        "origin": chronicle.origin(sandbox),
        "other": chronicle.other_clone(sandbox),
        "state": Path(sandbox.env["XDG_STATE_HOME"]),
    }


@cache
def _kept(size: Size) -> Path:
    kept = Path(tempfile.mkdtemp(prefix="miadi-kept-", dir=_place(size)))
    atexit.register(shutil.rmtree, kept)
    with empty(size) as sandbox:
        chronicle.build_past(sandbox, size)
        for name, path in _copied(sandbox).items():
            path.rename(kept / name)
        chronicle.root(sandbox).rename(kept / "tree")
    return kept


@contextmanager
def with_chronicle(size: Size) -> Iterator[Sandbox]:
    kept = _kept(size)
    with empty(size) as sandbox:
        for name, path in _copied(sandbox).items():
            shutil.copytree(kept / name, path)
        tree = (kept / "tree").rename(chronicle.root(sandbox))
        try:
            for clone in (tree.parent, chronicle.other_clone(sandbox)):
                sandbox.git(clone, "remote", "set-url", "origin", chronicle.origin(sandbox))
            sandbox.git(tree.parent, "reset", "--quiet", "--hard")
            sandbox.git(tree.parent, "clean", "--quiet", "-ffdx")
            chronicle.add_news(sandbox, size)
            yield sandbox
        finally:
            tree.rename(kept / "tree")


@contextmanager
def whole(size: Size) -> Iterator[Sandbox]:
    with with_chronicle(size) as sandbox:
        for part in (diary, room, panes):
            part.build(sandbox, size)
        yield sandbox
