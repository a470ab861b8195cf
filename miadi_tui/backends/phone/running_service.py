"""The running service, ours or the kit's, as other processes on this host see it."""

import json
from typing import Any, Literal
from urllib.parse import urlencode

from miadi_tui.backends.phone import address, settings
from miadi_tui.backends.platform import fields, places, processes
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.store import Document

NAME = "miadi-console"  # in our health answer
REPLY_SECONDS = 5.0

Health = Literal["ours", "kit", "other", "down"]


def record() -> Document:
    """Our process on this port. Its id is kept here because the health answer must not name it."""
    return Document(places.state("phone", f"service-{settings.port()}.json"))


def remember(pid: int, *, serving: bool, no_chronicle: bool = False) -> None:
    found = processes.find(pid)
    record().write({"process": found or (pid, ""), "serving": serving, "no_chronicle": no_chronicle})


def process() -> processes.Process | None:
    found = record().read().get("process")
    return known if found and (known := processes.Process(*found)).alive else None


def _ask(path: str, seconds: float, body: object = None) -> dict[str, Any]:
    """The JSON answer, empty if it is anything else. Raises OSError if none comes."""
    from http.client import HTTPConnection, HTTPException  # far lighter than httpx, and deaf to proxies

    connection = HTTPConnection(address.local_host(), settings.port(), timeout=seconds)
    try:
        if body is None:
            connection.request("GET", path)
        else:
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
        return fields.parse(connection.getresponse().read(4_000_000))
    except (HTTPException, ValueError):
        return {}
    finally:
        connection.close()


def health(timeout: float = 1.0) -> Health:
    try:
        answer = _ask("/api/health", timeout)
    except TimeoutError:
        return "ours" if process() else "other"
    except OSError:
        return "down"
    return "ours" if answer.get("service") == NAME else "kit" if "capture" in answer else "other"


def kit_problem() -> Problem:
    return Problem(
        f"the kit's phone service holds port {settings.port()}, and it asks for no pairing",
        "To use this one, stop it and run `miadi-console phone ensure`.",
    )


def other_problem() -> Problem:
    return Problem(
        f"port {settings.port()} is held by something that does not answer as a phone service",
        f"Free it, or set {settings.port.how}.",
    )


def _shows(reply: dict[str, Any]) -> bool:
    query = urlencode({key: reply[key] for key in ("episode", "take") if reply[key]}, errors="replace")
    shown = _ask(f"/api/replies?{query}", REPLY_SECONDS).get("replies", [])
    return any(other.get("id") == reply["id"] for other in shown)


def deliver(reply: dict[str, Any]) -> None:
    """See that the service shows a reply which is already in the replies file.

    Both services read that file. Ours knows a posted reply by its id. The kit's would store it again,
    so it is posted to only if it keeps its replies in another folder.
    """
    sent = reply | {"take": reply["take"] if address.TAKE_ID.fullmatch(reply["take"] or "") else None}
    later = "It reaches the phone when the service is back."
    try:
        if _shows(sent) or (answer := _ask("/api/replies", REPLY_SECONDS, sent)).get("success"):
            return
    except ConnectionRefusedError:
        start = "`miadi-console phone ensure` starts it."
        raise Problem("the phone service is not running", f"{later} {start}") from None
    except TimeoutError:
        raise Problem(f"the phone service gave no answer in {REPLY_SECONDS:g} s", later) from None
    except OSError as error:
        raise Problem(f"the phone service did not answer ({explain(error)})", later) from None
    raise Problem(f"the phone service refused the reply: {answer.get('error', 'it gave no reason')}")
