"""What our files take on disk."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from miadi_tui.backends.agents.claude import claude_settings
from miadi_tui.backends.doctor.finding import Finding
from miadi_tui.backends.phone import settings as phone_settings
from miadi_tui.backends.platform import places

COUNTING_SECONDS = 3  # for each place


def _shown(size: float) -> str:
    for unit in ("KiB", "MiB", "GiB"):
        if (size := size / 1024) < 1024 or unit == "GiB":
            break
    return f"{size:.0f} {unit}" if size >= 10 or unit == "KiB" else f"{size:.1f} {unit}"


def _taken(top: str, others: set[str]) -> str:
    total, deadline = 0, time.monotonic() + COUNTING_SECONDS
    for parent, folders, names in os.walk(top):
        if time.monotonic() > deadline:
            return f"over {_shown(total)}"
        folders[:] = [name for name in folders if os.path.join(parent, name) not in others]
        for name in (*folders, *names):
            with suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_blocks * 512
    return _shown(total)


def check() -> Iterator[Finding]:
    named = {
        "captures": claude_settings.capture_root(),
        "phone takes": phone_settings.state_dir(),
        "state": places.state(),
        "cache": places.cache(),
    }
    found = {name: os.path.realpath(path) for name, path in named.items() if path and os.path.isdir(path)}
    sizes = [
        f"{name} {_taken(path, {*found.values()})} in {places.shorten(path)}" for name, path in found.items()
    ]
    yield Finding("disk", "ok", "; ".join(sizes) or "nothing is stored yet")
