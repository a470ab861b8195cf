"""Where a reference leads: a tmux session here, or a page of the Miadi site."""

import os
import shutil
import sys
from getpass import getuser
from urllib.parse import quote, unquote

from miadi_tui.backends.platform import child, tmux
from miadi_tui.backends.platform.console_settings import MIADI_URL, OPEN_URL
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.references import spelling

KIT_OPENER = "miadi-chronicle-open"
SECONDS = 5  # a browser that has just started runs on
_KIT_HAS_NO_SITE = 78
_BROWSE = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"


def _site() -> str:
    from miadi_tui.backends.platform import dotenv_file

    if given := OPEN_URL() or MIADI_URL():
        return given
    path = os.path.join(os.environ.get("MIADI_ETC") or "/etc/miadi", "miadi.env")
    host = dotenv_file.read(path).values if os.access(path, os.R_OK) else {}
    return host.get(OPEN_URL.env) or host.get(MIADI_URL.env, "")


def page(reference: str) -> str:
    """Its address on the Miadi site; empty if no site is known."""
    if not (site := _site().strip().rstrip("/")):
        return ""
    site = site if "://" in site else f"https://{site}"
    return f"{site}/api/chronicle/open?uri={quote(spelling.with_scheme(reference), safe='')}"


def can_browse() -> bool:
    return bool(_site() or shutil.which(KIT_OPENER))


def browse(reference: str) -> None:
    if opener := shutil.which(KIT_OPENER):
        if not (code := child.Background([opener, "--open", reference]).wait(SECONDS)):
            return
        if code != _KIT_HAS_NO_SITE and not _site():
            raise Problem(f"{KIT_OPENER} exited {code} for {reference}")
    if not (address := page(reference)):
        raise Problem(f"{reference} opens on your Miadi site, and none is known", f"Set {MIADI_URL.how}.")
    # With no TERM, no text browser is chosen: it would have no terminal to show in.
    env = {name: value for name, value in os.environ.items() if name != "TERM"}
    if child.Background([sys.executable, "-I", "-c", _BROWSE, address], env=env).wait(SECONDS):
        raise Problem("no browser could be started here", f"Open {address}")


def session_here(reference: str) -> tmux.Pane | None:
    """The active pane of the session that it names, if that is of this account on this host."""
    if not (named := spelling.tmux_session(reference)):
        return None
    account, host, session = named
    if (account, _short(host)) != (getuser(), _short(os.uname().nodename)):
        return None
    panes = {pane.pane_id: pane for pane in tmux.listings() if pane.session == unquote(session)}
    if not panes:
        raise Problem(f"tmux has no session {session} here")
    target = f"{next(iter(panes.values())).session_id}:"
    return panes[tmux.text("display-message", "-p", "-t", target, "#{pane_id}").strip()]


def _short(host: str) -> str:
    return host.partition(".")[0].lower()
