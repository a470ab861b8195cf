"""The `tailscale serve` mapping that gives the service an HTTPS address. Another's is never replaced."""

import json
import shutil
from typing import Any, NamedTuple

from miadi_tui.backends.phone import address, settings
from miadi_tui.backends.platform import child, fields
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line


class TailnetMapping(NamedTuple):
    url: str = ""  # the address, once the mapping is there
    absent: bool = False  # nothing holds the HTTPS port, so ours can be added
    trouble: str = ""


class TailscaleSlow(Problem):
    """tailscale did not answer in time."""


def _tailscale(seconds: float, *arguments: str) -> child.Ran:
    try:
        ran = child.run(["tailscale", *arguments], seconds=seconds)
    except child.Overdue as late:
        # `serve` prints how to enable HTTPS on the tailnet, then waits until someone does.
        raise TailscaleSlow(late.cause, one_line(late.ran.output)) from None
    if ran.code:
        raise Problem(f"tailscale said: {one_line(ran.errors + ran.output)}")
    return ran


def _status(seconds: float, *arguments: str) -> dict[str, Any]:
    try:
        return dict(json.loads(_tailscale(seconds, *arguments, "--json").output.strip() or "{}") or {})
    except (ValueError, TypeError):
        raise Problem(f"tailscale {' '.join(arguments)} did not print JSON") from None


def _look(seconds: float) -> TailnetMapping:
    port, served = settings.https_port(), _status(seconds, "serve", "status")
    ours = {f"{origin}{end}" for origin in address.local_origins() for end in ("", "/")}
    for config in (served, *fields.part(served, "Foreground").values()):
        sites = {name: site for name, site in fields.part(config, "Web").items() if name.endswith(f":{port}")}
        for name, site in sites.items():
            if fields.text(fields.part(fields.part(site, "Handlers"), "/"), "Proxy") in ours:
                return TailnetMapping(address.origin_of(f"https://{name}"))
        if sites or str(port) in fields.part(config, "TCP"):
            raise Problem(
                f"tailscale already serves something else on port {port}", f"Set {settings.https_port.how}."
            )
    status = _status(seconds, "status")
    name = fields.text(fields.part(status, "Self"), "DNSName").rstrip(".")
    if not name or status.get("BackendState", "Running") != "Running":
        raise Problem("tailscale is not connected", "Run `tailscale up`.")
    return TailnetMapping(address.origin_of(f"https://{name}:{port}"), absent=True)


def check(seconds: float, *, add: bool = False) -> TailnetMapping:
    """Look, add the mapping if asked, and remember the outcome. Only a look raises `TailscaleSlow`."""
    mapping = TailnetMapping()
    try:
        if settings.tailscale() and shutil.which("tailscale"):
            mapping = _look(seconds)
        if add and mapping.absent:
            ran = _tailscale(seconds, "serve", "--bg", f"--https={settings.https_port()}", address.local())
            if _look(seconds).absent:  # it can print how to enable HTTPS, and exit 0
                raise Problem("tailscale serve added no mapping", one_line(ran.output + ran.errors))
    except Problem as problem:
        if isinstance(problem, TailscaleSlow) and not add:
            raise
        mapping = TailnetMapping(trouble=str(problem))
    record = address.tailnet_record()
    before = record.read()
    if mapping.absent and not add and before.get("trouble"):  # the last try at adding it was refused
        return TailnetMapping(absent=True, trouble=before["trouble"])
    # While tailscale is in trouble the last address stays, so that a paired phone is not turned away.
    now = {"url": before.get("url", "") if mapping.trouble else mapping.url, "trouble": mapping.trouble}
    if now != before:
        record.write(now)
    return mapping
