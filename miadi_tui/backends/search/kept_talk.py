"""A redacted copy of what was said in a session. An agent removes its old transcripts, and this stays."""

import hashlib
import os
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from miadi_tui.backends.agents.kind import AgentKind, Said
from miadi_tui.backends.platform import clock, files, places
from miadi_tui.backends.platform.problem import damaged
from miadi_tui.backends.platform.redact import redact
from miadi_tui.backends.platform.store import Document
from miadi_tui.backends.search.query import TextKind

OVERLAP = 4 * files.MIB  # of a transcript that has grown, read again in case turns were rewound
_KINDS: dict[str, TextKind] = {
    "person": "prompt",
    "mid_work": "prompt",
    "answer": "prompt",
    "agent": "answer",
    "question": "answer",
    "plan": "plan",
    "error": "notice",
    "notification": "notice",
}


class Piece(NamedTuple):
    key: str  # tells it from all others in its session
    kind: TextKind
    at: float
    text: str


class Talk(NamedTuple):
    agent: str = ""
    folder: str = ""
    episode: str = ""
    title: str = ""  # given by the user
    auto_title: str = ""
    read: dict[str, list[int]] = {}  # noqa: RUF012 - each transcript's head, size and first piece's position
    pieces: Sequence[Piece] = ()


def folder() -> str:
    return places.state("conversations")


def path(session: str) -> str:
    return os.path.join(folder(), f"{quote(session, safe='', errors='replace')}.json")


def sessions() -> list[str]:
    names = files.names(folder())
    return [unquote(name[:-5]) for name in names if name.endswith(".json")]


def load(session: str) -> Talk:
    try:
        talk = Talk(**Document(path(session)).read())
        return talk._replace(pieces=[Piece(*each) for each in talk.pieces])
    except TypeError:
        raise damaged(path(session)) from None


def save(session: str, talk: Talk) -> None:
    Document(path(session)).write(talk._asdict())


def _heard(talk: Talk, spoken: Iterable[Said], written: float) -> Talk:
    """With these pieces alone. Only those that it lacks need redacting."""
    known, pieces, at = {piece.key: piece for piece in talk.pieces}, [], 0.0
    for said in spoken:
        if said.role == "title":
            talk = talk._replace(title=redact(said.text))
        elif said.role == "auto_title":
            talk = talk._replace(auto_title=redact(said.text))
        at = clock.parse(said.at) or at
        kind = _KINDS.get(said.role, "command")
        if (words := said.command if kind == "command" else said.text).strip():
            whole = f"{said.role} {said.at} {said.record_id} {words}".encode(errors="replace")
            key = hashlib.blake2b(whole, digest_size=8).hexdigest()
            pieces.append(known.get(key) or Piece(key, kind, at or written, redact(words)))
    return talk._replace(pieces=pieces)


def _head(transcript: str, size: int) -> int:
    """Tells whether it is still the same file. An inode may be used again."""
    with open(transcript, "rb") as file:
        return zlib.crc32(file.read(min(size, 4096)))


def caught_up(talk: Talk, kind: AgentKind, transcript: str) -> Talk:
    """With what a transcript holds now. A turn goes only if it was rewound, never because the file shrank."""
    facts, (head, size, first) = os.stat(transcript), talk.read.get(transcript, (-1, 0, 0))
    same = facts.st_size >= size and head == _head(transcript, size)
    if same and facts.st_size == size:
        return talk
    positions = {piece.key: at for at, piece in reversed(list(enumerate(talk.pieces)))}
    for last in (facts.st_size - size + OVERLAP, None) if same and size > OVERLAP else (None,):
        new = _heard(talk, kind.conversation(transcript, last), facts.st_mtime)
        if (joint := positions.get(new.pieces[0].key) if new.pieces else None) is not None:
            break
    if same and len(talk.read) == 1 and new.pieces:
        pieces = [*talk.pieces[: first if joint is None else joint], *new.pieces]
    else:
        first = len(talk.pieces) if joint is None else joint
        held = {piece[1:] for piece in talk.pieces}  # an archive's are redacted, so their keys may differ
        added = (piece for piece in new.pieces if piece.key not in positions and piece[1:] not in held)
        pieces = [*talk.pieces, *added]
    return new._replace(
        agent=kind.name,
        folder=talk.folder or kind.started_in(transcript),
        read={**talk.read, transcript: [_head(transcript, facts.st_size), facts.st_size, first]},
        pieces=pieces,
    )
