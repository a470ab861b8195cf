"""Whether a listener is listening to an episode, in the file that the kit's phone page also reads."""

import os
import time
from typing import Any, Literal, NamedTuple

from miadi_tui.backends.chronicle import listener_records
from miadi_tui.backends.chronicle.listener_records import Listener
from miadi_tui.backends.chronicle.settings import state_dir
from miadi_tui.backends.platform import clock, fields, files, jsonl, processes

SUFFIX = ".listening.json"
ListenerState = Literal["away", "listening", "answering", "answered"]
LIVE_SECONDS: dict[ListenerState, int] = {"listening": 120, "answering": 15 * 60, "answered": 120}


class Presence(NamedTuple):
    state: ListenerState = "away"
    since: float = 0
    takes: tuple[str, ...] = ()


def path(episode: str) -> str:
    return os.path.join(state_dir(), episode + SUFFIX)


def _written(episode: str) -> dict[str, Any]:
    try:
        return next(iter(jsonl.read(path(episode))), {})
    except OSError:
        return {}


def _write(episode: str, **record: object) -> None:
    files.write(path(episode), jsonl.encode({**record, "at": clock.iso()}), sync=False)


def _turn(episode: str) -> files.Lock:
    return files.Lock(os.path.join(state_dir(), f".{episode}.listening.lock"))


def read(episode: str) -> Presence:
    record = _written(episode)
    state: ListenerState = next((known for known in LIVE_SECONDS if known == record.get("state")), "away")
    at = clock.parse(record.get("at")) or 0
    live = state in LIVE_SECONDS and time.time() - at < LIVE_SECONDS[state]
    if live and (state != "listening" or (type(pid := record.get("pid")) is int and processes.find(pid))):
        since = clock.parse(record.get("since")) or at
        return Presence(state, since, fields.words(record, "takes"))
    if record and (others := listener_records.living(episode)):  # the one named in the file was killed
        return Presence("listening", others[0].since)
    return Presence()


def everywhere() -> dict[str, Presence]:
    """Each episode that has a listener."""
    try:
        names = [name.removesuffix(SUFFIX) for name in os.listdir(state_dir()) if name.endswith(SUFFIX)]
    except FileNotFoundError:
        return {}
    return {name: found for name in names if (found := read(name)).state != "away"}


def note_listening(episode: str, listener: Listener) -> None:
    with _turn(episode):
        _write(episode, state="listening", pid=listener.pid, since=clock.iso(listener.since))


def note_wake(episode: str, takes: list[str]) -> None:
    with _turn(episode):
        _write(episode, state="answering", takes=takes, since=clock.iso())


def note_reply(episode: str, reply: str) -> None:
    if read(episode).state == "answering":
        with _turn(episode):
            if (record := _written(episode)).get("state") == "answering":
                kept = {key: record[key] for key in ("takes", "marks") if key in record}
                _write(episode, state="answered", **kept, reply=reply)


def note_leaving(episode: str, listener: Listener) -> None:
    """A listener ends without a wake: the file passes to another, and is only removed by the last."""
    with _turn(episode):
        if _written(episode).get("pid") != listener.pid:
            return
        if other := next(
            (each for each in listener_records.living(episode) if each.pid != listener.pid), None
        ):
            _write(episode, state="listening", pid=other.pid, since=clock.iso(other.since))
        else:
            files.remove(path(episode))
