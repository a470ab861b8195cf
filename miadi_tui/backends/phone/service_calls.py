"""What the calls to the transcription, voice and registry services share."""

import asyncio
import re
import ssl
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from miadi_tui.backends.phone.address import LOOPBACK
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them costs more than a whole call."""
    return httpx.create_ssl_context()


class NoAnswer(Problem):
    """A service could not be reached, or did not finish its answer in time."""


def _in_range(host: str, entry: str) -> bool:
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    return entry == "*"


def _proxy(url: httpx.URL) -> httpx.Proxy | None:
    """Chosen here, since httpx fails on any entry that it cannot read, even one for another host."""
    named = getproxies()
    proxy = named.get(url.scheme) or named.get("all")
    if not proxy or url.host in LOOPBACK or proxy_bypass(url.netloc.decode()):
        return None
    if any(_in_range(url.host, entry.strip()) for entry in named.get("no", "").split(",")):
        return None
    try:
        return httpx.Proxy(proxy.replace("socks://", "socks5://") if "://" in proxy else f"http://{proxy}")
    except (ValueError, httpx.InvalidURL):  # its own words would quote the proxy's user
        fix = "Set HTTPS_PROXY or ALL_PROXY to an http:// or socks5:// address."
        raise NoAnswer(f"the proxy for {url.host} cannot be used", fix) from None


def call(method: str, url: str, seconds: float, **request: Any) -> httpx.Response:
    """`seconds` is for the whole call, which httpx's own timeouts are not."""

    async def ask() -> httpx.Response:
        options: dict[str, Any] = {
            "proxy": _proxy(httpx.URL(url)),
            "timeout": httpx.Timeout(None, connect=10),
        }
        async with httpx.AsyncClient(trust_env=False, verify=_certificates(), **options) as client:
            return await asyncio.wait_for(client.request(method, url, **request), seconds)

    try:
        return asyncio.run(ask())
    except TimeoutError:
        why = f"in {seconds:.0f} s"
    except NoAnswer:
        raise
    except Exception as error:  # httpx lets a SOCKS proxy's errors through as they are
        why = f"({str(error) or type(error).__name__})"
    raise NoAnswer(f"{urlsplit(url).hostname} did not answer {why}")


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
