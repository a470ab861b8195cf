"""The `ssh` commands that reach another host, and what their failures mean. No word is that host's."""

import os
import re
import shutil
from hashlib import sha256

from miadi_tui.backends.platform import places, procfs, tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line

CONNECT_SECONDS = 10
# Whatever the user's config says for a login, the far host gets no way back to this one.
_OPTIONS = (
    *("ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes", "GSSAPIDelegateCredentials=no"),
    *("PermitLocalCommand=no", "RemoteCommand=none", "ControlMaster=no", f"ConnectTimeout={CONNECT_SECONDS}"),
)
_UNTIL_READ = '"$@" || { printf "Press enter to close this window. "; read -r _; }'


class LoginRefused(Problem):
    """The host answered, and said no. Trying again and again could get this address banned."""


def _command(host: str, options: tuple[str, ...], arguments: str) -> list[str]:
    """pipx installs in ~/.local/bin, which a shell that is not interactive often lacks."""
    if not (program := shutil.which("ssh")):
        raise Problem("ssh is not on PATH", "Install OpenSSH's client.")
    far = f"""sh -c 'PATH="$PATH:$HOME/.local/bin"; exec {places.APP} link {arguments}'"""
    return [program, *options, *(f"-o{option}" for option in _OPTIONS), "--", host, far]


def link_command(host: str, *, once: bool = False) -> list[str]:
    """At that log level ssh prints no login banner, which would pass for the cause of a later cut."""
    return _command(host, ("-T", "-oBatchMode=yes", "-oLogLevel=ERROR"), "--once" if once else "")


def window_on(host: str, pane_id: str) -> tmux.Pane:
    """A new window here, attached to that pane there."""
    if not re.fullmatch(r"%[0-9]{1,9}", pane_id):
        raise Problem(f"{host} named no pane")
    command = _command(host, ("-t",), f"--attach {pane_id}")
    return tmux.new_window(
        tmux.nearest(),
        os.path.expanduser("~"),
        name=host,
        runs=["/bin/sh", "-c", _UNTIL_READ, "sh", *command],
    )


def account() -> str:
    """Tells this account on this host from any other, under whatever name it is reached."""
    return sha256(os.fsencode(f"{procfs.boot_id()} {os.uname().nodename} {places.state()}")).hexdigest()[:32]


def other_version(host: str) -> Problem:
    return LoginRefused(
        f"it runs another version of {places.APP}", f"Install the same one on {host} and here."
    )


def failure(host: str, code: int | None, complaints: str) -> Problem:
    """Why ssh ended. What a login script prints comes before the complaint, so the last lines count."""
    lines = [line for line in complaints.splitlines() if line.strip()][-3:]
    last, said = one_line(lines[-1], 200) if lines else "", "\n".join(lines)
    if code == 127:
        return LoginRefused(
            f"{places.APP} is not on the PATH that ssh gets there",
            f"Install it on {host}, or link it into ~/.local/bin.",
        )
    if "No such command" in said:
        return other_version(host)
    if "Host key verification failed" in said:
        return LoginRefused(
            "its host key is unknown, or has changed", f"Run `ssh {host}` once, and check the key."
        )
    if "Permission denied (" in said or "Too many authentication failures" in said:
        return LoginRefused(
            "it takes no key that is usable without a passphrase",
            f"Run `ssh-add`, or `ssh-copy-id {host}` if it has no key of yours.",
        )
    return Problem(last or "the connection was closed", f"See whether `ssh {host}` works.")
