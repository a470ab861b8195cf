"""Whether sshd started this process. Only the process tree is asked, since a caller sets any variable."""

import os

import psutil

from miadi_tui.backends.agents import registry
from miadi_tui.backends.platform import processes, procfs

_NAMES = ("sshd", "sshd-session")
_INSTALLED = ("/usr/", "/sbin/", "/opt/", "/nix/store/")
_REACH = 4  # the login shell, perhaps a wrapper, the session's sshd, and root's above it


def _is_sshd(pid: int) -> bool:
    """Any script can take the name. It must be the installed program, or else root's, which we cannot see."""
    try:
        if (process := psutil.Process(pid)).name() not in _NAMES:
            return False
        if process.uids().real == 0 != os.getuid():
            return True
        program = process.exe()
        return program.startswith(_INSTALLED) and os.path.basename(program).startswith("sshd")
    except psutil.Error:
        return False


def doubt() -> str:
    """Empty if sshd ran us as a session's command, with no agent above either of us."""
    above = list(processes.lineage(os.getppid()))
    if any(registry.running(procfs.argv(pid)) for pid in above):
        return "it runs under an agent"
    parent = processes.standing(os.getppid())
    in_a_login = parent is not None and parent.foreground > 0
    return "" if any(map(_is_sshd, above[:_REACH])) and not in_a_login else "sshd did not start it"
