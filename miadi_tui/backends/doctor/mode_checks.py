"""Files that hold conversations or secrets, and that other accounts can read."""

import os
import shlex
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from miadi_tui.backends.agents.claude import claude_settings
from miadi_tui.backends.chronicle import settings as takes
from miadi_tui.backends.diary import settings as diary
from miadi_tui.backends.doctor.finding import Finding, State
from miadi_tui.backends.hub import settings as hub
from miadi_tui.backends.network import settings as network
from miadi_tui.backends.phone import settings as phone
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
    ours = (places.state(), places.cache(), hub.store_path(), phone.env_file(), network.ROOM_FILE())
    # The kit's tools write here too, and leave their files to the umask.
    shared = (claude_settings.capture_root(), phone.state_dir(), takes.state_dir(), diary.kit_state())
    states: dict[str | None, State] = dict.fromkeys((*shared, network.identity_folder()), "warning")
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
