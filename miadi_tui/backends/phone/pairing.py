"""Who may speak as the user. Codes, cookies and keys are stored as hashes only.

A browser sends its cookie to every port of the host name. So the page adds a key that only its origin holds.
"""

import hashlib
import re
import secrets
import time
from typing import NamedTuple

from miadi_tui.backends.phone import address, running_service, service_start
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.store import Document
from miadi_tui.backends.platform.text import one_line

CODE_MINUTES = 10
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # no I, L, O or U: a code may have to be typed
_MISREAD = str.maketrans("ILO", "110")


class Phone(NamedTuple):
    id: str
    name: str
    paired: float


class PairingOffer(NamedTuple):
    code: str
    link: str


def document() -> Document:
    return Document(places.state("phone", "pairing.json"))


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _code_hash(typed: str) -> str:
    return hashed(re.sub(r"\W", "", typed.upper()).translate(_MISREAD))


def offer(episode: str = "") -> PairingOffer:
    """A new single-use code, which withdraws the last. In a link's fragment, it reaches no log or preview."""
    code = "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(3))
    with document().edit() as content:
        content["code"] = {"hash": _code_hash(code), "until": time.time() + CODE_MINUTES * 60}
    return PairingOffer(code, f"{address.short_link(episode)}#pair={code}")


def offer_on_service(episode: str = "") -> PairingOffer:
    """An offer that can be taken up now: our service is started if need be."""
    if service_start.serving().state == "kit":
        raise running_service.kit_problem()
    return offer(episode)


def redeem(code: str, name: str, key: str = "") -> str | None:
    """The lasting token that a good code buys."""
    with document().edit() as content:
        offered = content.get("code")
        if not offered or offered["hash"] != _code_hash(code) or offered["until"] < time.time():
            return None
        token = secrets.token_urlsafe(32)
        del content["code"]
        content.setdefault("phones", {})[hashed(token)] = {"name": one_line(name, 80), "paired": time.time()}
        if key:
            content.setdefault("keys", {})[hashed(token)] = hashed(key)
    return token


def admits(token: str, key: str = "") -> bool:
    """A token needs the first key that came with it. A program sends none, nor did the page of 0.1.0."""
    phone, content = hashed(token), document().read()
    if key and phone in content.get("phones", {}) and phone not in content.get("keys", {}):
        with document().edit() as content:
            content.setdefault("keys", {}).setdefault(phone, hashed(key))
    return phone in content.get("phones", {}) and content.get("keys", {}).get(phone) in (None, hashed(key))


def phones() -> list[Phone]:
    return [Phone(key[:8], **phone) for key, phone in document().read().get("phones", {}).items()]


def unpair(phone_id: str | None) -> int:
    """Forget one phone, or with None every phone and any unused code. Returns how many went."""
    with document().edit() as content:
        before = content.get("phones", {})
        content["phones"] = {key: phone for key, phone in before.items() if phone_id not in (None, key[:8])}
        for gone in before.keys() - content["phones"]:
            content.get("keys", {}).pop(gone, None)
        if phone_id is None:
            content.pop("code", None)
        for key in ("asking", "holder"):  # see queue_right
            if key in content and content[key]["claim"][0] not in content["phones"]:
                del content[key]
        return len(before) - len(content["phones"])
