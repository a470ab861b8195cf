"""Secrets of HTTP: in addresses, bearer values and cookies."""

from miadi_tui.backends.platform.redact import values
from miadi_tui.backends.platform.redact.scan import Scan, pattern, random_looking

_LOGIN = r"[^/:\"'<>\[]{0,200}:(?!\d{1,5}[/\"',)>])([^\"]+?)@(?=[^@]*$|[\w-]+[.:][^/?@]*[/?\"',])"
_SESSION_COOKIES = ("sess", "sid", "token", "auth", "csrf", "xsrf", "jwt", "remember", "login", "key", "pass")
_COOKIE_ATTRIBUTES = ("path", "domain", "expires", "max-age", "samesite", "version", "comment", "priority")


def url(scan: Scan, at: int) -> int:
    found = pattern(r"(?:[^\s:]+|:(?!//))+").match(scan.text, at + 3, at + 2003)
    if found is None:
        return at
    start, address = found.start(), found[0]
    if "@" in address:
        _user(scan, start, address)
    return found.end()


def _user(scan: Scan, start: int, address: str) -> None:
    # The password runs to the last `@` that a host follows, since people leave `@`, `/` and `#` unescaped.
    login = pattern(_LOGIN).match(address)
    if login and not values.stand_in(login[1]):
        scan.hide(start + login.start(1), start + login.end(1))


def bearer(scan: Scan, at: int) -> int:
    found = pattern(r"(?: +|%20)([\w.~+/=|:-]{12,})").match(scan.text, at + len("bearer"))
    if found is None:
        return at
    value = found[1].rstrip(".:")
    if values.has_digit(value) or random_looking(value, 12) or (len(value) >= 16 and scan.text[at] == "B"):
        scan.hide(found.start(1), found.start(1) + len(value))
    return found.end()


def cookie(scan: Scan, at: int) -> int:
    header = pattern(r"(?:\\*[\"'])?\]?[ \t]*[:=][ \t]*(?:\\*[\"'])?(?=[\w.%-]+=)").match(
        scan.text, at + len("cookie")
    )
    if header and scan.text.startswith(("cookie =", "cookie="), at) and header[0][-1] not in "\"'":
        return at
    return cookies(scan, header.end()) if header else at


def _identifies(name: str, value: str) -> bool:
    """A preference such as `lang=en` opens no door."""
    if name in _COOKIE_ATTRIBUTES or values.placeholder(value):
        return False
    if any(sign in name for sign in _SESSION_COOKIES):
        return True
    return (
        len(value) >= 8
        and pattern(r"(?:[A-Z]+|[A-Z]?[a-z]+)(?:[_-](?:[A-Z]+|[A-Z]?[a-z]+|\d{1,4}))+|[a-z]{1,15}").fullmatch(
            value
        )
        is None
    )


def cookies(scan: Scan, at: int) -> int:
    """Each value of the `name=value; name=value` list at `at`."""
    while pair := pattern(r"([\w.%-]+)(?:=(?:\"([^\s\";]+)\"|([^\s;\"'\\]*)))?(; ?)?").match(scan.text, at):
        group = 2 if pair[2] else 3
        if _identifies(pair[1].lower(), pair[group] or ""):
            scan.hide(*pair.span(group))
        at = pair.end()
        if not pair[4]:
            break
    return at
