"""A request that waits for the user, and how it travels over the socket of the hook that holds it.

A caller sends one line. To `LOOK` the hook replies with the request, and hangs up when that is over, after
`TAKEN` if an answer ended it. To an answer it replies `TAKEN`, or hangs up.
"""

import json
import os
from typing import NamedTuple

from miadi_tui.backends.agents.asking import Answer, Asked, Edit, Question
from miadi_tui.backends.platform import files, jsonl, places

VERSION = 1
LARGEST = 16 * files.MIB
LOOK, TAKEN = b"look\n", b"taken\n"


class Request(NamedTuple):
    id: str  # made by the one hook process that asks, so an answer can reach no other request
    since: float
    pid: int
    session_id: str
    name: str
    cwd: str
    agent: str  # the name of its kind
    transcript: str
    asked: Asked
    answerable: bool = True  # False if only its pane takes the answer


def folder() -> str:
    return places.state("requests")


def new_id() -> str:
    return f"request:{os.getpid()}-{os.urandom(8).hex()}"


def socket_path(request_id: str) -> str:
    return os.path.join(folder(), request_id.removeprefix("request:") + ".sock")


def sockets() -> list[str]:
    """Those of the hooks that wait, and any that a killed one left."""
    try:
        names = sorted(os.listdir(folder()))
    except FileNotFoundError:
        return []
    return [os.path.join(folder(), name) for name in names if name.endswith(".sock")]


def encode(request: Request) -> bytes:
    return jsonl.encode({"version": VERSION, **request._asdict(), "asked": request.asked._asdict()})


def decode(line: bytes) -> Request:
    sent = json.loads(line)
    if sent.pop("version") != VERSION:
        raise ValueError("a request of another version")
    asked = Asked(**sent.pop("asked"))
    questions = (
        Question(text, tuple((a, b) for a, b in each), several) for text, each, several in asked.questions
    )
    edit = asked.edit and Edit(*asked.edit)
    return Request(
        **sent, asked=asked._replace(edit=edit, questions=tuple(questions), lasting=tuple(asked.lasting))
    )


def encode_answer(request: Request, answer: Answer) -> bytes:
    return jsonl.encode({"id": request.id, **answer._asdict()})


def decode_answer(request: Request, line: bytes) -> Answer:
    match json.loads(line):
        case {
            "id": request.id,
            "verdict": "allow" | "always" | "auto" | "deny" | "stop" as verdict,
            "message": str(message),
            "choices": dict(choices),
        }:
            return Answer(verdict, message, choices)
    raise ValueError("no answer to this request")
