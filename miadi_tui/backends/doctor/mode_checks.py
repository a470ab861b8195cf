"""Files that hold conversations or secrets, and that other accounts can read."""

import os
import shlex
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from miadi_tui.backends.agents.claude import claude_settings
from miadi_tui.backends.chronicle import settings as chronicle_settings
from miadi_tui.backends.diary import settings as diary_settings
from miadi_tui.backends.doctor.finding import Finding, State
from miadi_tui.backends.hub import settings as hub_settings
from miadi_tui.backends.network import settings as network_settings
from miadi_tui.backends.phone import settings as phone_settings
from miadi_tui.backends.platform import places

MOST_FILES = 5000  # looked at in each place


def _within_reach(path: str) -> Iterator[tuple[str, os.stat_result]]:
    """The files at or below `path` that no closed folder hides from others."""
    with suppress(OSError):
        facts = os.lstat(path)
        if stat.S_ISREG(facts.st_mode):
            yield path, facts
        elif stat.S_ISDIR(facts.st_mode) and facts.st_mode & stat.S_IXOTH:
            for name in os.listdir(path):
                yield from _within_reach(os.path.join(path, name))


def check() -> Iterator[Finding]:
    ours = (
        places.state(),
        places.cache(),
        hub_settings.store_path(),
        phone_settings.env_file(),
        network_settings.ROOM_FILE(),
    )
    # The kit's tools write here too, and leave their files to the umask.
    shared = (
        claude_settings.capture_root(),
        phone_settings.state_dir(),
        chronicle_settings.state_dir(),
        diary_settings.kit_state(),
    )
    states: dict[str | None, State] = dict.fromkeys((*shared, network_settings.identity_folder()), "warning")
    states.update(dict.fromkeys(ours, "broken"))
    findings = []
    for place, state in states.items():
        for path, facts in islice(_within_reach(os.path.realpath(place)), MOST_FILES) if place else ():
            if facts.st_mode & (stat.S_IROTH | stat.S_IWOTH) and facts.st_uid == os.geteuid():
                evidence = f"{places.shorten(path)} is open to every account ({stat.filemode(facts.st_mode)})"
                fix = f"Run `chmod -R o-rwx {shlex.quote(str(place))}`."
                findings.append(Finding("file modes", state, evidence, fix))
                break
    yield from findings or [Finding("file modes", "ok", "state, captures and secrets are closed to others")]
