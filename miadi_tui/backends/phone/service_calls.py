"""What the calls to the transcription, voice and registry services share."""

import re
import ssl
from functools import cache
from urllib.parse import urlsplit

import httpx

from miadi_tui.backends.phone.address import LOOPBACK
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them costs more than a whole call."""
    return httpx.create_ssl_context()


def client(url: str, seconds: float) -> httpx.Client:
    """A service on this host is never reached through a proxy."""
    return httpx.Client(
        timeout=httpx.Timeout(seconds, connect=min(seconds, 10)),
        trust_env=urlsplit(url).hostname not in LOOPBACK,
        verify=_certificates(),
    )


def bearer(key: str) -> dict[str, str]:
    if not re.fullmatch("[!-~]*", key):  # the HTTP library's own complaint would quote it
        raise Problem("the key holds a space or a character that no key has", "Paste it again.")
    return {"Authorization": f"Bearer {key}"} if key else {}


def complaint(response: httpx.Response, key: str = "") -> str:
    """A refusal in the service's own words, less any echo of the key."""
    try:
        error = response.json()["error"]
        words = str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, KeyError, TypeError):
        words = response.reason_phrase if response.text.lstrip().startswith("<") else response.text
    words = one_line(words.replace(key, "[key]") if key else words)
    return f"{response.url.host} answered {response.status_code}{words and ': '}{words}"


def silence(url: str, error: httpx.HTTPError) -> str:
    return f"{urlsplit(url).hostname} did not answer ({str(error) or type(error).__name__})"
