"""A phone with the right to the queue, and a stand-in push service that decrypts as its browser would."""

import hmac
import json
import os
import threading
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress

import httpx
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.phone import queue_right
from miadi_tui.demo import permission
from miadi_tui.demo.sandbox import wait_for
from tests.support.phone import StandIn


def granted(phone):
    phone.http.headers["X-Miadi-Secret"] = phone.http.post("/api/right").json()["secret"]
    queue_right.grant(queue_right.asking())
    return phone


def request(sandbox, tool="Bash", more=None, **arguments):
    """The real hook, for an agent that waits if there is one. It prints the decision."""
    agent = max(claude_sessions.sessions(), key=lambda each: each.status == "waiting")
    return permission.ask(sandbox, agent, tool, arguments, **(more or {}))


def decision(hook):
    return json.loads(hook.stdout.readline())["hookSpecificOutput"]["decision"]


class OpenPage:
    """The queue's stream, read on a thread."""

    def __init__(self, phone, **query):
        self.phone, self.heard = phone, []
        self.reader = threading.Thread(target=self._read, args=(query,), daemon=True)
        self.reader.start()
        self.session = self.told("Hello")["session"]

    def _read(self, query):
        with suppress(httpx.HTTPError), self.phone.http.stream("GET", "/api/now", params=query) as stream:
            for line in stream.iter_lines():
                if line.startswith("data:"):
                    self.heard.append(json.loads(line[5:]))

    def told(self, kind, **fields):
        wanted = {"type": kind, **fields}.items()
        return wait_for(lambda: [each for each in self.heard if wanted <= each.items()], kind)[-1]

    def card(self, words):
        def found():
            cards = (card for each in self.heard for card in each.get("cards", ()))
            return [card for card in cards if words in card["row"]["text"]]

        return {key: wait_for(found, words)[-1][key] for key in ("id", "stamp")}

    def send(self, kind, late=0, **fields):
        query = {"session": self.session, "at": int((time.time() - late) * 1000)}
        return self.phone.http.post("/api/now", params=query, json={"type": kind, **fields})

    def act(self, call, action, *targets, screen="now", **more):
        return self.send(
            "Act", session=self.session, call=call, screen=screen, action=action, targets=targets, **more
        )


def _decoded(text):
    return urlsafe_b64decode(text + "==")


def _point(raw):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), raw)


def _derived(salt, secret, info, length):
    return hmac.digest(hmac.digest(salt, secret, "sha256"), info + b"\1", "sha256")[:length]


class PushService:
    """Follows RFC 8291 and 8292 by hand, so that it shares no code with the sender."""

    def __init__(self, sandbox):
        self.statuses = []  # for the next calls; then 201
        self.server = StandIn(sandbox, lambda call: (self.statuses.pop(0) if self.statuses else 201, b""))
        self.calls, sandbox.env["MIADI_PHONE_CAPTURE_PUSH_URL"] = self.server.calls, self.server.url
        self._key, self._auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self._public = self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        keys = {"p256dh": self._public, "auth": self._auth}
        self.subscription = {
            "endpoint": f"{self.server.url}/push/invented",
            "keys": {name: urlsafe_b64encode(raw).decode().rstrip("=") for name, raw in keys.items()},
        }

    def message(self, number):
        wait_for(lambda: len(self.calls) > number, "a push")
        body = self.calls[number].body
        salt, sender, sealed = body[:16], body[21:86], body[86:]
        shared = self._key.exchange(ec.ECDH(), _point(sender))
        secret = _derived(self._auth, shared, b"WebPush: info\0" + self._public + sender, 32)
        key = _derived(salt, secret, b"Content-Encoding: aes128gcm\0", 16)
        plain = AESGCM(key).decrypt(_derived(salt, secret, b"Content-Encoding: nonce\0", 12), sealed, None)
        return json.loads(plain.rstrip(b"\0").removesuffix(b"\2"))

    def claims(self, number, public_key):
        """Of a token that this key signed."""
        token, _, named = (
            self.calls[number].headers["authorization"].removeprefix("vapid t=").partition(",k=")
        )
        signed, _, signature = token.rpartition(".")
        r, s = (int.from_bytes(half) for half in (_decoded(signature)[:32], _decoded(signature)[32:]))
        assert _decoded(named) == _decoded(public_key)
        _point(_decoded(named)).verify(
            utils.encode_dss_signature(r, s), signed.encode(), ec.ECDSA(hashes.SHA256())
        )
        return json.loads(_decoded(signed.partition(".")[2]))
