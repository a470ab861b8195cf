"""Where the phone reaches the service, and how it is turned away. No link made here carries a secret."""

import re
from urllib.parse import quote, urlsplit

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.phone import settings
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document

TAKE_ID = re.compile("[0-9]{12}")
SCHEMES = {"http": ":80", "https": ":443"}
LOOPBACK = ("127.0.0.1", "localhost", "::1")


def local_host() -> str:
    """The address at which this host reaches the service."""
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host := settings.host(), host)


def _http(host: str) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{settings.port()}"


def local() -> str:
    return _http(local_host())


def tailnet_record() -> Document:
    """`url`: what `tailscale serve` maps to this port. `trouble`: why it maps nothing."""
    return Document(places.state("phone", f"tailnet-{settings.port()}.json"))


def public() -> str:
    return settings.public_url() or tailnet_record().read().get("url") or local()


def link(episode: str = "") -> str:
    return f"{public()}/?episode={quote(episode, errors='replace')}" if episode else f"{public()}/"


def short_link(episode: str) -> str:
    """The page also opens an episode by its number, which keeps a QR code small."""
    return link(episode and episodes.shortest(episode))


def reaches_phone() -> bool:
    """Safari opens the microphone on HTTPS only."""
    return public().lower().startswith("https:")


def why_local() -> str:
    why = tailnet_record().read().get("trouble") or f"Install Tailscale, or set {settings.public_url.how}."
    return f"That address works on this host only: a phone needs HTTPS. {why[0].upper()}{why[1:]}"


def origin_of(url: str) -> str:
    """As a browser writes it: lower case, and without the scheme's own port."""
    parts = urlsplit(url.lower())
    return f"{parts.scheme}://{parts.netloc.removesuffix(SCHEMES[parts.scheme])}"


def local_origins() -> set[str]:
    return {origin_of(_http(host)) for host in (*LOOPBACK, local_host())}


class RefusedRequest(Problem):
    """A request that cannot be served, with the HTTP status that says why and any fields to answer with."""

    def __init__(self, status: int, cause: str, fix: str = "", **fields: object) -> None:
        super().__init__(cause, fix)
        self.status, self.fields = status, fields
