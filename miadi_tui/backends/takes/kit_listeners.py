"""The kit's listeners. Our claim on a take does not bind them, so ours never listens beside one."""

import os
import signal
from collections.abc import Iterator

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.platform import clock, kit_scripts
from miadi_tui.backends.platform.kit_scripts import Script
from miadi_tui.backends.platform.problem import Problem

STOP_SECONDS = 2


def of(episode: str) -> Iterator[Script]:
    """By the episode's folder name, which is what the state is kept under, whatever the clone."""
    for script in kit_scripts.running("mia-listen.mjs"):
        folder = episodes.folder_around(os.path.join(script.cwd(), script.option("--episode")))
        if "await" in script.arguments and os.path.basename(folder) == episode:
            yield script


def refuse_beside(episode: str) -> None:
    if rival := next(of(episode), None):
        raise Problem(
            f"the kit's listener (pid {rival.process.pid}) is on this episode, and both would wake on a take",
            "Leave the episode to it, or end it with `mia-listen stop` from its session or a plain shell.",
        )


def stop(episode: str, session: str) -> int:
    """End this session's; outside a session, all of the episode's. Returns how many ran."""
    chosen = [
        script.process for script in of(episode) if session in ("", script.variable("CLAUDE_CODE_SESSION_ID"))
    ]
    stopped = sum(process.signal(signal.SIGTERM) for process in chosen)
    clock.until(lambda: not any(process.alive for process in chosen), STOP_SECONDS, step=0.01)
    return stopped
