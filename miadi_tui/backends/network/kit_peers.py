"""What the kit's `mpn` runs for a peer of this account: its keepalive, a waiting inbox, a `serve`."""

import os
import time
from collections.abc import Mapping
from functools import lru_cache

from miadi_tui.backends.network import identity, settings
from miadi_tui.backends.network.claims import Holder
from miadi_tui.backends.network.identity import Identity
from miadi_tui.backends.platform import kit_scripts
from miadi_tui.backends.platform.kit_scripts import Script
from miadi_tui.backends.platform.processes import Process

SCRIPT = "mpn.mjs"
RESCAN_SECONDS = 4


def _identity_path(script: Script) -> str:
    name = script.option("--name") or script.variable(settings.NAME.env) or settings.NAME.default
    home = script.variable("HOME") or os.path.expanduser("~")
    folder = script.variable(settings.STATE_DIR.env) or settings.USUAL_FOLDER.replace("~", home, 1)
    return os.path.realpath(os.path.join(script.cwd(), folder, identity.slug(name) + ".json"))


def keeper(own: Identity) -> Process | None:
    """The one that the identity's file names, unless that id has passed to something else."""
    script = kit_scripts.at(own.keepalive_pid, SCRIPT) if own.keepalive_pid else None
    if script and "keepalive" in script.arguments and _identity_path(script) == os.path.realpath(own.path):
        return script.process
    return None


@lru_cache(maxsize=1)
def _waiting(_period: float) -> dict[str, Holder]:
    found: dict[str, Holder] = {}
    for script in kit_scripts.running(SCRIPT):
        if "serve" in script.arguments:
            found[_identity_path(script)] = Holder("serve", script.process)
        elif {"inbox", "--wait"} <= {*script.arguments}:
            found.setdefault(_identity_path(script), Holder("inbox", script.process))
    return found


def listeners(local: Mapping[str, Identity]) -> dict[str, Holder]:
    """By session id, as `claims.listeners` gives our own."""
    waiting = _waiting(time.monotonic() // RESCAN_SECONDS) if local else {}
    found = {session: waiting.get(os.path.realpath(own.path)) for session, own in local.items()}
    return {session: holder for session, holder in found.items() if holder and holder.process.alive}
