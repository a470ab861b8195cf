"""Who is asking: a paired phone, a program on this host, or someone to turn away."""

from starlette.requests import Request
from starlette.responses import Response

from miadi_tui.backends.phone import address, pairing, poster, queue_right
from miadi_tui.backends.phone.address import RefusedRequest

COOKIE, KEY, SECRET = "miadi_phone", "x-miadi-key", "x-miadi-secret"
_COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow; each visit renews it
_RELAYED = ("x-forwarded-for", "x-forwarded-host", "forwarded", "tailscale-user-login")


def _names(origins: set[str], host: str) -> bool:
    return any(f"{scheme}://{host.removesuffix(port)}" in origins for scheme, port in address.SCHEMES.items())


def refuse_foreign(request: Request) -> None:
    """A foreign Host is a name rebound to this machine; a foreign Origin is another site's page."""
    ours, headers = address.local_origins() | {address.origin_of(address.public())}, request.headers
    if not _names(ours, headers.get("host", "").lower()):
        raise RefusedRequest(
            403, "the service does not answer to this name", "Use the link from `miadi-console phone ensure`."
        )
    foreign_fetch = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if ("origin" in headers and headers["origin"] not in ours) or (foreign_fetch and request.url.path != "/"):
        raise RefusedRequest(403, "another site's page may not use this service")


def is_paired(request: Request) -> bool:
    key = request.headers.get(KEY) or request.query_params.get("key", "")  # <audio> can send no header
    return pairing.admits(request.cookies.get(COOKIE, ""), key)


def is_local_program(request: Request) -> bool:
    """Neither relayed from the tailnet, nor sent by a page: browsers name an Origin on every POST."""
    return (
        request.client is not None
        and request.client.host in (*address.LOOPBACK, address.local_host())
        and _names(address.local_origins(), request.headers["host"].lower())
        and not any(name in request.headers for name in (*_RELAYED, "origin"))
    )


def anyone(request: Request) -> None:
    pass


def paired(request: Request) -> None:
    if not is_paired(request):
        raise RefusedRequest(
            401, "this phone is not paired", "Scan the code from `miadi-console phone pair`."
        )


def paired_or_browsing(request: Request) -> None:
    """An address opened in a browser comes without the key. Its route must lead to a page that has it."""
    if "text/html" not in request.headers.get("accept", ""):
        paired(request)


def claim(request: Request) -> queue_right.Claim:
    secret = request.headers.get(SECRET, "")
    return queue_right.claim_of(request.cookies.get(COOKIE, ""), secret, request.headers["host"])


def granted(request: Request) -> None:
    paired(request)
    if not queue_right.holds(claim(request)):
        raise RefusedRequest(403, "this phone may not see the queue", "Ask for that in its Now tab.")


def local_program(request: Request) -> None:
    if not is_local_program(request):
        raise RefusedRequest(403, "only a program on this host may post a reply")


def may_reply(request: Request, episode: str) -> None:
    """The kit's `reply` sends no credential, so the kernel is asked whose connection this is."""
    assert request.client
    uid = poster.account(request.client, request.scope["server"])
    if uid is None or not poster.may_write(uid, episode):
        raise RefusedRequest(403, "only an account that can write to that episode may post a reply to it")


def with_cookie(request: Request, response: Response, token: str) -> Response:
    secure = address.reaches_phone() and not is_plain(request)
    response.set_cookie(COOKIE, token, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="strict")
    return response


def is_plain(request: Request) -> bool:
    """Straight to the loopback port, with no HTTPS in front."""
    local = _names(address.local_origins(), request.headers["host"].lower())
    return local and request.headers.get("x-forwarded-proto") != "https"
