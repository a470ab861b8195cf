"""Replies to the phone: one file an episode, which the phone service reads, ours or the kit's."""

import os
from contextlib import suppress
from getpass import getuser
from typing import Any, NamedTuple

from miadi_tui.backends.chronicle.settings import phone_state_dir
from miadi_tui.backends.platform import clock, fields, files, jsonl, places, tmux
from miadi_tui.backends.platform.problem import Problem

LONGEST = 20_000


class Reply(NamedTuple):
    id: str
    episode: str
    take: str | None
    text: str
    seat: str
    origin: dict[str, Any]
    at: str
    extra: dict[str, Any] = {}  # noqa: RUF012 - `related`, and whatever else a writer put in

    def stored(self) -> dict[str, Any]:
        return self.extra | {name: getattr(self, name) for name in _OWN}

    @property
    def related(self) -> list[tuple[str, str]]:
        """Labels and addresses, as the writer gave them."""
        given = fields.parts(self.extra, "related")
        return [
            (fields.text(each, "label", "href"), url) for each in given if (url := fields.text(each, "href"))
        ]


_OWN = Reply._fields[:-1]


def _extra(line: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in line.items() if name not in _OWN}


def folder() -> str:
    return os.path.join(phone_state_dir(), "replies")


def path(episode: str) -> str:
    return os.path.join(folder(), f"{episode}.jsonl")


def _reply(line: dict[str, Any], episode: str) -> Reply:
    take = line.get("take")
    return Reply(
        str(line.get("id") or ""),
        episode,
        str(take) if take else None,
        str(line.get("text") or ""),
        str(line.get("seat") or ""),
        fields.part(line, "origin"),
        str(line.get("at") or ""),
        _extra(line),
    )


def read(episode: str, damage: list[str] | None = None) -> list[Reply]:
    """Oldest first. `damage` receives a message if a line cannot be read."""
    skipped: list[int] = []
    found = [_reply(line, episode) for line in jsonl.read(path(episode), skipped=skipped)]
    if skipped and damage is not None:
        damage.append(
            f"{places.shorten(path(episode))}, line {skipped[0]}: a reply is cut off or damaged, and is not "
            "shown. Repair or delete that line."
        )
    return found


def _origin(occupant: str) -> dict[str, Any]:
    origin = {"user": getuser(), "host": os.uname().nodename, "cwd": os.getcwd(), "multiplexer": "none"}
    if pane := os.environ.get("TMUX_PANE"):
        origin |= {"multiplexer": "tmux", "pane": pane}
        with suppress(Problem):
            if tmux.inside() and (session := tmux.text("display-message", "-p", "-t", pane, "#S").strip()):
                origin["session"] = session
    if occupant:
        origin["occupantId"] = occupant
    return origin | {"observedAt": clock.iso()}


def new(
    episode: str,
    take: str | None,
    text: str,
    *,
    seat: str = "",
    session: str = "",
    origin: dict[str, Any] | None = None,
    id: str | None = None,
    extra: dict[str, Any] | None = None,
) -> Reply:
    """`seat` is the kit's word for the author. `origin` defaults to this process, in `session`."""
    if not (text := text.strip()) and not fields.items(extra, "steps"):
        raise Problem("the reply is empty", exit_code=2)
    if len(text) > LONGEST:
        cause = f"the reply has {len(text):,} characters, over the limit of {LONGEST:,}"
        raise Problem(cause, "Shorten it, or send it in parts.", exit_code=2)
    origin = _origin(session) if origin is None else origin
    from uuid import uuid4  # slow to load, and every reader of takes imports this module

    return Reply(id or str(uuid4()), episode, take, text, seat, origin, clock.iso(), _extra(extra or {}))


def store(reply: Reply) -> None:
    """Once, however often it is asked."""
    with files.Lock(places.state("takes", "replies.lock")):
        if all(line.id != reply.id for line in read(reply.episode)):
            jsonl.append(path(reply.episode), reply.stored(), sync=True)
