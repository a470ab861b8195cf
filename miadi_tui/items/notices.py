"""Telling the user, who is looking elsewhere, about something new."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from miadi_tui.backends.platform import child, console_settings, files, places, tmux, tmux_status
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.redact import redact_strictly
from miadi_tui.backends.platform.source import Need
from miadi_tui.backends.platform.store import Document
from miadi_tui.backends.platform.text import one_line
from miadi_tui.items.kinds import kind_of

COMMAND_SECONDS = 20
MOST_COMMANDS = 10  # at a time; a flood becomes one notice
REMEMBERED_SECONDS = 30 * 86_400


class Notice(NamedTuple):
    kind: str
    title: str
    text: str


def claim(keys: Sequence[str]) -> set[str]:
    """Those of `keys` that no console has announced yet; they now count as announced."""
    record = Document(places.cache("announced.json"))
    try:
        record.read()
    except Problem:  # only a cache
        files.remove(record.path)
    with record.edit() as content:
        now = time.time()
        known = {key: at for key, at in content.get("at", {}).items() if at > now - REMEMBERED_SECONDS}
        content["at"] = dict.fromkeys(keys, now) | known
    return set(keys) - known.keys()


def of(need: Need) -> Notice:
    row = kind_of(need.item).row(need.item)
    return Notice(need.kind, f"{need.why} · {row.label}" if row.label else need.why, row.text)


def redacted(notice: Notice) -> Notice:
    kind, title, text = notice
    return Notice(kind, one_line(redact_strictly(title), 80), one_line(redact_strictly(text)))


def send(notices: Sequence[Notice]) -> None:
    safe = list(map(redacted, notices))
    more = f" (and {len(safe) - 1} more)" if len(safe) > 1 else ""
    if tmux.inside() and console_settings.TMUX_MESSAGE():
        tmux_status.show(f"miadi · {safe[0].title}: {one_line(safe[0].text, 100)}{more}")
    if command := console_settings.NOTIFY_COMMAND():
        for notice in safe if len(safe) <= MOST_COMMANDS else [safe[0]._replace(title=safe[0].title + more)]:
            _run(command, notice)


def _run(command: str, notice: Notice) -> None:
    """The user's shell command. The item's words reach it in variables and on stdin, never in its text."""
    data = {f"MIADI_NOTICE_{name.upper()}": value for name, value in notice._asdict().items()}
    try:
        words = f"{notice.title}: {notice.text}\n".encode()
        ran = child.run(
            ["/bin/sh", "-c", command], seconds=COMMAND_SECONDS, input=words, env=os.environ | data
        )
    except child.Overdue:
        raise Problem(f"notify_command was still running after {COMMAND_SECONDS} s") from None
    if ran.code:
        cause = f"notify_command exited {ran.code}: {one_line(ran.errors)}"
        raise Problem(cause, f"Correct {console_settings.NOTIFY_COMMAND.how}.")
