"""Web Push: a message that only the phone can read, handed to its browser's push service."""

import json
import re
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_private_key
from py_vapid import Vapid02

from miadi_tui.backends.phone import address, service_calls, settings
from miadi_tui.backends.phone.address import RefusedRequest
from miadi_tui.backends.platform import fields, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document

CALL_SECONDS, KEPT_SECONDS = 10, 3600
_SERVICES = re.compile(
    r"https://(fcm\.googleapis\.com"
    r"|[a-z0-9-]+\.(push\.apple\.com|push\.services\.mozilla\.com|notify\.windows\.com))/"
)


class Dead(Problem):
    """The subscription will never work again."""


class Later(Problem):
    """The push service may take the message another time."""


def may_call(endpoint: str) -> bool:
    """The phone names the address, so it is called only at a browser maker's service or the user's own."""
    own = settings.push_url()
    known = _SERVICES.match(endpoint) or (own and endpoint.startswith(f"{address.origin_of(own)}/"))
    return bool(known and re.fullmatch("[!-~]{1,2000}", endpoint))


def _bytes(encoded: str) -> bytes:
    return urlsafe_b64decode(encoded + "==")


def _sealed(subscription: dict[str, str], message: bytes) -> bytes:
    sealed: bytes = http_ece.encrypt(
        message,
        private_key=ec.generate_private_key(ec.SECP256R1()),
        dh=_bytes(subscription["p256dh"]),
        auth_secret=_bytes(subscription["auth"]),
    )
    return sealed


def subscription_of(told: dict[str, Any]) -> dict[str, str]:
    """From a browser's `PushSubscription.toJSON()`."""
    keys = {name: fields.text(fields.part(told, "keys"), name) for name in ("p256dh", "auth")}
    if not may_call(endpoint := fields.text(told, "endpoint")):
        fix = f"If you trust it, name it in {settings.push_url.how}."
        raise RefusedRequest(400, "this browser's push service is not one that we know", fix)
    try:
        if len(_bytes(keys["auth"])) != 16:
            raise ValueError
        _sealed(keys, b"a trial")
    except (ValueError, http_ece.ECEException):
        raise RefusedRequest(400, "the subscription's keys are not usable") from None
    return {"endpoint": endpoint, **keys}


def _private_key() -> str:
    with Document(places.state("phone", "push-key.json")).edit() as content:
        if "key" not in content:
            (made := Vapid02()).generate_keys()
            content["key"] = made.private_pem().decode()
        return str(content["key"])


def _signer(key: str) -> Vapid02:
    """Its own `from_pem` reads a PEM as URL-safe Base64, which Python 3.15 deprecates."""
    return Vapid02(load_pem_private_key(key.encode(), None), {"no-strict": True})


def public_key() -> str:
    point = _signer(_private_key()).public_key
    return urlsafe_b64encode(point.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)).decode()


@lru_cache(maxsize=4)  # Apple asks for a new token no more than once an hour
def _signed(key: str, audience: str, sender: str, hour: int) -> dict[str, str]:
    return dict(_signer(key).sign({"aud": audience, "sub": f"https://{sender}", "exp": (hour + 12) * 3600}))


def send(subscription: dict[str, str], message: dict[str, str], *, urgent: bool) -> None:
    if not may_call(endpoint := subscription["endpoint"]):
        raise Dead(f"its push service is no longer named in {settings.push_url.how}")
    sender = urlsplit(address.public()).hostname
    headers = {
        **_signed(_private_key(), address.origin_of(endpoint), sender, int(time.time() // 3600)),
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(KEPT_SECONDS),
        "Urgency": "high" if urgent else "normal",
    }
    body = _sealed(subscription, json.dumps(message, ensure_ascii=False).encode(errors="replace"))
    try:
        answer = service_calls.call("POST", endpoint, CALL_SECONDS, content=body, headers=headers)
    except service_calls.NoAnswer as problem:
        raise Later(problem.cause, problem.fix) from None
    if not answer.is_success:
        status = answer.status_code
        kind = Dead if status in (404, 410) else Later if status in (408, 429) or status >= 500 else Problem
        raise kind(service_calls.complaint(answer, urlsplit(endpoint).path))
