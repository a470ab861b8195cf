"""The right to see and answer the queue. One paired phone holds it, and only the console grants it.

It needs a secret besides the pairing, so a grant is for the very page that asked.
"""

import secrets
import time
from typing import Any, NamedTuple

from miadi_tui.backends.phone import pairing
from miadi_tui.backends.platform import tmux
from miadi_tui.backends.platform.problem import Problem

ASKING_MINUTES = 10


class Claim(NamedTuple):
    """What a request proves: hashes of its cookie and its secret, and the name that it was sent to."""

    phone: str
    secret: str
    host: str


class Asking(NamedTuple):
    claim: Claim
    name: str
    code: str


class GrantedPhone(NamedTuple):
    claim: Claim
    name: str
    tmux_socket: str  # of the console that granted it: the phone gets that console's agents
    subscription: dict[str, str] | None


def claim_of(token: str, secret: str, host: str) -> Claim:
    return Claim(pairing.hashed(token), pairing.hashed(secret), host.lower())


def _named(content: dict[str, Any], key: str) -> tuple[Claim, str] | None:
    claim = Claim(*content[key]["claim"]) if key in content else None
    phone = claim and content.get("phones", {}).get(claim.phone)
    return (claim, phone["name"]) if claim and phone else None


def _asking(content: dict[str, Any]) -> Asking | None:
    found = _named(content, "asking")
    return (
        Asking(*found, content["asking"]["code"])
        if found and content["asking"]["until"] > time.time()
        else None
    )


def _holder(content: dict[str, Any]) -> GrantedPhone | None:
    found = _named(content, "holder")
    return found and GrantedPhone(*found, content["holder"]["tmux"], content["holder"].get("subscription"))


def asking() -> Asking | None:
    return _asking(pairing.document().read())


def holder() -> GrantedPhone | None:
    return _holder(pairing.document().read())


def holds(claim: Claim) -> bool:
    return bool((found := holder()) and found.claim == claim)


def ask(token: str, host: str) -> tuple[str, str]:
    """A secret that a grant will make good, and the code to compare. It withdraws any earlier asking."""
    secret, code = secrets.token_urlsafe(32), " ".join(f"{secrets.randbelow(1000):03}" for _ in range(2))
    with pairing.document().edit() as content:
        until = time.time() + ASKING_MINUTES * 60
        content["asking"] = {"claim": claim_of(token, secret, host), "code": code, "until": until}
    return secret, code


def grant(shown: Asking) -> None:
    with pairing.document().edit() as content:
        if _asking(content) != shown:
            raise Problem("that phone no longer asks with this code", "Ask again on the phone.")
        content["holder"] = {"claim": content.pop("asking")["claim"], "tmux": tmux.socket()}


def withdraw() -> None:
    with pairing.document().edit() as content:
        content.pop("holder", None)


def subscribe(claim: Claim, subscription: dict[str, str] | None, *, instead_of: object = None) -> None:
    """Where the holder's notices go. With `instead_of`, only if that is still the one."""
    with pairing.document().edit() as content:
        found = _holder(content)
        if found and found.claim == claim and instead_of in (None, found.subscription):
            content["holder"]["subscription"] = subscription
